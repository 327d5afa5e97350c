"""The sizes and shapes of page that would stall an extractor, told from content alone and never from the clock."""

import re
from collections import Counter
from functools import cache

from lxml import etree
from lxml.html import HtmlElement

MAX_CHARACTERS = 20_000_000
MAX_ELEMENTS = 100_000
MAX_DEPTH = 400
# At each tag a parser may search all the open elements; this bounds the sum of their numbers.
MAX_PARSER_WORK = 20_000_000
# Extractors measure every container's content, so their work grows as depth times size.
MAX_DEPTH_TIMES_ELEMENTS = 4_000_000
MAX_DEPTH_TIMES_TEXT = 100_000_000
# lxml joins the pieces of one block's text in quadratic time, and likewise the white space between removed children.
MAX_PIECES_IN_BLOCK = 10_000
MAX_CHILDREN = 25_000
# Spans and short rows are filled with empty cells, up to 100 each way.
MAX_TABLE_CELLS = 300_000
MAX_SPAN = 100
# libxml2 compares each attribute of a tag with all the earlier ones.
MAX_ATTRIBUTES = 10_000
CROWDED_TAG = re.compile(
    rf"""<[a-zA-Z](?=[^<>]{{{2 * MAX_ATTRIBUTES}}})[^\s>]*+"""
    rf"""(?:\s*+[^\s=<>]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?){{{MAX_ATTRIBUTES + 1}}}+"""
)

BLOCKS = frozenset(
    {"body", "article", "section", "div", "p", "blockquote", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
    | {"ul", "ol", "li", "dd", "dt", "table", "tr", "td", "th", "option"}
)


class RefusedPageError(Exception):
    """A page that is not extracted. `detail` quotes no content."""

    def __init__(self, fault: str, detail: str) -> None:
        super().__init__(fault, detail)
        self.fault = fault
        self.detail = detail


def check_length(html: str) -> None:
    _at_most(MAX_CHARACTERS, len(html), "characters")


def check_parser_work(elements: int, work: int) -> None:
    _at_most(MAX_ELEMENTS, elements, "elements")
    if work > MAX_PARSER_WORK:
        raise RefusedPageError("page_too_deep", f"the depths of all tags add up to more than {MAX_PARSER_WORK:,}")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise RefusedPageError("page_too_deep", f"elements nested more than {MAX_DEPTH} deep")


def check_source(html: str) -> None:
    if CROWDED_TAG.search(html):
        raise RefusedPageError("page_too_large", f"more than {MAX_ATTRIBUTES:,} attributes in one tag")


def check_shape(tree: HtmlElement) -> None:
    elements = int(tree.xpath("count(descendant-or-self::*)"))
    _at_most(MAX_ELEMENTS, elements, "elements")
    text = int(tree.xpath("string-length()")) - sum(len(code.text or "") for code in tree.iter("script", "style"))
    depth = min(MAX_DEPTH, MAX_DEPTH_TIMES_ELEMENTS // elements, MAX_DEPTH_TIMES_TEXT // max(text, 1))
    if _deeper_than(depth)(tree):
        raise RefusedPageError("page_too_deep", f"elements nested more than {depth} deep")
    if elements > MAX_PIECES_IN_BLOCK:
        _at_most(MAX_CHILDREN, max(map(len, tree.iter())), "children of one element")
        _at_most(MAX_PIECES_IN_BLOCK, _most_pieces(tree), "pieces of text in one block")
    _at_most(MAX_TABLE_CELLS, sum(map(_filled_cells, tree.iter("table"))), "table cells, with spans filled")


def _at_most(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise RefusedPageError("page_too_large", f"more than {limit:,} {things}")


@cache
def _deeper_than(depth: int) -> etree.XPath:
    return etree.XPath(f"boolean(.{'/*' * depth})")


def _most_pieces(tree: HtmlElement) -> int:
    """The most inline elements and loose runs of text that any one block has."""
    pieces: Counter[HtmlElement] = Counter()
    for element in reversed(list(tree.iterdescendants())):
        if element.tag not in BLOCKS:
            pieces[element.getparent()] += 1 + pieces[element]
        elif (element.tail or "").strip():
            pieces[element.getparent()] += 1
    return max((count for element, count in pieces.items() if element.tag != "pre"), default=0)


def _filled_cells(table: HtmlElement) -> int:
    rows = [
        [(_span(cell, "colspan"), _span(cell, "rowspan")) for cell in row]
        for row in (*table.iterfind("tr"), *table.iterfind("*/tr"))
    ]
    width = max((sum(columns for columns, _ in row) for row in rows), default=0)
    return max(len(rows) * min(width, MAX_SPAN), sum(columns * height for row in rows for columns, height in row))


def _span(cell: HtmlElement, name: str) -> int:
    span = cell.get(name, "")
    return int(min(float(span), MAX_SPAN)) if span.isdecimal() else 1
