"""Rules and verdicts against a record-by-record reading of their definitions."""

from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_platform.signals.rules import ANY_LANGUAGE, KEPT, Bound, Rule
from data_platform.signals.verdicts import drop, failures, judge, kept, tally

SCHEMA = pa.schema({"earlier": pa.string(), "language": pa.string(), "words": pa.int32(), "quality": pa.float64()})
NUMBERS = st.sampled_from([None, 0, 0.1, 0.3, 1, 2])
RECORDS = st.fixed_dictionaries(
    {
        "earlier": st.sampled_from([None, None, "unreadable"]),
        "language": st.sampled_from([None, "en", "zh", "de"]),
        "words": st.none() | st.integers(0, 3),
        "quality": NUMBERS,
    }
)


def rules_on(signals, bounds):
    by_language = st.dictionaries(st.sampled_from([ANY_LANGUAGE, "en", "zh"]), bounds)
    return st.builds(Rule, st.sampled_from("abc"), st.sampled_from(signals), by_language)


LANGUAGE_RULES = [
    Rule("language", "language", {ANY_LANGUAGE: Bound(one_of=codes)}) for codes in [("en",), ("en", "zh")]
]
RULES = rules_on(["words", "quality"], st.builds(Bound, NUMBERS, NUMBERS)) | st.sampled_from(LANGUAGE_RULES)


def breaks(record, rule):
    value, bound = record[rule.signal], rule.bounds.get(record["language"], rule.bounds.get(ANY_LANGUAGE))
    if value is None or bound is None:
        return False
    if bound.one_of is not None:
        return value not in bound.one_of
    return (bound.min is not None and value < bound.min) or (bound.max is not None and value > bound.max)


@given(st.lists(RECORDS, max_size=8), st.lists(RULES, max_size=4), st.integers(0, 8))
def test_a_record_keeps_its_reason_or_gets_the_first_rule_that_it_breaks(records, rules, cut):
    table = pa.concat_tables(pa.Table.from_pylist(part, SCHEMA) for part in (records[:cut], records[cut:]))
    expected = [
        record["earlier"] or next((rule.name for rule in rules if breaks(record, rule)), None) for record in records
    ]
    verdicts = judge(table["earlier"], rules, table)
    assert verdicts["reason"].to_pylist() == expected
    assert kept(verdicts).tolist() == [reason is None for reason in expected]
    assert tally(verdicts) == Counter(reason or KEPT for reason in expected)


def test_bounds_are_inclusive_and_spare_a_null():
    signals = pa.table({"language": ["en"] * 5, "quality": [0.1999, 0.2, 0.3, 0.3001, None]})
    rule = Rule("band", "quality", {ANY_LANGUAGE: Bound(0.2, 0.3)})
    assert failures(rule, signals).tolist() == [True, False, False, True, False]


def test_dropping_changes_only_the_flagged_records():
    reasons = pa.chunked_array([[None, "empty", None]])
    assert drop(reasons, pa.array([True, False, False]), "copy").to_pylist() == ["copy", "empty", None]


@pytest.mark.parametrize(
    ("bounds", "wording"),
    [
        ({ANY_LANGUAGE: Bound(1, 2.5)}, "at least 1 and at most 2.5"),
        ({"zh": Bound(max=3), ANY_LANGUAGE: Bound(min=5), "en": Bound()}, "at least 5, at most 3 in zh"),
        ({ANY_LANGUAGE: Bound(one_of=("en", "zh"))}, "one of en, zh"),
    ],
)
def test_a_rule_reads_as_a_sentence(bounds, wording):
    assert str(Rule("name", "words", bounds)) == f"`words` must be {wording}"
