"""Labels a page's blocks from its gold text or passages, and weighs them by what they can cost."""

from collections import defaultdict

import numpy as np

from data_platform.text.arrays import Floats
from training.gold_pages import GoldPage, holds, tokens

_GRAM = 3
_MOST_PLACES = 12  # of one gram in the gold; a commoner one starts no match
_PARAGRAPH = 25


def label_blocks(page: GoldPage, texts: list[str]) -> tuple[Floats, Floats]:
    """The share of each block that is main text, and a weight: about the share of the page's F1 that rests on it."""
    words = [tokens(text) for text in texts]
    sizes = np.array([len(each) for each in words], np.float32)
    if page.text is None:
        return _from_passages(page, texts, sizes)
    gold = tokens(page.text)
    labels = (_matched(words, gold) / np.maximum(sizes, 1)).astype(np.float32)
    found = float(labels @ sizes)
    if found < 0.3 * len(gold) or not gold:
        # The gold is of text that scripts drew, so the blocks say nothing about it.
        return labels, np.zeros_like(labels)
    # Short blocks count for a little more than their words: a lost heading or a stray label spoils a text.
    return labels, np.minimum((sizes + 2) / (found + 50), 0.3)


def _matched(words: list[list[str]], gold: list[str]) -> Floats:
    """How many words of each block match gold words, each of which is matched once, longest stretches first."""
    stream = [word for block in words for word in block]
    taken, spent = np.zeros(len(stream), np.bool_), np.zeros(len(gold), np.bool_)
    for length, start, gold_start in sorted(_stretches(stream, gold), key=lambda stretch: -stretch[0]):
        free = ~(taken[start : start + length] | spent[gold_start : gold_start + length])
        if free.sum() >= _GRAM:
            taken[start : start + length] |= free
            spent[gold_start : gold_start + length] |= free
    ends = np.cumsum([len(block) for block in words])
    counts = np.array([taken[end - len(block) : end].sum() for block, end in zip(words, ends, strict=True)], np.float32)
    # A block too short for a gram matches what is left of the gold, if it lies among matched blocks.
    left = " " + " ".join("|" if is_spent else word for word, is_spent in zip(gold, spent, strict=True)) + " "
    for index, block in enumerate(words):
        phrase = f" {' '.join(block)} "
        if (
            0 < len(block) < _GRAM
            and not counts[index]
            and counts[max(index - 3, 0) : index + 4].any()
            and phrase in left
        ):
            counts[index], left = len(block), left.replace(phrase, " | ", 1)
    return counts


def _stretches(stream: list[str], gold: list[str]) -> list[tuple[int, int, int]]:
    """The length and the two starts of each run of words that both have and that cannot be made longer."""
    places = defaultdict(list)
    for place in range(len(gold) - _GRAM + 1):
        places[tuple(gold[place : place + _GRAM])].append(place)
    stretches = []
    for start in range(len(stream) - _GRAM + 1):
        for place in places.get(tuple(stream[start : start + _GRAM]), [])[:_MOST_PLACES]:
            if not (start and place and stream[start - 1] == gold[place - 1]):
                length, most = _GRAM, min(len(stream) - start, len(gold) - place)
                while length < most and stream[start + length] == gold[place + length]:
                    length += 1
                stretches.append((length, start, place))
    return stretches


def _from_passages(page: GoldPage, texts: list[str], sizes: Floats) -> tuple[Floats, Floats]:
    """Labels the blocks with a passage, and more weakly the paragraphs between wanted ones. The rest weigh nothing."""
    labels, weights = np.zeros(len(texts), np.float32), np.zeros(len(texts), np.float32)
    for label, passages in enumerate((page.unwanted, page.wanted)):
        for passage in passages:
            holders = [index for index, text in enumerate(texts) if holds(text, passage)]
            if label and holders:
                holders = [max(holders, key=lambda index: sizes[index])]
            labels[holders], weights[holders] = label, 0.15 / max(len(holders), 1)
    wanted = np.flatnonzero(labels)
    if len(wanted) > 1:
        between = [index for index in range(wanted[0], wanted[-1]) if sizes[index] >= _PARAGRAPH and not weights[index]]
        labels[between], weights[between] = 1, 0.15 / max(len(between), 5)
    return labels, weights
