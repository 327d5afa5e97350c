"""Reads the public web pages with gold text, and scores an extractor's output against it."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from warcio import ArchiveIterator

from data_platform.sources.decoding import fill
from data_platform.sources.records import Record

SETS = ("mixed_full", "mixed_lean", "articles", "chinese", "world", "snippets")
_TOKEN = re.compile(r"[一-鿿]|[^\W一-鿿]+")


@dataclass(frozen=True)
class GoldPage:
    """Has either the whole main `text`, or passages that are `wanted` and `unwanted` in it."""

    set_name: str
    url: str
    html: str
    kind: str | None  # article, forum, product, ...
    text: str | None
    wanted: list[str]
    unwanted: list[str]

    @property
    def site(self) -> str:
        """The host without its subdomains, which tend to share a template."""
        labels = (urlsplit(self.url).hostname or self.url).split(".")
        has_long_suffix = len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3
        return ".".join(labels[-3 if has_long_suffix else -2 :])


def read_set(folder: Path, name: str) -> Iterator[GoldPage]:
    with gzip.open(folder / f"{name}.gold.jsonl.gz") as lines:
        gold = {row["url"]: row for row in map(json.loads, lines)}
    with (folder / f"{name}.warc.gz").open("rb") as file:
        for capture in ArchiveIterator(file):
            if capture.rec_type == "response":
                row = gold[capture.rec_headers["WARC-Target-URI"]]
                html = fill(Record(0), name, capture.content_stream().read(), is_html=True).html or ""
                yield GoldPage(
                    name,
                    row["url"],
                    html,
                    row.get("type"),
                    row.get("text"),
                    row.get("with", []),
                    row.get("without", []),
                )


def tokens(text: str) -> list[str]:
    """Lower-case runs of word characters, and single Han characters."""
    return _TOKEN.findall(text.lower())


def score(pages: Sequence[GoldPage], texts: Sequence[str]) -> float:
    """One set's F1: of the bags of tokens, averaged over pages; or over all passages, where the gold is passages."""
    if pages[0].text is not None:
        return sum(token_f1(text, page.text or "") for page, text in zip(pages, texts, strict=True)) / len(pages)
    found = wrongly_found = 0
    for page, text in zip(pages, texts, strict=True):
        found += sum(holds(text, passage) for passage in page.wanted)
        wrongly_found += sum(holds(text, passage) for passage in page.unwanted)
    return 2 * found / (found + wrongly_found + sum(len(page.wanted) for page in pages))


def token_f1(text: str, gold: str) -> float:
    found, wanted = Counter(tokens(text)), Counter(tokens(gold))
    return 2 * (found & wanted).total() / (found.total() + wanted.total()) if found or wanted else 1.0


def holds(text: str, passage: str) -> bool:
    return " ".join(passage.split()) in " ".join(text.split())
