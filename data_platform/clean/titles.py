"""Finds a page's title and puts it at the head of the text, once."""

from itertools import pairwise

import numpy as np

from data_platform.clean.layout import PERMALINK, SENTENCE_ENDS
from data_platform.clean.markup import tags
from data_platform.clean.markup.elements import IN_HIDDEN, IN_LINK, IN_NAV
from data_platform.clean.markup.marks import one_line, resolve_marks
from data_platform.clean.markup.outline import Outline
from data_platform.clean.metadata import Declared
from data_platform.text.arrays import Flags, Integers

SEPARATORS = tuple("|-–—_:·•»/｜－：丨")
MAX_HEADINGS = 20
HEADLINE_REACH = 3  # in blocks, which leaves room for a byline and a date


def find_title(declared: Declared, outline: Outline) -> str:
    """The `title`, cut down to the heading or headline that shows which part is not the site's name; else an `h1`."""
    levels, links = _levels(outline), outline.blocks["links"]
    headings = {index: _heading(outline, index) for index in np.flatnonzero(levels == tags.H1)[:MAX_HEADINGS].tolist()}
    title = declared.title or declared.headline
    if not title:
        return next(iter(headings.values()), "")
    showing = [index for index, text in headings.items() if _shows_title(text, links[index] > 0, title)]
    if not showing:
        return declared.headline if _shows_title(declared.headline, True, title) else title
    best = max(showing, key=lambda index: len(headings[index]))
    if not title.casefold().startswith(headings[best].casefold()):
        # A site's name stands above the headline, so a later heading that opens the title is the headline.
        later = best + np.flatnonzero((levels[best:] > 0) & (links[best:] == 0))[:MAX_HEADINGS]
        for text in (_heading(outline, index) for index in later):
            if title.startswith(text) and _shows_title(text, False, title):
                return text
    # Chinese sites put their name last, after an underscore.
    return title if title.endswith("_" + headings[best]) else headings[best]


def with_headline(declared: Declared, outline: Outline, chosen: Flags) -> Flags:
    """Adds an `h1` just above the text if the title does not say it. The model counts on the title to do so."""
    first = int(chosen.argmax())
    for index in range(first - 1, max(first - HEADLINE_REACH, 0) - 1, -1):
        holder = outline.elements[outline.blocks["holder"][index]]
        if outline.elements["tag"][holder["heading"]] == tags.H1 and not holder["within"] & (
            IN_LINK | IN_NAV | IN_HIDDEN
        ):
            pairs, title = set(pairwise(_heading(outline, index).casefold())), declared.title or declared.headline
            if title and 2 * len(pairs.intersection(pairwise(title.casefold()))) < len(pairs):
                chosen = chosen.copy()
                chosen[index] = True
                break
    return chosen


def _levels(outline: Outline) -> Integers:
    """The tag of each block's heading, or zero."""
    return outline.elements["tag"][outline.elements["heading"][outline.blocks["holder"]]]  # type: ignore[no-any-return]


def _heading(outline: Outline, block: int) -> str:
    return one_line(resolve_marks(outline.text_of(block)).rstrip(PERMALINK))


def with_title(title: str, parts: list[str]) -> list[str]:
    """The parts after a `# title` line, which replaces a first paragraph or an opening heading that says the same."""
    if not title:
        return parts
    if parts[0].startswith(title + "\n"):
        return [f"# {title}", parts[0].removeprefix(title + "\n"), *parts[1:]]
    folded = title.casefold()
    body = next((index for index, part in enumerate(parts) if part.endswith(SENTENCE_ENDS)), len(parts))
    others = [
        part
        for index, part in enumerate(parts)
        if index > body or (index and part[0] != "#") or part.lstrip("#").strip().casefold() != folded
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
