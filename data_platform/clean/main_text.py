"""Finds a page's main text with trafilatura's stages, running the costly ones only where the first falls short."""

import warnings
from copy import copy

import numpy as np
from lxml import etree
from lxml.html import HtmlElement

# Importing trafilatura sets up its downloader, which we never use.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

from trafilatura.baseline import baseline
from trafilatura.core import _forum_thread_page
from trafilatura.external import convert_markup, try_justext
from trafilatura.htmlprocessing import convert_tags, prune_unwanted_nodes, tree_cleaning
from trafilatura.main_extractor import extract_content
from trafilatura.settings import Extractor
from trafilatura.xpaths import BODY_XPATH, OVERALL_DISCARD_XPATH, RAW_TREE_PRUNE_XPATH, REMOVE_COMMENTS_AND_LISTS_XPATH

from data_platform.clean.layout import lay_out
from data_platform.clean.markup.marks import LOWERED_END, LOWERED_START, RAISED_END, RAISED_START, SEAM
from data_platform.clean.markup.outline import outline
from data_platform.clean.markup.skim import skim
from data_platform.clean.parsing import parse

# Without `dedup`, whose memory of earlier pages would make a text depend on them.
OPTIONS = Extractor(fast=True, comments=False, dedup=False)

# Sizes are characters other than white space. The bounds come from a sweep over the public pages with gold text,
# where F1 is flat around them.
SHORT = 200
LONG = 3000
MIN_SHARE_OF_PROSE = 0.4
MIN_GAIN = 1.5
MAX_LINK_SHARE_OF_PLAIN_PAGE = 0.05

# trafilatura repeats, drops or pads the text around these, and we keep no mark for them.
INLINE = ("b", "strong", "i", "em", "u", "kbd", "samp", "tt", "var", "sub", "sup", "code", "del", "s", "strike")
MARKS = {
    "sup": (RAISED_START, RAISED_END),
    "sub": (LOWERED_START, LOWERED_END),
    **dict.fromkeys(("del", "s", "strike"), (SEAM, SEAM)),
}
CONTAINERS = ("article", "section", "main", "header", "center", "caption", "figcaption")
# trafilatura's names for tags; a heading's or a list's `rend` holds its own.
HTML_TAGS = {
    "head": "h2",
    "list": "ul",
    "item": "li",
    "row": "tr",
    "cell": "td",
    "code": "pre",
    "quote": "div",
    "lb": "br",
}
RENDITIONS = frozenset({"ol", "h1", "h2", "h3", "h4", "h5", "h6"})
_STANDS_ALONE = "(self::a or self::span[@class])"
SEAMS = etree.XPath(
    f".//*[{_STANDS_ALONE}][following-sibling::node()[1][{_STANDS_ALONE}]][not(ancestor::pre or ancestor::code)]"
)


def main_text(html: str) -> list[str]:
    """The main text, laid out."""
    tree = parse(html)
    embedded = _embedded_data(tree)
    tree = _cleaned(tree)
    links = sum(_size(link.text_content()) for link in tree.iter("a"))
    prose = _size(tree.text_content()) - links

    if links <= MAX_LINK_SHARE_OF_PLAIN_PAGE * prose and not any(frame(tree) for frame in BODY_XPATH):
        # With no container to recognise, trafilatura would keep paragraphs and lose headings and lists.
        blocks = _whole_page(tree)
    else:
        blocks = _parts(extract_content(convert_tags(copy(tree), OPTIONS), OPTIONS)[0])
        if _size(*blocks) < max(SHORT, min(LONG, MIN_SHARE_OF_PROSE * prose)):
            blocks = _fuller(blocks, _parts(try_justext(tree, None, options=OPTIONS)))
        if _size(*blocks) < SHORT and prose > links:
            blocks = _fuller(blocks, _whole_page(tree))
    if _size(*blocks) < SHORT:
        blocks = _fuller(blocks, _parts(baseline(embedded)[0]))
    return blocks


def _parts(extracted: etree._Element) -> list[str]:
    """Lays out trafilatura's tree by way of HTML, so that both extractors write alike."""
    for element in extracted.iter(*HTML_TAGS):
        element.tag = element.get("rend") if element.get("rend") in RENDITIONS else HTML_TAGS[element.tag]
    for element in extracted.iter():
        element.attrib.clear()
    page = outline(skim(etree.tostring(extracted, method="html", encoding="unicode", with_tail=False)))
    return lay_out(page, np.ones(len(page.blocks), np.bool_))


def _size(*texts: str) -> int:
    return sum(len("".join(text.split())) for text in texts)


def _fuller(first: list[str], second: list[str]) -> list[str]:
    return second if _size(*second) > MIN_GAIN * _size(*first) else first


def _embedded_data(tree: HtmlElement) -> HtmlElement:
    """The JSON in which a page that is drawn by scripts may carry its text."""
    holder = tree.makeelement("div")
    holder.extend(copy(element) for element in tree.iterfind('.//script[@type="application/ld+json"]'))
    if (preloaded := tree.find(".//div[@data-preloaded]")) is not None:
        etree.SubElement(holder, "div", dict(preloaded.attrib))
    return holder


def _cleaned(tree: HtmlElement) -> HtmlElement:
    """The tree without furniture and readers' comments. Done once and first, so that every later step has less."""
    is_forum = _forum_thread_page(tree)
    etree.strip_elements(tree, "script", "title", with_tail=False)
    # libxml2 leaves the page's content in a `head` that was never closed.
    etree.strip_tags(tree, "head")
    _flatten_inline(tree)
    tree = prune_unwanted_nodes(tree_cleaning(tree, OPTIONS), RAW_TREE_PRUNE_XPATH)
    return tree if is_forum else prune_unwanted_nodes(tree, REMOVE_COMMENTS_AND_LISTS_XPATH)


def _flatten_inline(tree: HtmlElement) -> None:
    """Unwraps inline markup, and leaves `code` only as the one child of a `pre`, which trafilatura keeps whole."""
    for code in tree.iter("code"):
        if "\n" in code.text_content().strip() and next(code.iterancestors("pre", "p"), None) is None:
            code.tag = "pre"
    for date in tree.iterfind(".//p//time"):
        date.tag = "span"
    for element in SEAMS(tree):
        element.tail = SEAM
    for element in tree.iter(*MARKS):
        if element.text or (len(element) and element.find(".//a") is None):
            start, end = MARKS[element.tag]
            element.text, element.tail = start + (element.text or ""), end + (element.tail or "")
    etree.strip_tags(tree, *INLINE)
    for pre in tree.xpath(".//pre[not(ancestor::pre)]"):
        etree.strip_elements(pre, "button", with_tail=False)
        for line in pre.iter("br", "div", "li", "p"):
            if line.tag == "br" or not (line.text_content().endswith("\n") or (line.tail or "").startswith("\n")):
                line.tail = "\n" + (line.tail or "")
        text = pre.text_content()
        pre.clear(keep_tail=True)
        etree.SubElement(pre, "code").text = text


def _whole_page(tree: HtmlElement) -> list[str]:
    prune_unwanted_nodes(tree, OVERALL_DISCARD_XPATH, with_backup=True)
    for container in tree.iter(*CONTAINERS):
        container.tag = "div"
    return _parts(convert_markup(tree, OPTIONS))
