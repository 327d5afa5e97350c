"""Finds a page's title and puts it at the head of the text, once."""

from itertools import islice

from lxml.html import HtmlElement

from data_platform.clean.layout import one_line

SEPARATORS = tuple("|-–—_:·•»/｜－：丨")
MAX_HEADINGS = 20


def find_title(tree: HtmlElement) -> str:
    """The `title`, cut down to the `h1` that shows which part of it is not the site's name; else the first `h1`."""
    title = one_line(tree.findtext(".//title") or "")
    headings = [(one_line(h1.text_content()), h1) for h1 in islice(tree.iter("h1"), MAX_HEADINGS)]
    if not title:
        return next((text for text, h1 in headings if text and h1.find(".//p") is None), "")
    return max((text for text, h1 in headings if _shows_title(text, h1, title)), key=len, default=title)


def with_title(title: str, blocks: list[str]) -> list[str]:
    """The blocks after a `# title` line, which replaces an opening block or a heading that says the same."""
    if not title:
        return blocks
    heading = f"## {title}".casefold()
    for index, block in enumerate(blocks):
        if block.casefold() == heading or (index == 0 and block.casefold() == title.casefold()):
            return [f"# {title}", *blocks[:index], *blocks[index + 1 :]]
    return blocks if blocks[0].startswith(title + "\n") else [f"# {title}", *blocks]


def _shows_title(text: str, h1: HtmlElement, title: str) -> bool:
    if not text or text.casefold() not in title.casefold():
        return False
    before, _, after = (part.strip() for part in title.casefold().partition(text.casefold()))
    if (before and not before.endswith(SEPARATORS)) or (after and not after.startswith(SEPARATORS)):
        return False
    # An `h1` may be the site's name too, but that is mostly the shorter part, and last or a link home.
    is_link = h1.find(".//a") is not None or h1.getparent().tag == "a"
    return len(text) >= len(before) + len(after) or not (before or is_link)
