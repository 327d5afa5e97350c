"""Lays out chosen blocks as plain text, with marks for headings, lists, tables and code only."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from data_platform.clean.markup import tags
from data_platform.clean.markup.elements import IN_PRE, MAX_SPAN
from data_platform.clean.markup.marks import one_line, resolve_marks
from data_platform.clean.markup.outline import Outline
from data_platform.text.arrays import Flags

# A cell of several lines and this many bytes, or of this many lines that end a sentence, holds prose, not a value.
PROSE_CELL = 500
PROSE_LINES = 3
SENTENCE_ENDS = tuple(".!?。！？")
# Deeper lists are indented no further, so that a page's text cannot outgrow the page.
MAX_INDENT = 24
PERMALINK = "¶"  # documentation generators end each heading with it


class _Block(NamedTuple):
    """`heading`, `item` and `cell` are the nearest elements of those kinds around it, or zero."""

    text: str
    is_code: int
    heading: int
    item: int
    cell: int


def lay_out(outline: Outline, chosen: Flags) -> list[str]:
    """The paragraphs, headings, lists, tables and pieces of code that the chosen blocks make."""
    starts, ends, holders = (outline.blocks[name][chosen] for name in ("start", "end", "holder"))
    within, headings, items, cells = (outline.elements[name][holders] for name in ("within", "heading", "item", "cell"))
    texts = [outline.text[start:end].decode() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    columns = zip(
        map(resolve_marks, texts),
        (within & IN_PRE).tolist(),
        headings.tolist(),
        items.tolist(),
        cells.tolist(),
        strict=True,
    )
    return list(_Layout(outline).parts([_Block._make(block) for block in columns if block[0].strip()]))


class _Layout:
    def __init__(self, outline: Outline) -> None:
        self.tag, self.parent, self.number, self.item = (
            outline.elements[name].item for name in ("tag", "parent", "number", "item")
        )
        self.started_items: set[int] = set()
        self.nestings: dict[int, tuple[int, str]] = {}

    def parts(self, blocks: list[_Block]) -> Iterator[str]:
        for table, group in groupby(blocks, lambda block: block.cell and self._table_of(block.cell)):
            inside = list(group)
            rows = self._rows(inside) if table else []
            if rows:
                yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
            else:
                yield from self._flow(inside)

    def _flow(self, blocks: list[_Block]) -> Iterator[str]:
        last_heading = 0
        for outer_list, group in groupby(blocks, self._list_of):
            if outer_list:
                yield "\n".join(map(self._listed, group))
                continue
            for block in group:
                if block.is_code:
                    yield _fenced(block.text)
                elif block.heading and block.heading != last_heading:
                    # Only the title has one mark. An unclosed heading holds the blocks that follow it.
                    level, last_heading = max(self.tag(block.heading) - tags.H1 + 1, 2), block.heading
                    yield f"{'#' * level} {one_line(block.text.rstrip(PERMALINK))}"
                else:
                    yield block.text

    def _list_of(self, block: _Block) -> int:
        """The outermost list around a block. Headings and code stand apart even there."""
        return self._nesting(self.parent(block.item))[0] if block.item and not (block.heading or block.is_code) else 0

    def _nesting(self, inner_list: int) -> tuple[int, str]:
        """The outermost list around a list, and the indentation of its items."""
        if inner_list not in self.nestings:
            outer_list, indent = inner_list, 0
            while item := self.item(outer_list):
                outer_list, indent = self.parent(item), indent + len(self._marker(item))
            self.nestings[inner_list] = outer_list, " " * min(indent, MAX_INDENT)
        return self.nestings[inner_list]

    def _listed(self, block: _Block) -> str:
        marker, indent = self._marker(block.item), self._nesting(self.parent(block.item))[1]
        hanging = indent + " " * len(marker)
        opening = hanging if block.item in self.started_items else indent + marker
        self.started_items.add(block.item)
        return opening + block.text.replace("\n", "\n" + hanging)

    def _marker(self, item: int) -> str:
        return f"{self.number(item)}. " if self.tag(self.parent(item)) == tags.OL else "- "

    def _table_of(self, cell: int) -> int:
        return int(self.parent(self.parent(self.parent(cell))))  # a parser puts a row and a section between them

    def _rows(self, blocks: list[_Block]) -> list[list[str]]:
        """The cells of a table that holds values in columns; none for one that arranges the page."""
        rows: dict[int, dict[int, str]] = {}
        for cell, group in groupby(blocks, lambda block: block.cell):
            inside = list(group)
            text = "\n".join(block.text for block in inside)
            if any(block.is_code for block in inside) or _is_prose(text, any(block.heading > cell for block in inside)):
                return []
            rows.setdefault(self.parent(cell), {})[self.number(cell)] = one_line(text)
        columns = sorted({column for row in rows.values() for column in row})
        if len(columns) > MAX_SPAN or all(len(row) == 1 for row in rows.values()):
            return []
        return [[row.get(column, "") for column in columns] for row in rows.values()]


def _is_prose(cell_text: str, has_heading: bool) -> bool:
    if "\n" not in cell_text:
        return False
    sentences = sum(line.endswith(SENTENCE_ENDS) for line in cell_text.split("\n"))
    return len(cell_text.encode()) > PROSE_CELL or sentences >= (1 if has_heading else PROSE_LINES)


def _fenced(code: str) -> str:
    first_line = code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1
    fence = "`" + max(re.findall("``+", code), key=len, default="``")
    return f"{fence}\n{code[first_line:].rstrip()}\n{fence}"
