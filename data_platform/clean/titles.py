"""Finds a page's title and puts it at the head of the text, once."""

import numpy as np

from data_platform.clean.layout import PERMALINK
from data_platform.clean.markup import tags
from data_platform.clean.markup.marks import one_line, resolve_marks
from data_platform.clean.markup.outline import Outline
from data_platform.clean.metadata import Declared

SEPARATORS = tuple("|-–—_:·•»/｜－：丨")
MAX_HEADINGS = 20


def find_title(declared: Declared, outline: Outline) -> str:
    """The `title`, cut down to the `h1` or headline that shows which part is not the site's name; else an `h1`."""
    elements, blocks = outline.elements, outline.blocks
    in_h1 = np.flatnonzero(elements["tag"][elements["heading"][blocks["holder"]]] == tags.H1)[:MAX_HEADINGS]
    headings = [
        (one_line(resolve_marks(outline.text_of(index)).rstrip(PERMALINK)), blocks["links"][index] > 0)
        for index in in_h1
    ]
    title = declared.title or declared.headline
    if not title:
        return headings[0][0] if headings else ""
    parts = [text for text, is_link in headings if _shows_title(text, is_link, title)]
    return max(parts, key=len, default=declared.headline if _shows_title(declared.headline, True, title) else title)


def with_title(title: str, parts: list[str]) -> list[str]:
    """The parts after a `# title` line, which replaces an opening paragraph or a heading that says the same."""
    if not title:
        return parts
    if parts[0].startswith(title + "\n"):
        return [f"# {title}", parts[0].removeprefix(title + "\n"), *parts[1:]]
    folded = title.casefold()
    others = [
        part
        for index, part in enumerate(parts)
        if (index and part[0] != "#") or part.lstrip("#").strip().casefold() != folded
    ]
    return [f"# {title}", *others]


def _shows_title(text: str, is_link: bool, title: str) -> bool:
    if not text or text.casefold() not in title.casefold():
        return False
    before, _, after = (part.strip() for part in title.casefold().partition(text.casefold()))
    if (before and not before.endswith(SEPARATORS)) or (after and not after.startswith(SEPARATORS)):
        return False
    # An `h1` may be the site's name too, but that is mostly the shorter part, and last or a link home.
    return len(text) >= len(before) + len(after) or not (before or is_link)
