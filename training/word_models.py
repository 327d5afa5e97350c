"""Fits the linear models of `word_scores` by logistic regression."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from data_platform.clean.learned.measures import OPENING_WORDS, WORD_SLOTS, slot_of
from data_platform.clean.learned.word_scores import page_slots
from data_platform.text.arrays import Floats
from training.examples import Example

# A word that few sites use would be a rule for those sites.
LEAST_SITES = 5
BLOCK_PENALTY, PAGE_PENALTY = 1.0, 0.1
ITERATIONS = 40

_slot = cache(slot_of)


class Problem(NamedTuple):
    """One page's part in a regression."""

    design: sparse.csr_array
    labels: Floats
    weights: Floats


class WordModels:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        # In the order of the rows of the weights.
        self._models = [
            ([Problem(markup_words(each), each.labels, each.weights) for each in examples], BLOCK_PENALTY),
            ([Problem(text_words(each), each.labels, each.weights) for each in examples], BLOCK_PENALTY),
            ([_is_of_kind(each, "article") for each in examples], PAGE_PENALTY),
            ([_is_of_kind(each, "forum") for each in examples], PAGE_PENALTY),
        ]
        self._fitted: dict[frozenset[int], Floats] = {}

    def without(self, folds: frozenset[int]) -> Floats:
        """The weights that the pages outside these folds give."""
        if folds not in self._fitted:
            self._fitted[folds] = np.stack([self._fit(problems, penalty, folds) for problems, penalty in self._models])
        return self._fitted[folds]

    def _fit(self, problems: list[Problem], penalty: float, folds: frozenset[int]) -> Floats:
        pages = [pair for pair in zip(self._examples, problems, strict=True) if pair[0].fold not in folds]
        slots_of_site: defaultdict[str, set[int]] = defaultdict(set)
        for example, problem in pages:
            slots_of_site[example.gold.site].update(np.unique(problem.design.indices).tolist())
        sites = Counter(slot for slots in slots_of_site.values() for slot in slots)
        common = sorted(slot for slot, count in sites.items() if count >= LEAST_SITES)
        designs, labels, weights = zip(*(problem for _, problem in pages), strict=True)
        whole = Problem(
            sparse.vstack(designs, format="csr")[:, common], np.concatenate(labels), np.concatenate(weights)
        )
        fitted = np.zeros(WORD_SLOTS, np.float32)
        fitted[common] = _regress(whole, penalty).round(3)
        return fitted


def _is_of_kind(example: Example, kind: str) -> Problem:
    slots = page_slots(example.page.outline.elements, example.page.outline.words).tolist()
    label, weight = example.gold.kind == kind, example.gold.kind is not None
    design = _matrix([{slot: len(slots) ** -0.5 for slot in slots}])
    return Problem(design, np.array([label], np.float32), np.array([weight], np.float32))


def markup_words(example: Example) -> sparse.csr_array:
    """For each sampled block, the weight of every word of the elements around it, below the body."""
    outline = example.page.outline
    elements = outline.elements[["tag", "parent", "first_word", "end_word"]].tolist()
    paths: dict[int, defaultdict[int, float]] = {0: defaultdict(float), 1: defaultdict(float)}

    def path(index: int) -> defaultdict[int, float]:
        if index not in paths:
            tag, parent, first, end = elements[index]
            paths[index] = path(parent).copy()
            for word in (tag, *outline.words[first:end].tolist()):
                paths[index][_slot(word)] += (end - first + 1) ** -0.5
        return paths[index]

    return _matrix([path(holder) for holder in outline.blocks["holder"][example.sample].tolist()])


def text_words(example: Example) -> sparse.csr_array:
    rows = []
    for block in example.sample:
        slots = example.page.opening_words[block, : min(int(example.page.word_counts[block]), OPENING_WORDS)].tolist()
        rows.append({slot: count / len(slots) ** 0.5 for slot, count in Counter(slots).items()})
    return _matrix(rows)


def _matrix(rows: Sequence[Mapping[int, float]]) -> sparse.csr_array:
    values = np.array([value for row in rows for value in row.values()], np.float32)
    slots = np.array([slot for row in rows for slot in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_array((values, slots, starts), shape=(len(rows), WORD_SLOTS))


def _regress(problem: Problem, penalty: float) -> Floats:
    """Labels are shares, not classes. The intercept is fitted and dropped: trees do not need it."""
    design, labels, weights = problem

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slopes = parameters[1:]
        scores = design @ slopes.astype(np.float32) + parameters[0]
        errors = (weights * (special.expit(scores) - labels)).astype(np.float32)
        total = weights @ (np.logaddexp(0, scores) - labels * scores) + penalty * slopes @ slopes / 2
        return total, np.concatenate([[errors.sum()], errors @ design + penalty * slopes])

    start = np.zeros(design.shape[1] + 1)
    fitted: Floats = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x
    return fitted[1:]
