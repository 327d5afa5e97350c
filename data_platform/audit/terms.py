"""Finds the terms that lose most of their occurrences when some records go and others stay."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from data_platform.audit.selection import Selection
from data_platform.store.objects import Store

SAMPLE_WORDS = 600_000  # on each side
GLOSSARY_WORDS = 20_000_000  # a glossary is cheap to count, so it is counted exactly up to here
_FEWEST_RECORDS = 5  # a term in fewer says nothing about the vocabulary: any loss at all would take some of those
_CANDIDATES, _SHOWN = 400, 20


@dataclass(frozen=True)
class Term:
    term: str
    before: int
    after: int


@dataclass(frozen=True)
class TermLoss:
    """The shares are of the terms present that lose most of their occurrences. `terms` lists the worst."""

    exact: bool = True
    share: float = 0
    terms: list[Term] = field(default_factory=list)
    glossary_exact: bool = True
    glossary_share: float = 0
    glossary: list[Term] = field(default_factory=list)


def _merged(terms: list[Term]) -> list[Term]:
    """Joins overlapping runs of Han characters with about one count, and leaves out the parts of a longer term."""
    whole: list[Term] = []
    for term in terms:
        text = term.term
        alike = (
            [] if text.isascii() else [other for other in whole if abs(other.before - term.before) <= term.before / 4]
        )
        for other in alike:
            longer = other.term
            if text not in longer and len(text) > 2:
                longer = longer + text[-1] if longer.endswith(text[:-1]) else longer
                longer = text[0] + longer if longer.startswith(text[1:]) and text not in longer else longer
            if text in longer:
                whole[whole.index(other)] = Term(longer, other.before, other.after)
                break
        else:
            whole.append(term)
    return whole


def _term(text: str, lost: float, left: float) -> Term:
    return Term(text, round(lost + left), round(left))


def _found_terms(sides: list[pa.Array], scales: NDArray[np.float64]) -> tuple[float, list[Term]]:
    from data_platform.audit.term_counts import count_terms
    from data_platform.text.utf8 import buffers
    from data_platform.text.vocabulary import vocabulary

    data, offsets = buffers(pa.concat_arrays(sides))
    terms = count_terms(data, offsets, vocabulary().stop_slots, len(sides[0]))
    # In a sample, a term must be common enough to have shown on the more thinly sampled side.
    terms = terms[terms["records"] @ scales >= _FEWEST_RECORDS * scales.max()]
    lost, left = (terms["occurrences"] * scales).T
    losing = lost > left
    counted = terms["words"] <= 2  # longer runs overlap these, and would count Chinese several times
    worst = np.flatnonzero(losing)
    weight = terms["records"][worst, 0] * (lost[worst] / (lost[worst] + left[worst])) ** 4
    worst = worst[np.lexsort((terms["start"][worst], -terms["words"][worst], -weight))][:_CANDIDATES]
    listed = [_term(data[terms["start"][n] : terms["end"][n]].tobytes().decode(), lost[n], left[n]) for n in worst]
    return float(losing[counted].mean()) if counted.any() else 0.0, _merged(_merged(listed))[:_SHOWN]


def _glossary_terms(
    glossary: Sequence[str], sides: Iterable[Iterable[pa.Array]], tokens: list[float]
) -> tuple[bool, float, list[Term]]:
    from data_platform.audit.term_counts import count_phrases, phrase_keys
    from data_platform.text.words import hash_words

    # Words carry no marks, and `C++` or `.NET` is nothing without its own, so those are looked for letter by letter.
    marked = [term for term in glossary if not (term[0].isalnum() and term[-1].isalnum())]
    plain = [term for term in glossary if term[0].isalnum() and term[-1].isalnum()]
    words, bounds = hash_words(pa.array(plain, pa.string()))
    (keys, entries), lengths = np.unique(phrase_keys(words, bounds), return_index=True), np.diff(bounds)
    first_words, names = np.unique(words[bounds[:-1][lengths > 0]]), [plain[entry] for entry in entries] + marked
    counts, seen = np.zeros((2, len(names))), np.zeros(2)
    for side, batches in enumerate(sides):
        for batch in batches:
            hashed = hash_words(batch)
            seen[side] += len(hashed[0])
            if len(first_words):
                counts[side, : len(keys)] += count_phrases(*hashed, keys, first_words, lengths.max())
            counts[side, len(keys) :] += [
                pc.sum(pc.count_substring(batch, term, ignore_case=True), min_count=0).as_py() for term in marked
            ]
    lost, left = counts * _scales(tokens, seen)[:, None]
    worst = sorted(np.flatnonzero(lost > left), key=lambda n: (-lost[n], names[n]))
    share = len(worst) / max(int(np.sum(lost + left > 0)), 1)
    return seen.tolist() == tokens, share, [_term(names[n], lost[n], left[n]) for n in worst]


def _scales(tokens: list[float], seen: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.maximum(tokens, 1) / np.maximum(seen, 1))


def term_loss(
    store: Store,
    going: Sequence[Selection],
    staying: Sequence[Selection],
    glossary: Sequence[str],
    read_all: bool = False,
) -> TermLoss:
    """Exact while there are few words; otherwise from an even sample of each side. `read_all` is for the glossary."""
    selections = [Selection.union(going), Selection.union(staying)]
    if not len(selections[0]):
        return TermLoss()
    from data_platform.text.words import count_words_by_kind

    samples, tokens = [s.texts(store, SAMPLE_WORDS) for s in selections], [s.tokens for s in selections]
    scales = _scales(tokens, [count_words_by_kind(sample).sum() for sample in samples])
    found = (bool(np.all(scales == 1)), *_found_terms(samples, scales))
    if not glossary:
        return TermLoss(*found)
    whole = read_all or sum(tokens) <= GLOSSARY_WORDS
    sides = [s.all_texts(store) if whole else [sample] for s, sample in zip(selections, samples, strict=True)]
    return TermLoss(*found, *_glossary_terms(glossary, sides, tokens))
