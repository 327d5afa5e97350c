"""Rewrites a page as the least HTML that has its shape and text, which parses in a third of the time.

Scripts, styles, drawings and comments are cut out. A tag keeps one attribute, `i`: its row in a table of attributes.
"""

from dataclasses import dataclass

import numpy as np

from data_platform.clean import limits
from data_platform.clean.markup import tags
from data_platform.clean.markup.attributes import ATTRIBUTES, LICENCE, MAX_WORDS, Row, add_words, read_attributes
from data_platform.clean.markup.nesting import close_down_to, find_open, write_end_tag
from data_platform.clean.markup.scanning import (
    BANG,
    BLANK,
    GREATER,
    LESS,
    QUESTION,
    SLASH,
    ZERO,
    ascii_bytes,
    byte_at,
    find_byte,
    find_end_tag,
    is_letter,
    read_name,
    skip_comment,
)
from data_platform.clean.markup.tags import BLOCK, CUT, IGNORED, PLAIN, RAW, SELF_ENDING, VOID, has, tag_of
from data_platform.text.arrays import Bytes, Integers, Table
from data_platform.text.kernel import inline, kernel

_OPENING, _ESCAPED_LESS, _ROW_ATTRIBUTE = map(ascii_bytes, ("<!doctype html><body>", "&lt;", " i="))
_ROW_DIGITS = 6
_MOST_BYTES_A_TAG = 2 * tags.LONGEST_NAME + _ROW_DIGITS + len("< i=></>")
_TAG_COUNT = len(tags.NAMES)
_NOWHERE = 1 << 62


@dataclass(frozen=True)
class Skim:
    source: bytes
    html: bytes
    attributes: Table  # row 0 stands for a tag with none
    words: Integers
    # Tags that may hold metadata or a formula: each one's tag, key, start, end, and the end of its content.
    notes: list[list[int]]


def skim(html: str) -> Skim:
    limits.check_length(html)
    source = html.encode(errors="replace")
    room = min(len(source) // len("<p>"), limits.MAX_ELEMENTS) + 2
    out = np.empty(len(_OPENING) + len(_ESCAPED_LESS) * len(source) + _MOST_BYTES_A_TAG * room, np.uint8)
    attributes = np.empty(room + 1, ATTRIBUTES)
    attributes[0] = 0
    words = np.empty(min(len(source) // 2, MAX_WORDS * room) + 1, np.int64)
    notes = np.empty((room, 5), np.int64)
    size, noted, elements, work = _skim(np.frombuffer(source, np.uint8), out, attributes, words, notes)
    limits.check_parser_work(elements, work)
    return Skim(source, out[:size].tobytes(), attributes, words, notes[:noted].tolist())


@kernel
def _skim(data: Bytes, out: Bytes, attributes: Table, words: Integers, notes: Integers) -> tuple[int, int, int, int]:
    """Stops as soon as a limit is passed. Returns the size written, and counts of notes, elements and work."""
    stack = np.empty(len(attributes), np.int64)
    never_ends = np.zeros(_TAG_COUNT, np.int64)
    index = depth = noted = elements = work = word_count = np.int64(0)
    size = _write(out, index, _OPENING)
    code_depth, after_block = _NOWHERE, True
    while elements <= limits.MAX_ELEMENTS and work <= limits.MAX_PARSER_WORK:
        index, written = _copy_text(data, index, out, size, depth > code_depth, after_block)
        after_block, size = after_block and written == size, written
        if index >= len(data):
            break
        following = byte_at(data, index + 1)
        if following == SLASH and is_letter(byte_at(data, index + 2)):
            name, index = read_name(data, index + 2)
            tag, index = tag_of(name), find_byte(data, index, GREATER) + 1
            if has(tag, CUT | IGNORED | VOID):
                continue
            place = find_open(stack, depth, tag, False)
            size = close_down_to(stack, depth, place, out, size) if place < depth else write_end_tag(out, size, tag)
            depth = place
        elif is_letter(following):
            start, row = index, attributes[elements + 1]
            name, name_end = read_name(data, index + 1)
            tag, end = tag_of(name), read_attributes(data, name_end, row, words, word_count) + 1
            is_empty = byte_at(data, end - 2) == SLASH
            index = _skip_content(data, end, name, is_empty, never_ends) if has(tag, CUT) else end
            elements += 1
            if _is_notable(tag, row):
                notes[noted, 0], notes[noted, 1] = tag, row["key"]
                notes[noted, 2], notes[noted, 3], notes[noted, 4] = start, end, index
                noted += 1
            if has(tag, CUT | IGNORED) or end > len(data) or (tag == tags.UNKNOWN and is_empty):
                continue
            if tag == tags.UNKNOWN:
                add_words(data, start, name_end, row, words)
            if has(tag, SELF_ENDING):
                place = find_open(stack, depth, tag, True)
                size, depth = close_down_to(stack, depth, place, out, size), place
            size, word_count = _write_start_tag(out, size, tag, row, elements), row["end_word"]
            if depth <= code_depth:
                code_depth = depth if tag in (tags.PRE, tags.CODE) else _NOWHERE
            if not has(tag, VOID):
                stack[depth] = tag
                depth += 1
        elif following in (BANG, QUESTION, SLASH):
            index = skip_comment(data, index)
            continue
        else:
            index, size, after_block = index + 1, _write(out, size, _ESCAPED_LESS), False
            continue
        after_block = has(tag, BLOCK)
        work += depth
    return size, noted, elements, work  # type: ignore[return-value]


@kernel
def _copy_text(data: Bytes, index: int, out: Bytes, size: int, is_code: bool, after_blank: bool) -> tuple[int, int]:
    """Copies up to the next `<`, without controls; outside code, with one blank for a run of white space."""
    while index < len(data) and data[np.uint64(index)] != LESS:
        byte = data[np.uint64(index)]
        index += 1
        if byte >= BLANK or 0x09 <= byte <= 0x0D:
            out[np.uint64(size)] = byte if is_code else max(byte, BLANK)
            size += is_code | (byte > BLANK) | (not after_blank)
            after_blank = byte <= BLANK
    return index, size


@inline
def _skip_content(data: Bytes, index: int, name: int, is_empty: bool, never_ends: Integers) -> int:
    """Where a cut element's end tag is. Without one, a script takes the rest of the page, and a drawing nothing."""
    tag = tag_of(name)
    if not has(tag, RAW) and (is_empty or never_ends[tag]):
        return index
    end = find_end_tag(data, index, name)
    never_ends[tag] = end == len(data)
    return index if never_ends[tag] and not has(tag, RAW) else end


@inline
def _is_notable(tag: int, row: Row) -> bool:
    has_key = tag in (tags.META, tags.SCRIPT) and row["key"] != 0
    return has_key or tag in (tags.TITLE, tags.TIME, tags.MATH) or row["flags"] & LICENCE != 0


@inline
def _write_start_tag(out: Bytes, size: int, tag: int, row: Row, row_number: int) -> int:
    out[size] = LESS
    size = tags.write_name(out, size + 1, tag)
    if not has(tag, PLAIN) and (row["end_word"] > row["first_word"] or row["flags"] or row["number"]):
        size = _write(out, size, _ROW_ATTRIBUTE) + _ROW_DIGITS
        for place in range(_ROW_DIGITS):
            out[size - 1 - place] = ZERO + row_number % 10
            row_number //= 10
    out[size] = GREATER
    return size + 1


@kernel
def _write(out: Bytes, size: int, text: Bytes) -> int:
    for place in range(len(text)):
        out[size + place] = text[place]
    return size + len(text)
