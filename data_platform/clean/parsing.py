"""Parses HTML into a tree, and refuses the pages whose size or shape would stall an extractor."""

import re
from functools import cache

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

MAX_CHARACTERS = 20_000_000
MAX_ELEMENTS = 100_000
MAX_DEPTH = 400
# Extractors measure every container's content, so their work grows as depth times size.
MAX_DEPTH_TIMES_ELEMENTS = 4_000_000
MAX_DEPTH_TIMES_TEXT = 100_000_000

# libxml2 reads these characters, but lxml refuses to write them back to a tree. Those that are white space must
# still part words.
SPACE_CONTROLS = bytes.maketrans(b"\x0b\x0c", b"  ")
OTHER_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x20)])
UNWRITABLE_REFERENCE = re.compile(
    rb"&#(?:0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)|x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]));?",
    re.IGNORECASE,
)
# A browser reads on after these tags; libxml2 drops the rest of the page.
PAGE_END = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)


class RefusedPageError(Exception):
    """A page that is not extracted. `detail` quotes no content."""

    def __init__(self, fault: str, detail: str) -> None:
        super().__init__(fault, detail)
        self.fault = fault
        self.detail = detail


def parse(html: str) -> HtmlElement:
    """The page or fragment under an `html` root, without comments, styles and drawings."""
    if len(html) > MAX_CHARACTERS:
        raise RefusedPageError("page_too_large", f"more than {MAX_CHARACTERS:,} characters")
    # `huge_tree` lifts the depth at which libxml2 stops in silence from 256 to above our own limit.
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False, huge_tree=True)
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    tree = etree.fromstring(_writable(html), parser)
    if tree is None:
        raise RefusedPageError("no_text", "the page is empty")
    _check_shape(tree)
    etree.strip_elements(tree, "style", "svg", with_tail=False)
    return tree


def _writable(html: str) -> bytes:
    data = html.replace("\ufffe", "").replace("\uffff", "").encode(errors="replace")
    return PAGE_END.sub(b"", UNWRITABLE_REFERENCE.sub(b" ", data.translate(SPACE_CONTROLS, OTHER_CONTROLS)))


def _check_shape(tree: HtmlElement) -> None:
    elements = int(tree.xpath("count(descendant-or-self::*)"))
    if elements > MAX_ELEMENTS:
        raise RefusedPageError("page_too_large", f"more than {MAX_ELEMENTS:,} elements")
    text = int(tree.xpath("string-length()")) - sum(len(code.text or "") for code in tree.iter("script", "style"))
    depth = min(MAX_DEPTH, MAX_DEPTH_TIMES_ELEMENTS // elements, MAX_DEPTH_TIMES_TEXT // max(text, 1))
    if _deeper_than(depth)(tree):
        raise RefusedPageError("page_too_deep", f"elements nested more than {depth} deep")


@cache
def _deeper_than(depth: int) -> etree.XPath:
    return etree.XPath(f"boolean(.{'/*' * depth})")
