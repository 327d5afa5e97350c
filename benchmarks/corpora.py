"""The benchmarks' inputs: real pages and texts from the public data, and seeded documents remixed from them."""

import gzip
import io
import itertools
import json
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pycld2
from harness import DATA, MB
from warcio import ArchiveIterator, StatusAndHeaders, WARCWriter

ENGLISH = (
    "pages/mixed_*.gold.* pages/articles.gold.* web/c4_en.* web/dolma_cc_en.* web/hplt_raw_eng_* "
    "reference/*_en.* dedup/reuters21578.* dedup/novel_editions_en.*"
)
CHINESE = "pages/chinese.gold.* web/dureader_pages_zh.* web/hplt_raw_zho_* reference/*_zh.* reference/*_zh_*"
_FULL_PAGE_SETS = ("mixed_full", "articles")  # the lean sets have had their scripts and styles emptied
# Some Chinese texts end their sentences with ASCII marks and no space.
_SENTENCE_END = re.compile(r"([.!?]\s+|(?<=[\u4e00-\u9fff])[.!?;]|[。！？；]\s*|\n\s*)")
_COMMON_WORDS = (b" the ", b" of ", b" and ", b" to ")
_LONGEST_SENTENCE_SHARE = 0.5  # a text that is mostly one sentence would be remixed into a copy of another


class Page(NamedTuple):
    url: str
    html: bytes


def public_rows(pattern: str) -> list[list[dict[str, Any]]]:
    """The rows of each file that matches."""
    paths = sorted(DATA.glob(pattern))
    if not paths:
        sys.exit(f"Nothing matches {DATA / pattern}. Set DATA_PLATFORM_TEST_DATA to the folder of public data.")
    contents = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths)
    return [[json.loads(line) for line in content.splitlines()] for content in contents]


def real_texts(patterns: str) -> list[list[str]]:
    """The texts of each file."""
    return [
        [row["text"] for row in rows if row["text"]] for pattern in patterns.split() for rows in public_rows(pattern)
    ]


def english_pages() -> list[Page]:
    """The pages whose gold text CLD2 takes for English."""
    pages = []
    for name in _FULL_PAGE_SETS:
        (gold,) = public_rows(f"pages/{name}.gold.*")
        english = {row["url"] for row in gold if _is_english(row["text"])}
        with (DATA / "pages" / f"{name}.warc.gz").open("rb") as stream:
            for record in ArchiveIterator(stream):
                if (url := record.rec_headers["WARC-Target-URI"]) in english:
                    pages.append(Page(url, record.content_stream().read()))
    return pages


def distinct_pages(count: int) -> Iterator[Page]:
    """Real pages, over and over. Each round puts other words after the commonest ones, so it is no copy of the last."""
    pages, chance = english_pages(), random.Random(0)
    words = sorted({word for word in " ".join(real_texts("web/c4_en.*")[0]).split() if word.isalpha()})
    for number, (url, html) in zip(range(count), itertools.cycle(pages)):
        for common in _COMMON_WORDS:
            html = html.replace(common, common + chance.choice(words).encode() + b" ")
        yield Page(f"{url}#{number}", html)


def _is_english(text: str) -> bool:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return bool(pycld2.detect(printable, isPlainText=True)[2][0][1] == "en")


def remixed(files: list[list[str]], seed: int) -> Iterator[str]:
    """Endless distinct documents with the lengths, lines, punctuation and words of real ones.

    Each is a random real text with every sentence replaced by a random one from the same file whose length has the
    same number of binary digits.
    """
    chance = random.Random(seed)
    templates = []
    for texts in files:
        pools: dict[int, list[str]] = defaultdict(list)
        for text in texts:
            parts = _SENTENCE_END.split(text)
            for sentence in parts[::2]:
                pools[len(sentence).bit_length()].append(sentence)
            if max(map(len, parts)) < _LONGEST_SENTENCE_SHARE * len(text):
                templates.append((parts, pools))
    while True:
        parts, pools = chance.choice(templates)
        parts = parts.copy()
        parts[::2] = [chance.choice(pools[len(sentence).bit_length()]) for sentence in parts[::2]]
        yield "".join(parts)


def near_copy(text: str) -> str:
    """The text with its first fiftieth repeated at its end."""
    return f"{text} {text[: len(text) // 50]}"


def take(texts: Iterable[str], megabytes: float) -> Iterator[str]:
    """The first texts that together reach this size in UTF-8."""
    left = megabytes * MB
    for text in texts:
        if left <= 0:
            return
        left -= len(text.encode())
        yield text


def write_jsonl(path: Path, texts: Iterable[str]) -> float:
    """Returns the megabytes of text."""
    size = 0
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            size += len(text.encode())
            print(json.dumps({"id": str(number), "text": text}, ensure_ascii=False), file=file)
    return size / MB


def write_warc(path: Path, pages: Iterable[Page]) -> float:
    """Gzips each record and names its payload's type, as Common Crawl does. Returns the megabytes of HTML."""
    size = 0
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for url, html in pages:
            size += len(html)
            http = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
            warc = {"WARC-Identified-Payload-Type": "text/html"}
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(html), warc_headers_dict=warc, http_headers=http)
            )
    return size / MB
