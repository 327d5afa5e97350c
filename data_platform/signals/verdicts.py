"""Evaluates rules on stored signals. No text is read."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_platform.signals.rules import ANY_LANGUAGE, KEPT, Bound, Rule
from data_platform.text.arrays import Flags


def flags(condition: pa.ChunkedArray) -> Flags:
    """Null is false."""
    known = condition.fill_null(False) if condition.null_count else condition
    return np.asarray(known.to_numpy(zero_copy_only=False), np.bool_)


def _outside(values: pa.ChunkedArray, bound: Bound) -> Flags:
    if bound == Bound():
        return np.zeros(len(values), np.bool_)
    if bound.one_of is not None:
        return flags(pc.and_(values.is_valid(), pc.invert(pc.is_in(values, pa.array(bound.one_of)))))
    numbers = values.to_numpy()  # a null becomes NaN, which fails no comparison
    low, high = (-np.inf if bound.min is None else bound.min), (np.inf if bound.max is None else bound.max)
    return np.asarray((numbers < low) | (numbers > high))


def _failures(rule: Rule, signals: pa.Table, spoken: Callable[[str], Flags]) -> Flags:
    values = signals[rule.signal]
    failed = _outside(values, rule.bound_for(ANY_LANGUAGE))
    for language, bound in rule.bounds.items():
        if language != ANY_LANGUAGE:
            failed = np.where(spoken(language), _outside(values, bound), failed)
    return failed


def _spoken(signals: pa.Table) -> Callable[[str], Flags]:
    return cache(lambda language: flags(pc.equal(signals["language"], language)))


def failures(rule: Rule, signals: pa.Table) -> Flags:
    """Which records break the rule. `signals` needs the rule's signal and `language`."""
    return _failures(rule, signals, _spoken(signals))


def judge(reasons: pa.ChunkedArray, rules: Iterable[Rule], signals: pa.Table) -> pa.Table:
    """The verdicts: a record keeps its earlier reason, or else gets the name of the first rule that it breaks."""
    names: list[str | None] = [None]
    first_broken, spoken = np.zeros(len(signals), np.int32), _spoken(signals)
    for rule in rules:
        first_broken[_failures(rule, signals, spoken) & (first_broken == 0)] = len(names)
        names.append(rule.name)
    return pa.table({"reason": pc.coalesce(reasons, pa.array(names, pa.string()).take(first_broken))})


def drop(reasons: pa.ChunkedArray, dropped: Flags, reason: str) -> pa.ChunkedArray:
    return pc.if_else(dropped, reason, reasons)


def kept(verdicts: pa.Table) -> Flags:
    return np.asarray(verdicts["reason"].is_null().to_numpy(), np.bool_)


def tally(verdicts: pa.Table) -> Counter[str]:
    """The number of records for each reason, and for `KEPT`."""
    reasons, counts = (column.to_pylist() for column in verdicts["reason"].value_counts().flatten())
    return Counter({reason or KEPT: count for reason, count in zip(reasons, counts, strict=True)})
