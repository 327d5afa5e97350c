"""Fits the two linear models of `word_scores` by logistic regression."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy import optimize, sparse, special

from data_platform.clean.learned.measures import OPENING_WORDS, WORD_SLOTS, slot_of
from data_platform.text.arrays import Flags, Floats
from training.examples import Example

# A word that few sites use would be a rule for those sites.
LEAST_SITES = 5
PENALTY = 1.0
ITERATIONS = 40

_slot = cache(slot_of)


class WordModels:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._folds = np.concatenate([np.full(len(example.sample), example.fold) for example in examples])
        self._labels = np.concatenate([example.labels for example in examples])
        self._weights = np.concatenate([example.weights for example in examples])
        self._by_page = [list(map(words_of, examples)) for words_of in (markup_words, text_words)]
        self._fitted: dict[frozenset[int], list[Floats]] = {}

    def without(self, folds: frozenset[int]) -> list[Floats]:
        """The markup weights and text weights that the pages outside these folds give."""
        if folds not in self._fitted:
            rows = ~np.isin(self._folds, list(folds))
            self._fitted[folds] = [self._fit(matrices, folds, rows) for matrices in self._by_page]
        return self._fitted[folds]

    def _fit(self, matrices: list[sparse.csr_array], folds: frozenset[int], rows: Flags) -> Floats:
        pages = [pair for pair in zip(self._examples, matrices, strict=True) if pair[0].fold not in folds]
        slots_of_site: defaultdict[str, set[int]] = defaultdict(set)
        for example, matrix in pages:
            slots_of_site[example.gold.site].update(np.unique(matrix.indices).tolist())
        sites = Counter(slot for slots in slots_of_site.values() for slot in slots)
        common = sorted(slot for slot, count in sites.items() if count >= LEAST_SITES)
        design = sparse.vstack([matrix for _, matrix in pages], format="csr")[:, common]
        weights = np.zeros(WORD_SLOTS, np.float32)
        weights[common] = _regress(design, self._labels[rows], self._weights[rows]).round(3)
        return weights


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


def _regress(design: sparse.csr_array, labels: Floats, weights: Floats) -> Floats:
    """Labels are shares, not classes. The intercept is fitted and dropped: trees do not need it."""

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slopes = parameters[1:]
        scores = design @ slopes.astype(np.float32) + parameters[0]
        errors = (weights * (special.expit(scores) - labels)).astype(np.float32)
        total = weights @ (np.logaddexp(0, scores) - labels * scores) + PENALTY * slopes @ slopes / 2
        return total, np.concatenate([[errors.sum()], errors @ design + PENALTY * slopes])

    start = np.zeros(design.shape[1] + 1)
    fitted: Floats = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x
    return fitted[1:]
