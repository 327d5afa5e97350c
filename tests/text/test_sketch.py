"""Digests, shingles and MinHash sketches against sets, and against datasketch."""

from itertools import combinations

import numpy as np
import plain_text
import pyarrow as pa
import pytest
from datasketch import MinHash
from hypothesis import assume, given
from hypothesis import strategies as st
from plain_text import mixed_texts, repetitive_texts

from data_platform.text.sketch import SKETCH_VALUES, jaccard, sketch, sorted_shingles


def digests(*texts):
    return sketch(pa.array(texts))[0].tolist()


@pytest.mark.parametrize(
    "texts",
    [
        ("Hello, World!", "hello , world !", "  HELLO,\n\nＷＯＲＬＤ！\u3000", "Hel\u00adlo,\tworld!"),
        ("你好，世界", "你 好, 世界\n"),
        ("GPT4 is 3.14", "ＧＰＴ４ ｉｓ ３．１４"),
        ('it\'s "so"', "It’s “so”"),
        ("ΟΔΟΣ", "οδος"),
        ("", " \n"),
    ],
)
def test_case_width_and_spacing_leave_the_digest_alone(texts):
    assert len(set(digests(*texts))) == 1


def test_anything_else_changes_the_digest():
    texts = [
        "",
        "!",
        "?",
        "😀",
        "😡",
        "a b",
        "b a",
        "ab",
        "a b.",
        "a. b",
        "a+b",
        "a-b",
        "á b",
        "学",
        "學",
        "3.14",
        "314",
    ]
    assert len(set(digests(*texts))) == len(texts)


def normal_form(text):
    """The words, and between them each visible character."""
    pieces, position = [], 0
    for word in [*plain_text.find_words(text), plain_text.Word("", "", len(text), len(text))]:
        gap = text[position : word.start]
        pieces += [*(plain_text.fold(mark) for mark in gap if plain_text.kinds(mark) not in "isn"), word.text]
        position = word.end
    return pieces


@given(mixed_texts, st.data())
def test_digests_are_equal_exactly_when_the_normal_forms_are(text, data):
    cut = data.draw(st.integers(0, len(text)))
    texts = [text, text.upper(), text[:cut] + " " + text[cut:], text[:cut] + text[cut + 1 :], " ".join(text.split())]
    for (one, one_digest), (other, other_digest) in combinations(zip(texts, digests(*texts), strict=True), 2):
        assert (one_digest == other_digest) == (normal_form(one) == normal_form(other))


@given(*[st.lists(st.integers(0, 12) | st.integers(2**64 - 3, 2**64 - 1))] * 2)
def test_jaccard_is_that_of_the_sets(left, right):
    assume(left or right)
    expected = len(set(left) & set(right)) / len(set(left) | set(right))
    assert jaccard(np.array(sorted(left), np.uint64), np.array(sorted(right), np.uint64)) == expected


def similarity(left, right):
    hashes, bounds = sorted_shingles(pa.array([left, right]))
    return jaccard(hashes[: bounds[1]], hashes[bounds[1] :])


@given(*[mixed_texts | repetitive_texts] * 3)
def test_shingles_are_the_runs_of_five_words(shared, head, tail):
    texts = f"{head} {shared} a b c d e", f"a b c d e {shared} {tail}"
    left, right = (set(plain_text.grams(plain_text.words(text), 5)) for text in texts)
    assert similarity(*texts) == len(left & right) / len(left | right)


def test_a_text_of_under_five_words_resembles_only_its_copies():
    others = "退款 成功", "退款成功！", "退款失败", "退款成功了"
    assert [similarity("退款成功", other) for other in others] == [1, 0, 0, 0]


@pytest.mark.parametrize(("shingles", "shared"), [(9, 8), (90, 80), (90, 60), (90, 0), (600, 200)])
def test_agreement_estimates_jaccard_as_well_as_datasketch_does(shingles, shared):
    trials, truth = 300, shared / (2 * shingles - shared)
    pairs = [
        [[f"t{trial}w{start + place}" for place in range(shingles + 4)] for start in (0, shingles - shared)]
        for trial in range(trials)
    ]
    sketches = sketch(pa.array([" ".join(words) for pair in pairs for words in pair]))[1]
    ours = ((sketches[0::2] == sketches[1::2]).mean(axis=1) - 1 / 256) / (1 - 1 / 256)
    sets = ([word.encode() for word in words[:shingles]] for pair in pairs for words in pair)
    hashed = MinHash.bulk(sets, num_perm=SKETCH_VALUES)
    theirs = [left.jaccard(right) for left, right in zip(hashed[0::2], hashed[1::2], strict=True)]
    assert abs(ours.mean() - truth) < 4 * ours.std() / np.sqrt(trials)
    assert ours.std() == pytest.approx(np.std(theirs), rel=0.2, abs=0.007)  # one byte agrees by chance now and then
