"""Follows which elements are open before parsing, since the parser's work grows as tags times depth.

Whatever is taken off the stack here is closed by an explicit end tag, so the parser's stack is deeper than this one
only by the few elements that it implies.
"""

from data_platform.clean.markup import tags
from data_platform.clean.markup.scanning import GREATER, LESS, SLASH
from data_platform.clean.markup.tags import BLOCK, TABLE_PART, has, write_name
from data_platform.text.arrays import Bytes, Integers
from data_platform.text.kernel import inline, kernel


@kernel
def find_open(stack: Integers, depth: int, tag: int, by_start_tag: bool) -> int:
    """The place on the stack of the element that this tag ends, or `depth` if it ends none."""
    for place in range(depth - 1, -1, -1):
        if _kind(stack[place]) == _kind(tag):
            return place
        if _shields(stack[place], tag, by_start_tag):
            break
    return depth


@kernel
def _kind(tag: int) -> int:
    """Any heading's end tag ends any heading, and likewise for cells."""
    return tags.H1 if tags.H1 <= tag <= tags.H6 else tags.TD if tag == tags.TH else tag


@inline
def _shields(inner: int, tag: int, by_start_tag: bool) -> bool:
    """Whether an open element keeps the tag from ending anything outside it."""
    if has(tag, TABLE_PART):
        return inner == tags.TABLE
    if not has(tag, BLOCK) or tag == tags.P:
        return has(inner, BLOCK)
    if by_start_tag:
        return has(inner, BLOCK) and inner != tags.DIV and inner != tags.P
    return has(inner, TABLE_PART) or (tag == tags.LI and inner in (tags.UL, tags.OL))


@kernel
def close_down_to(stack: Integers, depth: int, place: int, out: Bytes, size: int) -> int:
    """Writes end tags for the elements from `place` up, and returns the new size."""
    for inner in range(depth - 1, place - 1, -1):
        size = write_end_tag(out, size, stack[inner])
    return size


@kernel
def write_end_tag(out: Bytes, size: int, tag: int) -> int:
    out[size], out[size + 1] = LESS, SLASH
    size = write_name(out, size + 2, tag)
    out[size] = GREATER
    return size + 1
