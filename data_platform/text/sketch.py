"""What dedup knows of a text: the digest of its normalised form, its shingles, and their MinHash sketch."""

import numpy as np
import pyarrow as pa

from data_platform.text.arrays import Bytes, Hashes, Integers, Table
from data_platform.text.characters import KINDS, MARK, PUNCTUATION, classify
from data_platform.text.hashing import SEED, extend, scramble
from data_platform.text.kernel import kernel
from data_platform.text.utf8 import buffers, decode
from data_platform.text.words import tokenize, word_buffer

SHINGLE_WORDS = 5
SKETCH_VALUES = 144  # divides into bands of 2, 3, 4, 6 or 8 values


@kernel
def _digest(text: Bytes, words: Table, count: int) -> np.uint64:
    """Hashes the words and the marks between them: texts that differ only in case, width or spacing get one digest."""
    state, index = SEED, 0
    for position in range(count + 1):
        gap_end = words[position]["start"] if position < count else len(text)
        while index < gap_end:
            point, index = decode(text, index, gap_end)
            kind, folded = classify(point)
            if kind >= PUNCTUATION or kind == MARK:
                state = extend(state, np.uint64(folded))
        if position < count:
            state = extend(state, words[position]["hash"])
            index = words[position]["end"]
    return scramble(state)


@kernel
def _shingles(words: Table, count: int, digest: np.uint64) -> Hashes:
    """One hash for each run of five words. A shorter text is one shingle, so it matches only its exact copies."""
    if count < SHINGLE_WORDS:
        return np.full(1, digest, np.uint64)
    shingles = np.empty(count - SHINGLE_WORDS + 1, np.uint64)
    for first in range(len(shingles)):
        state = SEED
        for offset in range(SHINGLE_WORDS):
            state = extend(state, words[first + offset]["hash"])
        shingles[first] = state
    return shingles


@kernel
def _sketch_rows(data: Bytes, offsets: Integers) -> tuple[Hashes, Bytes]:
    rows = len(offsets) - 1
    words, census = word_buffer(offsets), np.empty(KINDS, np.int64)
    digests, sketches = np.empty(rows, np.uint64), np.empty((rows, SKETCH_VALUES), np.uint8)
    factors, least = np.empty(SKETCH_VALUES, np.uint32), np.empty(SKETCH_VALUES, np.uint32)
    for value in range(SKETCH_VALUES):
        factors[value] = np.uint32(scramble(SEED + np.uint64(value)) | np.uint64(1))  # odd, so a permutation
    for row in range(rows):
        text = data[offsets[row] : offsets[row + 1]]
        count = tokenize(text, words, census)
        digests[row] = _digest(text, words, count)
        least[:] = 0xFFFFFFFF
        for shingle in _shingles(words, count, digests[row]):
            low, high = np.uint32(shingle), np.uint32(shingle >> np.uint64(32))
            for value in range(SKETCH_VALUES):
                least[value] = min(least[value], np.uint32(factors[value] * low + high))
        for value in range(SKETCH_VALUES):
            sketches[row, value] = np.uint8(scramble(np.uint64(least[value])))
    return digests, sketches


def sketch(texts: pa.Array) -> tuple[Hashes, Bytes]:
    """Each text's digest, and one byte of each of its MinHash values.

    Two texts of Jaccard similarity J agree on a byte with probability J + (1 - J) / 256 (b-bit MinHash).
    """
    return _sketch_rows(*buffers(texts))


@kernel
def _shingle_rows(data: Bytes, offsets: Integers) -> tuple[Hashes, Integers]:
    words, census = word_buffer(offsets), np.empty(KINDS, np.int64)
    hashes = np.empty(offsets[-1] - offsets[0] + len(offsets), np.uint64)
    bounds = np.zeros(len(offsets), np.int64)
    for row in range(len(offsets) - 1):
        text = data[offsets[row] : offsets[row + 1]]
        count = tokenize(text, words, census)
        shingles = _shingles(words, count, _digest(text, words, count))
        for index in range(len(shingles)):
            hashes[bounds[row] + index] = shingles[index]
        bounds[row + 1] = bounds[row] + len(shingles)
    return hashes[: bounds[-1]], bounds


def sorted_shingles(texts: pa.Array) -> tuple[Hashes, Integers]:
    """Each text's shingles in ascending order, with repeats. Those of row `i` are `hashes[bounds[i]:bounds[i + 1]]`."""
    hashes, bounds = _shingle_rows(*buffers(texts))
    for row in range(len(texts)):
        hashes[bounds[row] : bounds[row + 1]].sort()  # numpy's vectorised sort is several times faster than numba's
    return hashes, bounds


@kernel
def jaccard(left: Hashes, right: Hashes) -> float:
    """The size of the intersection over the size of the union, of two sorted arrays taken as sets."""
    shared = union = at_left = at_right = 0
    while at_left < len(left) or at_right < len(right):
        if at_right == len(right) or (at_left < len(left) and left[at_left] < right[at_right]):
            value = left[at_left]
        else:
            value = right[at_right]
            shared += at_left < len(left) and left[at_left] == value
        union += 1
        while at_left < len(left) and left[at_left] == value:
            at_left += 1
        while at_right < len(right) and right[at_right] == value:
            at_right += 1
    return shared / union
