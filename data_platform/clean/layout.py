"""Lays out a tree of blocks as plain text, with marks for headings, lists, tables and code only."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

BLOCKS = frozenset({"p", "div", "quote", "head", "list", "item", "table", "row", "cell", "code"})
# A cell of several lines and this many characters holds the page's prose, not a value.
PROSE_CELL = 500


def one_line(text: str) -> str:
    return " ".join(text.split())


@dataclass
class _OpenBlock:
    """A block being read: its finished inner blocks, and the lines of text since the last of them."""

    blocks: list[str] = field(default_factory=list)
    lines: list[list[str]] = field(default_factory=lambda: [[]])

    def finish_paragraphs(self) -> list[str]:
        """Turns the pending lines into blocks; two line breaks in a row end a paragraph."""
        if self.lines != [[]]:
            text = "\n".join(one_line("".join(line)) for line in self.lines)
            self.blocks += filter(None, (paragraph.strip("\n") for paragraph in text.split("\n\n")))
            self.lines = [[]]
        return self.blocks


def lay_out(root: etree._Element) -> list[str]:
    """The blocks of text under `root`, whose tags are those in `BLOCKS`, `lb` for a line break, or inline."""
    # A stack in place of recursion, so that the result for a deep page does not depend on the caller's own depth.
    stack = [_OpenBlock()]
    contents: dict[etree._Element, list[str]] = {}
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if event == "start":
            if element.tag in BLOCKS:
                stack[-1].finish_paragraphs()
                stack.append(_OpenBlock())
            elif element.tag == "lb":
                stack[-1].lines.append([])
            text = element.text
        else:
            if element.tag in BLOCKS:
                inner = stack.pop().finish_paragraphs()
                if element.tag == "cell":
                    contents[element] = inner
                stack[-1].blocks += _marked(element, inner, contents) if inner else ()
            text = None if element is root else element.tail
        if text:
            stack[-1].lines[-1].append(text)
    return stack[0].finish_paragraphs()


def _marked(element: etree._Element, inner: list[str], contents: dict[etree._Element, list[str]]) -> Iterator[str]:
    match element.tag:
        case "head":
            # An unclosed heading holds the blocks that follow it.
            yield f"## {one_line(inner[0])}"
            yield from inner[1:]
        case "list":
            yield "\n".join(inner)
        case "item":
            yield "- " + "\n".join(inner).replace("\n", "\n  ")
        case "table":
            rows = [["\n".join(contents.pop(cell, ())) for cell in row] for row in element.iterchildren("row")]
            yield from [_table(rows)] if _is_tabular(rows, inner) else inner
        case "code":
            yield _fenced("".join(element.itertext()))
        case _:
            yield from inner


def _is_tabular(rows: list[list[str]], inner: list[str]) -> bool:
    """Whether a table holds values in columns, as against arranging the page."""
    cells = [cell for row in rows for cell in row if cell]
    return (
        any(sum(map(bool, row)) > 1 for row in rows)
        and not any(cell.startswith(("```", "| ")) or (len(cell) > PROSE_CELL and "\n" in cell) for cell in cells)
        and "\n".join(cells) == "\n".join(inner)  # otherwise some text lies outside the cells
    )


def _table(rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(one_line, row))} |" for row in rows if any(row))


def _fenced(code: str) -> str:
    first_line = code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1
    fence = "`" + max(re.findall("``+", code), key=len, default="``")
    return f"{fence}\n{code[first_line:].rstrip()}\n{fence}"
