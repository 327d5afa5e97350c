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
    LINE_FEED,
    QUESTION,
    SLASH,
    ZERO,
    as_bytes,
    byte_at,
    find_byte,
    find_end_tag,
    is_letter,
    name_hash,
    read_name,
    skip_blanks,
    skip_comment,
    widen,
)
from data_platform.clean.markup.tags import BLOCK, CUT, IGNORED, PLAIN, RAW, SELF_ENDING, VOID, has, tag_of
from data_platform.text.arrays import Bytes, Integers, Table
from data_platform.text.kernel import inline, kernel

_OPENING, _ESCAPED_LESS, _ROW_ATTRIBUTE = map(as_bytes, ("<!doctype html><body>", "&lt;", " i="))
_ROW_DIGITS = 6
_MOST_BYTES_A_TAG = 2 * tags.LONGEST_NAME + _ROW_DIGITS + len("< i=></>")
_STATE = np.dtype(
    [
        (name, np.int64)
        for name in (
            "size noted elements work words depth "
            "code_depth "  # of the outermost open `pre` or `code`
            "after_block "  # whether a block's tag was the last thing written
            "empty_start empty_end"  # the last start tag, if it is to be taken back when its end tag comes next
        ).split()
    ]
)
_NOWHERE = 1 << 62
_RUBY_PARTS = tuple(map(name_hash, ("ruby", "rb", "rt", "rp")))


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
    stack, never_ends, states = np.empty(room, np.int64), np.zeros(len(tags.NAMES), np.int64), np.zeros(1, _STATE)
    _skim(np.frombuffer(source, np.uint8), out, attributes, words, notes, stack, never_ends, states)
    size, noted, elements, work, *_ = states.item()
    limits.check_parser_work(elements, work)
    return Skim(source, out[:size].tobytes(), attributes, words, notes[:noted].tolist())


@kernel
def _skim(
    data: Bytes,
    out: Bytes,
    attributes: Table,
    words: Integers,
    notes: Integers,
    stack: Integers,
    never_ends: Integers,
    states: Table,
) -> None:
    """Stops as soon as a limit is passed, which keeps it within the room that it is given."""
    state, index = states[0], widen(0)
    state["size"], state["code_depth"], state["after_block"] = _write(out, index, _OPENING), _NOWHERE, True
    while state["elements"] <= limits.MAX_ELEMENTS and state["work"] <= limits.MAX_PARSER_WORK:
        index = _copy_text(data, index, out, state)
        if index >= len(data):
            break
        following = byte_at(data, index + 1)
        if following == SLASH and is_letter(byte_at(data, index + 2)):
            name, index = read_name(data, index + 2)
            index = index + 1 if byte_at(data, index) == GREATER else find_byte(data, index, GREATER) + 1
            _end(tag_of(name), stack, out, state)
        elif is_letter(following):
            state["elements"] += 1
            start, row = index, attributes[state["elements"]]
            name, name_end = read_name(data, index + 1)
            tag, end = tag_of(name), read_attributes(data, name_end, row, words, state["words"]) + 1
            is_empty = byte_at(data, end - 2) == SLASH
            index = _skip_content(data, end, name, is_empty, never_ends) if has(tag, CUT) else end
            if _is_notable(tag, row):
                for place, value in enumerate((tag, row["key"], start, end, index)):
                    notes[state["noted"], place] = value
                state["noted"] += 1
            if tag == tags.UNKNOWN:
                add_words(data, start, name_end, row, words)
            if end <= len(data) and not has(tag, CUT | IGNORED) and not (tag == tags.UNKNOWN and is_empty):
                _start(tag, row, stack, out, state)
        elif following in (BANG, QUESTION, SLASH):
            index = skip_comment(data, index)
        else:
            index, state["size"], state["after_block"] = index + 1, _write(out, state["size"], _ESCAPED_LESS), False


@inline
def _start(tag: int, row: Row, stack: Integers, out: Bytes, state: Row) -> None:
    size, depth = state["size"], state["depth"]
    if has(tag, SELF_ENDING):
        place = find_open(stack, depth, tag, True)
        size, depth = close_down_to(stack, depth, place, out, size), place
    state["size"] = _write_start_tag(out, size, tag, row, state["elements"])
    is_needless_if_empty = tag in (tags.SPAN, tags.A) or (tag == tags.DIV and state["after_block"] != 0)
    state["empty_start"], state["empty_end"] = size, state["size"] if is_needless_if_empty else 0
    if depth <= state["code_depth"]:
        state["code_depth"] = depth if tag in (tags.PRE, tags.CODE) else _NOWHERE
    stack[depth] = tag
    state["depth"] = depth + (not has(tag, VOID))
    state["words"], state["after_block"] = row["end_word"], has(tag, BLOCK)
    state["work"] += depth


@inline
def _end(tag: int, stack: Integers, out: Bytes, state: Row) -> None:
    if has(tag, CUT | IGNORED | VOID):
        return
    size, depth = state["size"], state["depth"]
    place = find_open(stack, depth, tag, False)
    if place == depth:
        state["size"] = write_end_tag(out, size, tag)
        state["elements"] += tag == tags.P  # a stray `</p>` makes a paragraph
    elif place == depth - 1 and size == state["empty_end"]:
        state["size"] = state["empty_start"]
    else:
        state["size"] = close_down_to(stack, depth, place, out, size)
    state["depth"], state["empty_end"], state["after_block"] = place, 0, has(tag, BLOCK) and place < depth
    state["work"] += depth


@kernel
def _copy_text(data: Bytes, index: int, out: Bytes, state: Row) -> int:
    """Copies up to the next `<`, without controls; outside code, with one blank for a run of white space."""
    size, is_code, after_blank = state["size"], state["depth"] > state["code_depth"], state["after_block"] != 0
    while index < len(data) and data[np.uint64(index)] != LESS:
        byte = data[np.uint64(index)]
        index += 1
        if byte == LINE_FEED and not is_code:
            index, text_end = skip_blanks(data, index), size - (out[size - 1] == BLANK)
            if _is_unspaced(out[text_end - 3]) and _is_unspaced(byte_at(data, index)):
                size = text_end  # the source is wrapped in the middle of a sentence
                continue
        if byte >= BLANK or 0x09 <= byte <= 0x0D:
            out[np.uint64(size)] = byte if is_code else max(byte, BLANK)
            size += is_code | (byte > BLANK) | (not after_blank)
            after_blank = byte <= BLANK
    state["after_block"] &= size == state["size"]
    state["size"] = size
    return index


@kernel
def _is_unspaced(first_byte: int) -> bool:
    """Whether this starts a Han character, a kana or their punctuation, each of three bytes."""
    return 0xE3 <= first_byte <= 0xE9 or first_byte == 0xEF


@inline
def _skip_content(data: Bytes, index: int, name: int, is_empty: bool, never_ends: Integers) -> int:
    """Where a cut element's end tag is. Without one, a script takes the rest of the page, and a drawing nothing."""
    tag = tag_of(name)
    if not has(tag, RAW) and (is_empty or never_ends[tag]):
        return index
    if tag in (tags.RT, tags.RP):
        return _annotation_end(data, index)
    end = find_end_tag(data, index, name)
    never_ends[tag] = end == len(data)
    return index if never_ends[tag] and not has(tag, RAW) else end


@kernel
def _annotation_end(data: Bytes, index: int) -> int:
    """The end tag of an `rt` or `rp` is optional: any tag of a ruby or of a block ends it."""
    index = find_byte(data, index, LESS)
    while index < len(data):
        name, name_end = read_name(data, index + 1 + (byte_at(data, index + 1) == SLASH))
        if name in _RUBY_PARTS or has(tag_of(name), BLOCK):
            break
        index = find_byte(data, name_end, LESS)
    return index


@inline
def _is_notable(tag: int, row: Row) -> bool:
    has_key = tag in (tags.META, tags.SCRIPT) and row["key"] != 0
    return has_key or tag in (tags.TITLE, tags.TIME, tags.MATH) or row["flags"] & LICENCE != 0


@inline
def _write_start_tag(out: Bytes, size: int, tag: int, row: Row, row_number: int) -> int:
    out[size] = LESS
    size = tags.write_name(out, size + 1, tag)
    if not has(tag, PLAIN) and (row["end_word"] > row["first_word"] or row["flags"] or row["number"] or row["rows"]):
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
