"""Reads a start tag's attributes into one row of a table, so that the parser need not see them."""

from typing import Any, TypeAlias

import numpy as np

from data_platform.clean.markup.scanning import (
    APOSTROPHE,
    BLANK,
    EQUALS,
    GREATER,
    HASH,
    QUOTE,
    as_bytes,
    byte_at,
    contains,
    ends_name,
    extend_name,
    find_byte,
    hash_of,
    is_letter,
    name_hash,
    read_number,
    skip_blanks,
)
from data_platform.text.arrays import Bytes, Integers
from data_platform.text.kernel import inline, kernel

Row: TypeAlias = Any  # one record of a table, whose fields numba reads by name

ATTRIBUTES = np.dtype(
    [
        ("first_word", np.int64),  # `words[first_word:end_word]` are the words of class, id, role and itemprop
        ("end_word", np.int64),
        ("style", np.int64),  # a hash of the class's words
        ("flags", np.int64),
        ("number", np.int64),  # a list's start or a cell's column span, plus one
        ("rows", np.int64),  # a cell's row span
        ("key", np.int64),  # a hash of name, property, itemprop or type: what a `meta` or a `script` holds
    ]
)
HIDDEN, LEADS_AWAY, LEADS_WITHIN, LICENCE = (1 << bit for bit in range(4))
MAX_WORDS = 16

_CLASS, _ID, _ROLE, _ITEMPROP, _HREF, _REL = map(name_hash, "class id role itemprop href rel".split())
_STYLE, _HIDDEN, _START, _COLSPAN, _ROWSPAN = map(name_hash, "style hidden start colspan rowspan".split())
_NAME, _PROPERTY, _TYPE = map(name_hash, "name property type".split())
_NOT_SHOWN, _NOT_SHOWN_SPACED = as_bytes("display:none"), as_bytes("display: none")
_LICENSE, _COMMONS = as_bytes("license"), as_bytes("//creativecommons.org/")
_LONGEST_SCHEME = len("https:")


@kernel
def read_attributes(data: Bytes, index: int, row: Row, words: Integers, first_word: int) -> int:
    """Fills `row` and up to `MAX_WORDS` of `words`, and returns the index of the tag's `>`, or the end."""
    row["first_word"] = row["end_word"] = first_word
    row["style"] = row["flags"] = row["number"] = row["rows"] = row["key"] = 0
    while index < len(data) and byte_at(data, index) != GREATER:
        if ends_name(byte_at(data, index)):
            index += 1
        else:
            name, start, end, index = _next_attribute(data, index)
            _note(data, name, start, end, row, words)
    return min(index, len(data))


@inline
def _next_attribute(data: Bytes, index: int) -> tuple[int, int, int, int]:
    """The hash of the name, the value's start and end, and the index after the attribute."""
    name = extend_name(0, byte_at(data, index))
    index += 1
    while not ends_name(byte_at(data, index)) and byte_at(data, index) != EQUALS:
        name = extend_name(name, byte_at(data, index))
        index += 1
    index = start = end = skip_blanks(data, index)
    if byte_at(data, index) == EQUALS:
        start = end = skip_blanks(data, index + 1)
        if byte_at(data, start) == QUOTE or byte_at(data, start) == APOSTROPHE:
            end = find_byte(data, start + 1, byte_at(data, start))
            start, index = start + 1, end + 1
        else:
            while byte_at(data, end) > BLANK and byte_at(data, end) != GREATER:
                end += 1
            index = end
    return name, start, end, index


@inline
def _note(data: Bytes, name: int, start: int, end: int, row: Row, words: Integers) -> None:
    if name in (_CLASS, _ID, _ROLE, _ITEMPROP):
        style = add_words(data, start, end, row, words)
        if name == _CLASS:
            row["style"] = style
    if name in (_NAME, _PROPERTY, _TYPE, _ITEMPROP):
        row["key"] = row["key"] or hash_of(data, start, end)
    elif name == _HREF:
        row["flags"] |= LEADS_WITHIN if byte_at(data, start) == HASH else LEADS_AWAY
        if contains(data, start, min(end, start + _LONGEST_SCHEME + len(_COMMONS)), _COMMONS):
            row["flags"] |= LICENCE
    elif name == _REL and contains(data, start, end, _LICENSE):
        row["flags"] |= LICENCE
    elif name == _HIDDEN or (name == _STYLE and _hides(data, start, end)):
        row["flags"] |= HIDDEN
    elif name in (_START, _COLSPAN):
        row["number"] = read_number(data, start) + 1
    elif name == _ROWSPAN:
        row["rows"] = read_number(data, start)


@inline
def _hides(data: Bytes, start: int, end: int) -> bool:
    return contains(data, start, end, _NOT_SHOWN) or contains(data, start, end, _NOT_SHOWN_SPACED)


@kernel
def add_words(data: Bytes, start: int, end: int, row: Row, words: Integers) -> int:
    """Adds the hashes of the runs of two or more letters, with camelCase split, and returns a hash of them all."""
    together = 0
    count, most = row["end_word"], row["first_word"] + MAX_WORDS
    while start < end and count < most:
        index, word = start, 0
        while index < end and is_letter(byte_at(data, index)):
            word = extend_name(word, byte_at(data, index))
            index += 1
            if byte_at(data, index) & 0x20 < byte_at(data, index - 1) & 0x20:
                break
        if index - start >= 2:
            words[count] = word
            count += 1
            together = extend_name(together, word)
        start = max(index, start + 1)
    row["end_word"] = count
    return together
