"""Turns one HTML page into training text, or into the reason why it gives none."""

from dataclasses import dataclass, field

from data_platform.clean.limits import RefusedPageError
from data_platform.clean.main_text import main_text
from data_platform.clean.parsing import parse
from data_platform.clean.titles import find_title, with_title


@dataclass(frozen=True)
class Page:
    """With a `fault`, `text` is empty and `detail` gives the cause, quoting no content."""

    text: str = ""
    meta: dict[str, str] = field(default_factory=dict)
    fault: str | None = None
    detail: str | None = None


def extract(html: str) -> Page:
    """The title and main text of a page or fragment. No content makes it raise."""
    try:
        tree = parse(html)
        title = find_title(tree)
        blocks = main_text(tree)
    except RefusedPageError as refusal:
        return Page(fault=refusal.fault, detail=refusal.detail)
    except MemoryError:
        # A fact about the machine, which must not be stored as a verdict on the page.
        raise
    except Exception as error:
        # The message may quote the page.
        return Page(fault="extraction_failed", detail=f"the extractor raised {type(error).__name__}")
    meta = {"title": title} if title else {}
    if not blocks:
        return Page(meta=meta, fault="no_text", detail="the page has no main text")
    return Page("\n\n".join(with_title(title, blocks)), meta)
