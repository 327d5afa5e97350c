"""Writes a page's text block by block: a block is the text between two block-level tags, or two line breaks."""

import numpy as np

from data_platform.clean.markup.attributes import Row
from data_platform.clean.markup.elements import IN_BOLD, IN_CONTROL, IN_LINK, IN_PRE, UNSEEN
from data_platform.clean.markup.scanning import AMPERSAND, BLANK, GREATER, LESS, LINE_FEED, byte_at
from data_platform.text.arrays import Bytes, Table
from data_platform.text.kernel import inline, kernel

# `holder` is the deepest element that holds the whole block. The sizes count bytes other than white space.
BLOCKS = np.dtype([(name, np.int64) for name in "start end holder size link_size bold_size links lines".split()])
# The block being written and its start, the size of all text, the white space owed, and the least depth since.
PEN = np.dtype([(name, np.int64) for name in ("block", "start", "size", "pending", "shallowest")])
_LETTER_A, _LETTER_L, _LETTER_N = b"aln"


@inline
def add_text(data: Bytes, index: int, elements: Table, current: int, block: Row, text: Bytes, pen: Row) -> int:
    """Adds the text from `index` to the next tag, and returns where that is."""
    within = elements[current]["within"]
    index, added = _copy(data, index, within, block, text, pen)
    if added:
        holder = block["holder"] if block["size"] else current
        while block["size"] and elements[holder]["depth"] > pen["shallowest"]:
            holder = elements[holder]["parent"]
        block["holder"], pen["shallowest"] = holder, elements[holder]["depth"]
        block["size"] += added
        block["bold_size"] += added if within & IN_BOLD else 0
        if within & (IN_LINK | IN_CONTROL):
            block["link_size"] += added
            block["links"] += 1
    return index


@kernel
def _copy(data: Bytes, index: int, within: int, block: Row, text: Bytes, pen: Row) -> tuple[int, int]:
    """Returns the index of the next tag, and how many bytes other than white space were written."""
    size, pending, added = pen["size"], pen["pending"], 0
    while index < len(data) and data[np.uint64(index)] != LESS:
        byte, index = _unescape(data, index)
        if within & UNSEEN:
            continue
        if byte > BLANK:
            if pending and block["size"] + added:
                text[np.uint64(size)] = pending
                size += 1
            text[np.uint64(size)] = byte
            size, pending, added = size + 1, 0, added + 1
        elif within & IN_PRE:
            text[size] = byte if byte in (0x09, LINE_FEED) else BLANK
            size += 1
        elif not pending:
            pending = BLANK
    pen["size"], pen["pending"] = size, pending
    return index, added


@inline
def _unescape(data: Bytes, index: int) -> tuple[int, int]:
    """The byte at `index` and the index after it. A serialiser writes these four references and no others."""
    byte = byte_at(data, index)
    if byte != AMPERSAND:
        return byte, index + 1
    initial = byte_at(data, index + 1)
    if initial == _LETTER_A:
        return AMPERSAND, index + len("&amp;")
    if initial == _LETTER_N:
        return BLANK, index + len("&nbsp;")
    return LESS if initial == _LETTER_L else GREATER, index + len("&lt;")


@kernel
def add_mark(point: int, block: Row, text: Bytes, pen: Row) -> None:
    """Adds a character of three bytes, if text of this block comes before it. White space owed follows it."""
    if block["size"]:
        size = pen["size"]
        text[size], text[size + 1], text[size + 2] = 0xE0 | point >> 12, 0x80 | point >> 6 & 0x3F, 0x80 | point & 0x3F
        pen["size"] += 3


@kernel
def add_line_break(in_pre: bool, is_explicit: bool, block: Row, text: Bytes, pen: Row) -> None:
    if in_pre:
        if is_explicit or (block["size"] and text[pen["size"] - 1] != LINE_FEED):
            text[pen["size"]] = LINE_FEED
            pen["size"] += 1
    elif pen["pending"] == LINE_FEED:
        finish_block(block, pen)
    elif block["size"]:
        pen["pending"] = LINE_FEED
        block["lines"] += 1


@kernel
def finish_block(block: Row, pen: Row) -> None:
    block["start"], block["end"] = pen["start"], pen["size"]
    pen["block"] += block["size"] > 0
    pen["start"], pen["pending"] = pen["size"], 0
