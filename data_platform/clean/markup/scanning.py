"""Steps for finding things in the bytes of HTML. None reads at or past the end of `data`."""

import functools
from collections.abc import Callable
from typing import cast

import numba
import numpy as np

from data_platform.text.arrays import Bytes
from data_platform.text.kernel import inline, kernel

LESS, GREATER, SLASH, EQUALS, QUOTE, APOSTROPHE, AMPERSAND, BLANK, LINE_FEED = b"<>/=\"'& \n"
BANG, QUESTION, DASH, HASH, ZERO, NINE = b"!?-#09"
_HASH_BASE, _HASH_MASK = 131, (1 << 48) - 1
# The C library compares many bytes at a time, and most of a page is scripts and attribute values to pass over.
_memchr = numba.types.ExternalFunction("memchr", numba.intp(numba.intp, numba.intc, numba.intp))
# numba compiles a callee again for each constant that is passed to it, unless the constant is widened.
widen = cast(Callable[[int], int], np.int64)


def as_bytes(text: str) -> Bytes:
    return np.frombuffer(text.encode(), np.uint8)


def name_hash(name: str) -> int:
    """What `extend_name` makes of a lower-case name."""
    return functools.reduce(extend_name.py_func, name.encode(), 0)  # type: ignore[attr-defined]


@kernel
def extend_name(state: int, byte: int) -> int:
    return (state * _HASH_BASE + (byte | 0x20)) & _HASH_MASK


@kernel
def is_letter(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A


@kernel
def ends_name(byte: int) -> bool:
    return (byte <= BLANK) | (byte == SLASH) | (byte == GREATER)


@kernel
def byte_at(data: Bytes, index: int) -> int:
    """Zero past the end."""
    return widen(data[np.uint64(index)]) if index < len(data) else 0


@kernel
def find_byte(data: Bytes, index: int, byte: int) -> int:
    """Where `byte` next is, or the end."""
    if index >= len(data):
        return len(data)
    start = np.intp(data.ctypes.data)
    found = _memchr(start + index, byte, len(data) - index)
    return found - start if found else len(data)


@kernel
def skip_blanks(data: Bytes, index: int) -> int:
    while index < len(data) and data[np.uint64(index)] <= BLANK:
        index += 1
    return index


@kernel
def read_name(data: Bytes, index: int) -> tuple[int, int]:
    """The hash of the tag name at `index`, and where it ends."""
    state = 0
    while not ends_name(byte_at(data, index)):
        state = extend_name(state, byte_at(data, index))
        index += 1
    return state, index


@kernel
def hash_of(data: Bytes, start: int, end: int) -> int:
    state = 0
    for index in range(start, end):
        state = extend_name(state, byte_at(data, index))
    return state


@kernel
def contains(data: Bytes, start: int, end: int, word: Bytes) -> bool:
    """Whether the stretch holds the lower-case `word`, in either case."""
    for first in range(start, end - len(word) + 1):
        matched = 0
        while matched < len(word) and byte_at(data, first + matched) | 0x20 == word[matched]:
            matched += 1
        if matched == len(word):
            return True
    return False


@kernel
def read_number(data: Bytes, index: int) -> int:
    """The number that the digits at `index` make, up to nine of them."""
    number = 0
    for place in range(index, index + 9):
        if not ZERO <= byte_at(data, place) <= NINE:
            break
        number = number * 10 + byte_at(data, place) - ZERO
    return number


@kernel
def find_end_tag(data: Bytes, index: int, name: int) -> int:
    """Where the next end tag whose name has this hash starts, or the end."""
    index = find_byte(data, index, LESS)
    while index < len(data):
        following = index + 1
        if byte_at(data, following) == SLASH:
            found, following = read_name(data, index + 2)
            if found == name:
                break
        index = find_byte(data, following, LESS)
    return index


@inline
def skip_comment(data: Bytes, index: int) -> int:
    """The index after the comment, doctype or processing instruction that starts at `index`."""
    is_comment = byte_at(data, index + 2) == DASH and byte_at(data, index + 3) == DASH
    end = find_byte(data, index + 2, GREATER)
    while is_comment and end < len(data) and not (data[end - 2] == DASH and data[end - 1] in (DASH, BANG)):
        end = find_byte(data, end + 1, GREATER)
    return end + 1
