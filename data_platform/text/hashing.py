"""64-bit hashing steps for kernels. Stored signatures and models depend on these constants."""

import numpy as np

from data_platform.text.arrays import Hashes, SmallIntegers
from data_platform.text.kernel import inline, kernel

SEED = np.uint64(0x243F6A8885A308D3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def extend(state: np.uint64, value: np.uint64) -> np.uint64:
    """The hash of a sequence, given the hash of all but its last value."""
    product = (state ^ value) * _GOLDEN
    return product ^ (product >> np.uint64(32))


@kernel
def scramble(value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: a one-to-one map in which every input bit affects every output bit."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def scramble_all(values: Hashes, salt: np.uint64) -> Hashes:
    scrambled = np.empty(len(values), np.uint64)
    for index in range(len(values)):
        scrambled[index] = scramble(values[index] ^ salt)
    return scrambled


@kernel
def first_occurrences(keys: Hashes, count: int) -> SmallIntegers:
    """For each of the first `count` keys, the index of the first key equal to it."""
    size = 16
    while size < 3 * count:
        size *= 2
    mask = np.uint64(size - 1)
    slots = np.zeros(size, np.int32)  # an index plus one; zero is free
    first = np.empty(count, np.int32)
    for index in range(count):
        key = keys[index]
        slot = key & mask
        while slots[slot] != 0 and keys[slots[slot] - 1] != key:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] == 0:
            slots[slot] = index + 1
        first[index] = slots[slot] - 1
    return first
