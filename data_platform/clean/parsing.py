"""Parses HTML into a tree that lies within the limits, for any extractor to use."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from data_platform.clean.limits import RefusedPageError, check_shape, check_source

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


def parse(html: str) -> HtmlElement:
    """The page or fragment under an `html` root, without comments, styles and drawings."""
    check_source(html)
    # `huge_tree` lifts the depth at which libxml2 stops in silence from 256 to above our own limit.
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False, huge_tree=True)
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    tree = etree.fromstring(_writable(html), parser)
    if tree is None:
        raise RefusedPageError("no_text", "the page is empty")
    check_shape(tree)
    etree.strip_elements(tree, "style", "svg", with_tail=False)
    return tree


def _writable(html: str) -> bytes:
    data = html.replace("\ufffe", "").replace("\uffff", "").encode(errors="replace")
    return PAGE_END.sub(b"", UNWRITABLE_REFERENCE.sub(b" ", data.translate(SPACE_CONTROLS, OTHER_CONTROLS)))
