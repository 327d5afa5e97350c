"""The table of a page's elements, each of which knows what it lies within."""

import numpy as np

from data_platform.clean.markup import tags
from data_platform.clean.markup.attributes import HIDDEN, LEADS_WITHIN, Row
from data_platform.clean.markup.tags import BLOCK, has
from data_platform.text.arrays import Table
from data_platform.text.kernel import kernel

ELEMENTS = np.dtype(
    [
        (name, np.int32)
        for name in (
            "tag parent depth within first_word end_word "
            "style "  # a hash of the class
            "number "  # an item's or a row's number, or a cell's column
            "next_number "  # the same for the next item, row or cell inside it
            "columns rows_below "  # how far a cell spans
            "heading item cell"  # the nearest of each at or above it, or zero
        ).split()
    ]
)

_REGIONS = (
    "a|b|pre|code|p|button label|nav|footer|header|aside|article|main|form|li|table|figure figcaption|blockquote|"
    "noscript|dialog details|time"
).split("|")
IN_LINK, IN_BOLD, IN_PRE, IN_CODE, IN_PARAGRAPH, IN_CONTROL, IN_NAV, IN_FOOTER = (1 << bit for bit in range(8))
IN_HIDDEN, IN_PAGE_LINK, UNSEEN = (1 << len(_REGIONS) + bit for bit in range(3))
REGION_COUNT = len(_REGIONS) + 2
_REGION_OF = np.array(
    [sum(1 << bit for bit, region in enumerate(_REGIONS) if name in region.split()) for name in tags.NAMES], np.int64
)
MAX_SPAN = 100


@kernel
def open_element(element: Row, index: int, tag: int, attributes: Row, parent: Row, parent_index: int) -> None:
    element["tag"], element["parent"], element["depth"] = tag, parent_index, parent["depth"] + 1
    element["first_word"], element["end_word"] = attributes["first_word"], attributes["end_word"]
    element["style"] = attributes["style"] & 0x7FFFFFFF
    element["within"] = _regions(tag, attributes["flags"], parent["within"])
    element["heading"] = index if tags.H1 <= tag <= tags.H6 else parent["heading"]
    element["item"] = index if tag == tags.LI else parent["item"]
    element["cell"] = index if tag in (tags.TD, tags.TH) else parent["cell"]
    if tag == tags.OL:
        element["next_number"] = attributes["number"] - 1 if attributes["number"] else 1
    elif tag in (tags.LI, tags.TR, tags.TD, tags.TH):
        element["number"] = parent["next_number"]
        element["columns"] = 1 if tag == tags.TR else min(max(attributes["number"] - 1, 1), MAX_SPAN)
        element["rows_below"] = max(attributes["rows"] - 1, 0)
        parent["next_number"] += element["columns"]


def shift_cells(elements: Table) -> None:
    """Moves each cell to the right of the columns that cells of earlier rows reach down into."""
    if not elements["rows_below"].any():
        return
    cells = np.flatnonzero(np.isin(elements["tag"], (tags.TD, tags.TH)))
    rows = elements[["parent", "number"]][elements["parent"][cells]].tolist()
    spans = elements[["columns", "rows_below"]][cells].tolist()
    taken_until: dict[tuple[int, int], int] = {}
    next_column: dict[tuple[int, int], int] = {}
    for cell, (section, row), (columns, rows_below) in zip(cells, rows, spans, strict=True):
        column = next_column.get((section, row), 0)
        while taken_until.get((section, column), -1) >= row:
            column += 1
        elements["number"][cell], next_column[section, row] = column, column + columns
        if rows_below:
            for taken in range(column, min(column + columns, MAX_SPAN)):
                taken_until[section, taken] = row + rows_below


@kernel
def _regions(tag: int, flags: int, inherited: int) -> int:
    within = inherited | _REGION_OF[tag]
    if tag == tags.A and not flags:
        within = inherited  # an anchor that leads nowhere
    if flags & LEADS_WITHIN:
        within |= IN_PAGE_LINK
    if flags & HIDDEN:
        # A hidden block is often a tab that a click shows, so the classifier decides.
        within |= UNSEEN if tag == tags.SPAN else IN_HIDDEN
    if tag == tags.BUTTON and inherited & IN_PRE:
        within |= UNSEEN
    return within & ~UNSEEN if has(tag, BLOCK) else within  # type: ignore[no-any-return]
