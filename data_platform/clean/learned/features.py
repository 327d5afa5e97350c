"""Describes each block by what the page shows: its text, its neighbours, its ancestors and the page as a whole."""

from dataclasses import dataclass

import numpy as np

from data_platform.clean.learned.measures import MEASURES, OPENING_WORDS, measure_blocks
from data_platform.clean.learned.totals import (
    KIND_SLOTS,
    KINDS,
    TOTALS,
    container_of,
    is_teaser,
    prose_of,
    sum_elements,
)
from data_platform.clean.markup import tags
from data_platform.clean.markup.attributes import Row
from data_platform.clean.markup.elements import REGION_COUNT
from data_platform.clean.markup.outline import Outline
from data_platform.clean.markup.scanning import as_bytes
from data_platform.clean.metadata import Declared
from data_platform.text.arrays import Floats, Integers, Table
from data_platform.text.kernel import inline, kernel

ANCESTORS = 3
# A block's row has these columns first; `word_scores` and `context` fill the others.
PAGE_COLUMNS = 17 + REGION_COUNT + 23 + 4 * 3 + ANCESTORS * 10
WORD_COLUMNS = 14
CONTEXT_COLUMNS = 34
COLUMNS = PAGE_COLUMNS + WORD_COLUMNS + CONTEXT_COLUMNS
_DIGEST_SLOTS = 1 << 12
_FAR = 30


@dataclass(frozen=True)
class Described:
    outline: Outline
    totals: Table
    word_counts: Floats
    opening_words: Integers
    rows: Floats


def describe(outline: Outline, declared: Declared) -> Described:
    elements, blocks = outline.elements, outline.blocks
    measures, words = np.empty(len(blocks) + 1, MEASURES), np.empty((len(blocks) + 1, OPENING_WORDS), np.int64)
    title, summary = as_bytes(declared.headline or declared.title), as_bytes(declared.summary)
    measure_blocks(np.frombuffer(outline.text, np.uint8), blocks, title, summary, measures, words)
    totals, kinds = np.zeros(len(elements), TOTALS), np.zeros(KIND_SLOTS, KINDS)
    sum_elements(elements, blocks, totals, kinds)
    rows = np.empty((len(blocks), COLUMNS), np.float32)
    _fill(elements, blocks, measures, totals, kinds, bool(declared.published), rows)
    return Described(outline, totals, measures["words"][:-1].astype(np.float32), words, rows)


@inline
def put(row: Floats, column: int, values: tuple[float, ...]) -> int:
    """Writes the values from `column` on, and returns the column after them."""
    for place in range(len(values)):
        row[column + place] = values[place]
    return column + len(values)


@kernel
def _fill(
    elements: Table, blocks: Table, measures: Table, totals: Table, kinds: Table, is_dated: bool, rows: Floats
) -> None:
    page, count = totals[0], len(blocks)
    prose = page["prose"] + 1
    title = _title_block(elements, blocks, measures)
    core = totals[_core(totals)]
    copies, earlier_copies = np.zeros(_DIGEST_SLOTS, np.int32), np.zeros(_DIGEST_SLOTS, np.int32)
    prose_before = np.zeros(count + 1, np.float64)
    for index in range(count):
        copies[measures[index]["digest"] % _DIGEST_SLOTS] += 1
        prose_before[index + 1] = prose_before[index] + prose_of(blocks[index]["size"], blocks[index]["link_size"])
    last_teaser, last_image, passed = -count - _FAR, -_FAR, 0
    for index in range(count):
        row, block = rows[index], blocks[index]
        holder, digest = block["holder"], measures[index]["digest"] % _DIGEST_SLOTS
        if is_teaser(block, elements[holder]):
            last_teaser = index
        while passed < holder:
            passed += 1
            last_image = passed if elements[passed]["tag"] == tags.IMG else last_image
        column = _put_text(row, block, measures[index], measures[count]["words"])
        for region in range(REGION_COUNT):
            row[column + region] = elements[holder]["within"] >> region & 1
        kind, with_title = kinds[totals[holder]["kind"]], totals[_holding(title, holder, totals)]
        standing = (
            float(elements[holder]["tag"]),
            float(elements[elements[holder]["heading"]]["tag"]),
            float(copies[digest]),
            float(earlier_copies[digest]),
            index / count,
            prose_before[index] / prose,
            float(index - title),
            (prose_before[index] - prose_before[title]) / prose,
            with_title["prose"] / prose,
            float(min(index - core["first"], 0) + max(index - core["last"], 0)),
            totals[holder]["best_prose"] / (core["own_prose"] + 1),
            kind["blocks"],
            kind["size"] / kind["blocks"],
            kind["link_size"] / kind["size"],
            (kind["size"] - kind["link_size"]) / (page["size"] - page["link_size"] + 1),
            prose,
            core["prose"] / prose,
            page["link_size"] / page["size"],
            float(min(index - last_teaser, _FAR)),
            float(min(holder - last_image, _FAR)),
            measures[index]["characters"] / (measures[index]["words"] + 1),
            totals[_holding(core["first"], holder, totals)]["prose"] / prose,
            1.0 if is_dated else 0.0,
        )
        column = put(row, column + REGION_COUNT, standing)
        earlier_copies[digest] += 1
        for step in (-2, -1, 1, 2):
            near = blocks[min(max(index + step, 0), count - 1)]
            nearby = (float(near["size"]), near["link_size"] / near["size"], float(elements[near["holder"]]["tag"]))
            column = put(row, column, nearby)
        ancestor = container_of(holder, totals)
        for _ in range(ANCESTORS):
            total = totals[ancestor]
            column = _put_ancestor(row, column, index, elements[ancestor], total, kinds[total["kind"]], prose)
            ancestor = total["above"]


@kernel
def _put_text(row: Floats, block: Row, measure: Row, title_words: float) -> int:
    size, words, characters = float(block["size"]), measure["words"] + 0.5, measure["characters"]
    values = (
        size,
        words,
        block["link_size"] / size,
        block["bold_size"] / size,
        float(block["links"]),
        float(block["lines"]),
        measure["digits"] / characters,
        measure["capitals"] / characters,
        measure["signs"] / characters,
        measure["unspaced"] / characters,
        measure["commas"],
        measure["stops"],
        measure["ending"],
        measure["in_title"] / words,
        measure["in_title"] / max(words, title_words),
        measure["in_summary"] / (words + 3),
        size - block["link_size"],
    )
    return put(row, 0, values)


@kernel
def _put_ancestor(row: Floats, column: int, block: int, element: Row, total: Row, kind: Row, prose: float) -> int:
    values = (
        float(element["tag"]),
        total["prose"] / prose,
        total["link_size"] / total["size"],
        total["blocks"],
        total["size"] / total["blocks"],
        total["images"] / total["blocks"],
        total["inputs"] / total["blocks"],
        total["teasers"] / total["blocks"],
        (block - total["first"]) / max(total["blocks"] - 1, 1),
        kind["elements"],
    )
    return put(row, column, values)


@kernel
def _title_block(elements: Table, blocks: Table, measures: Table) -> int:
    """The block most like the page's title, a heading for choice."""
    best, best_likeness = 0, 0.0
    for index in range(len(blocks)):
        measure, heading = measures[index], elements[elements[blocks[index]["holder"]]["heading"]]["tag"]
        likeness = measure["in_title"] / max(measure["words"], measures[len(blocks)]["words"], 1.0)
        likeness += 0.4 if heading == tags.H1 else 0.15 if heading else 0.0
        if likeness > best_likeness:
            best, best_likeness = index, likeness
    return best


@kernel
def _core(totals: Table) -> int:
    """The element credited with the most prose."""
    best = 0
    for index in range(len(totals)):
        if totals[index]["own_prose"] > totals[best]["own_prose"]:
            best = index
    return best


@inline
def _holding(block: int, element: int, totals: Table) -> int:
    """The nearest element, from this one up, that holds the block."""
    while element and not totals[element]["first"] <= block <= totals[element]["last"]:
        element = totals[element]["above"]
    return element
