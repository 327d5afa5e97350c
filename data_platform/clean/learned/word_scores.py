"""Scores blocks by linear models of words: their ancestors' attributes, their own opening, and the whole page's."""

import numpy as np

from data_platform.clean.learned.features import PAGE_COLUMNS, WORD_COLUMNS, Described, put
from data_platform.clean.learned.measures import OPENING_WORDS, WORD_SLOTS, slot_of
from data_platform.clean.learned.totals import container_of
from data_platform.clean.markup.scanning import widen
from data_platform.text.arrays import Floats, Integers, Table
from data_platform.text.kernel import kernel

# The rows of the weights.
MARKUP, TEXT, IS_ARTICLE, IS_FORUM = range(4)
_MOST_PAGE_WORDS = 2000
# An element's own score, and the sum, least and greatest of the scores from the root down to it.
_OWN, _SUM, _LEAST, _GREATEST = range(4)


def add_word_scores(page: Described, weights: Floats) -> None:
    elements = page.outline.elements
    by_element = _score_elements(elements, page.totals, page.outline.words, weights[MARKUP])
    by_text = _score_texts(page.opening_words, page.word_counts, weights[TEXT])
    _fill(page.outline.blocks, page.totals, by_element, by_text, page.rows)
    slots = page_slots(elements, page.outline.words)
    for column, model in enumerate((IS_ARTICLE, IS_FORUM), PAGE_COLUMNS + WORD_COLUMNS - 2):
        page.rows[:, column] = _score_words(slots, weights[model])


@kernel
def page_slots(elements: Table, words: Integers) -> Integers:
    """The slots of the distinct words in the page's attributes."""
    seen = np.zeros(WORD_SLOTS // 64, np.int64)
    slots, count = np.empty(_MOST_PAGE_WORDS, np.int64), 0
    for index in range(len(elements)):
        for place in range(elements[index]["first_word"], elements[index]["end_word"]):
            slot = slot_of(words[place])
            if not seen[slot >> 6] >> (slot & 63) & 1 and count < _MOST_PAGE_WORDS:
                seen[slot >> 6] |= 1 << (slot & 63)
                slots[count] = slot
                count += 1
    return slots[:count]


@kernel
def _score_words(slots: Integers, weights: Floats) -> float:
    total = 0.0
    for slot in slots:
        total += weights[slot]
    return total / np.sqrt(max(len(slots), 1))  # type: ignore[no-any-return]


@kernel
def _score_elements(elements: Table, totals: Table, words: Integers, weights: Floats) -> Floats:
    """An element's words, its tag among them, are summed and divided by the root of their number."""
    scores = np.zeros((len(elements), 4), np.float32)
    # The body's class describes the page, not a part of it, and is much the same on all pages of a site.
    for index in range(2, len(elements)):
        element = elements[index]
        if totals[index]["blocks"]:
            own = weights[slot_of(widen(element["tag"]))]
            for place in range(element["first_word"], element["end_word"]):
                own += weights[slot_of(words[place])]
            own /= np.sqrt(element["end_word"] - element["first_word"] + 1)
            parent = element["parent"]
            scores[index, _OWN], scores[index, _SUM] = own, scores[parent, _SUM] + own
            scores[index, _LEAST] = min(scores[parent, _LEAST], own)
            scores[index, _GREATEST] = max(scores[parent, _GREATEST], own)
    return scores


@kernel
def _score_texts(words: Integers, counts: Floats, weights: Floats) -> Floats:
    scores = np.zeros(len(counts), np.float32)
    for block in range(len(counts)):
        scores[block] = _score_words(words[block, : min(int(counts[block]), OPENING_WORDS)], weights)
    return scores


@kernel
def _fill(blocks: Table, totals: Table, by_element: Floats, by_text: Floats, rows: Floats) -> None:
    count = len(blocks)
    best, mean = -np.inf, 0.0
    text_before = np.zeros(count + 1, np.float64)
    for index in range(count):
        holder = blocks[index]["holder"]
        best = max(best, by_element[holder, _SUM])
        mean += by_element[holder, _SUM] * (blocks[index]["size"] - blocks[index]["link_size"])
        text_before[index + 1] = text_before[index] + by_text[index]
    mean /= totals[0]["size"] - totals[0]["link_size"] + 1
    for index in range(count):
        holder = blocks[index]["holder"]
        container = container_of(holder, totals)
        inner, path = totals[container], np.float64(by_element[holder, _SUM])
        values = (
            path,
            path - best,
            path - mean,
            path - by_element[container, _SUM],
            path - by_element[inner["above"], _SUM],
            np.float64(by_element[holder, _LEAST]),
            np.float64(by_element[holder, _GREATEST]),
            np.float64(by_text[index]),
            np.float64(by_text[max(index - 1, 0)]),
            np.float64(by_text[min(index + 1, count - 1)]),
            np.float64(by_text[inner["first"]]),
            (text_before[inner["last"] + 1] - text_before[inner["first"]]) / inner["blocks"],
        )
        put(rows[index], PAGE_COLUMNS, values)
