"""Turns gold pages into described and labelled blocks, in folds that share no site."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_platform.clean.learned.features import Described, describe
from data_platform.clean.markup.marks import resolve_marks
from data_platform.clean.reading import Reading, read_page
from data_platform.text.arrays import Floats, Integers
from training.block_labels import label_blocks
from training.gold_pages import GoldPage

FOLDS = 5
# A page of a small set counts for more, so that news and Chinese are not drowned by the mixed sets.
SET_WEIGHTS = {"mixed_full": 1, "mixed_lean": 1, "articles": 6, "chinese": 4, "world": 3, "snippets": 1}
# Lighter blocks are sampled and weighted up, which spares training most of the menus.
_LEAST_WEIGHT = 0.006


@dataclass(frozen=True)
class Example:
    """`labels` and `weights` are those of the `sample`, the blocks to train on."""

    gold: GoldPage
    reading: Reading
    page: Described
    sample: Integers
    labels: Floats
    weights: Floats

    @property
    def fold(self) -> int:
        return zlib.crc32(self.gold.site.encode()) % FOLDS


def make_examples(pages: Sequence[GoldPage]) -> list[Example]:
    pages_of_site = Counter(page.site for page in pages)
    return [_example(page, SET_WEIGHTS[page.set_name] / pages_of_site[page.site] ** 0.5) for page in pages]


def _example(gold: GoldPage, page_weight: float) -> Example:
    reading = read_page(gold.html)
    outline = reading.outline
    labels, weights = label_blocks(
        gold, [resolve_marks(outline.text_of(block)) for block in range(len(outline.blocks))]
    )
    weights = weights * page_weight
    draws = np.random.default_rng(zlib.crc32(gold.url.encode())).random(len(weights))
    sample = np.flatnonzero(draws * _LEAST_WEIGHT < weights)
    page = describe(outline, reading.declared)
    return Example(gold, reading, page, sample, labels[sample], np.maximum(weights[sample], _LEAST_WEIGHT))
