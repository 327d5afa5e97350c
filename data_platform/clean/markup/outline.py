"""Parses a skimmed page with lexbor, and walks the well-formed result to list its elements and blocks of text."""

from dataclasses import dataclass

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from data_platform.clean import limits
from data_platform.clean.markup import tags
from data_platform.clean.markup.attributes import Row
from data_platform.clean.markup.blocks import BLOCKS, PEN, add_line_break, add_mark, add_text, finish_block
from data_platform.clean.markup.elements import ELEMENTS, IN_CODE, IN_PARAGRAPH, IN_PRE, open_element, shift_cells
from data_platform.clean.markup.marks import LOWERED_END, LOWERED_START, RAISED_END, RAISED_START, SEAM
from data_platform.clean.markup.scanning import (
    BLANK,
    GREATER,
    LESS,
    LINE_FEED,
    SLASH,
    byte_at,
    find_byte,
    read_name,
    read_number,
    widen,
)
from data_platform.clean.markup.skim import Skim
from data_platform.clean.markup.tags import BLOCK, VOID, has, tag_of
from data_platform.text.arrays import Bytes, Integers, Table
from data_platform.text.kernel import inline, kernel

_RAISED_START, _RAISED_END, _SEAM = map(ord, (RAISED_START, RAISED_END, SEAM))
_LOWERED_START, _LOWERED_END = map(ord, (LOWERED_START, LOWERED_END))
_FIRST_LINE_OF_CODE = 400


@dataclass(frozen=True)
class Outline:
    elements: Table  # in document order, so a parent comes before its children; the first stands for the page
    blocks: Table
    text: bytes
    words: Integers

    def text_of(self, block: int) -> str:
        return self.text[self.blocks["start"][block] : self.blocks["end"][block]].decode()


def outline(page: Skim) -> Outline:
    body = LexborHTMLParser(page.html, options=LexborDocumentOptions.WO_EVENTS).body
    data = np.frombuffer(((body and body.html) or "").encode(), np.uint8)
    room = np.count_nonzero(data == LESS) + 2
    elements, blocks = np.zeros(room, ELEMENTS), np.zeros(room, BLOCKS)
    text = np.empty(len(data) + 4 * room, np.uint8)
    pen = np.zeros(1, PEN)
    element_count, depth = _walk(data, page.attributes, elements, blocks, text, pen)
    limits.check_depth(depth)
    shift_cells(elements[:element_count])
    block_count, _, size, _, _ = pen.item()
    return Outline(elements[:element_count], blocks[:block_count], text[:size].tobytes(), page.words)


@kernel
def _walk(data: Bytes, attributes: Table, elements: Table, blocks: Table, text: Bytes, pens: Table) -> tuple[int, int]:
    """Returns the number of elements and their greatest depth."""
    pen = pens[0]
    index = current = just_closed = deepest = bare_code = widen(0)
    count = 1
    while index < len(data):
        if data[index] != LESS:
            index = add_text(data, index, elements, current, blocks[pen["block"]], text, pen)
            just_closed = 0
            continue
        end = find_byte(data, index, GREATER) + 1
        if byte_at(data, index + 1) == SLASH:
            _end(elements[current], blocks[pen["block"]], text, pen)
            just_closed, current = current, elements[current]["parent"]
            pen["shallowest"] = min(pen["shallowest"], elements[current]["depth"])
        else:
            name, name_end = read_name(data, index + 1)
            tag = tag_of(name)
            if tag == tags.CODE and not elements[current]["within"] & IN_PRE:
                if _has_lines(data, end, elements[current]):
                    tag, bare_code = tags.PRE, count
            elif tag == tags.CODE and elements[current]["tag"] == tags.PRE and elements[just_closed]["tag"] == tag:
                _part(elements[just_closed], blocks[pen["block"]], text, pen)
            elif tag == tags.BR and current == bare_code and byte_at(data, end) == LINE_FEED:
                end += 1  # outside a real `pre`, the two make one line end
            row = read_number(data, name_end + len(' i="')) if byte_at(data, name_end) == BLANK else 0
            element = elements[count]
            open_element(element, count, tag, attributes[min(row, len(attributes) - 1)], elements[current], current)
            is_footnote = tag == tags.SUP and _opens_link(data, end)
            _start(element, elements[just_closed], is_footnote, blocks[pen["block"]], text, pen)
            deepest = max(deepest, element["depth"])
            if not has(tag, VOID) or tag == tags.BODY:
                current = count
            count, just_closed = count + 1, 0
        index = end
    finish_block(blocks[pen["block"]], pen)
    return count, deepest


@inline
def _start(element: Row, just_closed: Row, is_footnote: bool, block: Row, text: Bytes, pen: Row) -> None:
    tag = element["tag"]
    if tag == tags.BR or has(tag, BLOCK):
        _part(element, block, text, pen)
    elif pen["pending"]:
        return  # white space parts it from the text before
    elif tag in (tags.SUP, tags.SUB) and not is_footnote:
        add_mark(_RAISED_START if tag == tags.SUP else _LOWERED_START, block, text, pen)
    elif _is_struck(element) or (_stands_alone(element) and _stands_alone(just_closed)):
        add_mark(_SEAM, block, text, pen)


@inline
def _end(element: Row, block: Row, text: Bytes, pen: Row) -> None:
    if has(element["tag"], BLOCK):
        _part(element, block, text, pen)
    elif element["tag"] in (tags.SUP, tags.SUB):
        add_mark(_RAISED_END if element["tag"] == tags.SUP else _LOWERED_END, block, text, pen)
    elif _is_struck(element):
        add_mark(_SEAM, block, text, pen)


@kernel
def _is_struck(element: Row) -> bool:
    return element["tag"] == tags.DEL and not element["within"] & (IN_PRE | IN_CODE)


@kernel
def _opens_link(data: Bytes, index: int) -> bool:
    """Whether an `a` is among the start tags that come before any text."""
    while byte_at(data, index) == LESS and byte_at(data, index + 1) != SLASH:
        tag = tag_of(read_name(data, index + 1)[0])
        if tag in (tags.A, tags.SUP):
            return tag == tags.A
        index = find_byte(data, index, GREATER) + 1
    return False


@kernel
def _part(element: Row, block: Row, text: Bytes, pen: Row) -> None:
    """Ends the line at a `br` and between the blocks inside a `pre`; elsewhere ends the block."""
    in_pre = element["within"] & IN_PRE != 0
    if element["tag"] == tags.BR or (in_pre and element["tag"] != tags.PRE):
        add_line_break(in_pre, element["tag"] == tags.BR, block, text, pen)
    else:
        finish_block(block, pen)


@kernel
def _stands_alone(element: Row) -> bool:
    """Whether a style sheet is likely to set this inline element apart from its neighbour."""
    is_styled = element["style"] != 0 or element["tag"] in (tags.A, tags.BUTTON, tags.TIME, tags.LABEL)
    return is_styled and not element["within"] & (IN_PRE | IN_CODE)


@kernel
def _has_lines(data: Bytes, index: int, parent: Row) -> bool:
    """Whether the `code` whose content starts at `index` soon has a second line.

    In a paragraph a line feed only wraps the source, and in a cell a `br` mostly parts values.
    """
    seen_text = seen_break = False
    end = min(index + _FIRST_LINE_OF_CODE, len(data))
    while index < end:
        if data[index] == LESS:
            if tag_of(read_name(data, index + 2)[0]) == tags.CODE:
                break
            seen_break |= seen_text and parent["cell"] == 0 and tag_of(read_name(data, index + 1)[0]) == tags.BR
            index = find_byte(data, index, GREATER)
        elif data[index] > BLANK:
            if seen_break:
                return True
            seen_text = True
        elif data[index] == LINE_FEED and not parent["within"] & IN_PARAGRAPH:
            seen_break |= seen_text
        index += 1
    return False
