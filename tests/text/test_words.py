"""The tokenizer against its definition, and the Arrow layouts that it is given."""

import numpy as np
import plain_text
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_text import KIND_CODES, mixed_texts

from data_platform.text.characters import KINDS
from data_platform.text.counts import count
from data_platform.text.sketch import sketch, sorted_shingles
from data_platform.text.utf8 import buffers
from data_platform.text.words import count_words_by_kind, hash_words, tokenize, word_buffer


def tokens(text):
    data, offsets = buffers(pa.array([text]))
    found = word_buffer(offsets)
    return found[: tokenize(data[: offsets[1]], found, np.empty(KINDS, np.int64))]


def spelt(text):
    return [text.encode()[word["start"] : word["end"]].decode() for word in tokens(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't stop, it’s 'fine'", "Don't stop it’s fine"),
        ("3.14 and 1,000. e.g. v2.x", "3.14 and 1,000 e g v2 x"),
        ("３．１４和2020，2021", "３．１４ 和 2020 2021"),
        ("用GPT4写代码，用ＧＰＴ寫程式", "用 GPT4 写 代 码 用 ＧＰＴ 寫 程 式"),
        ("𠮷野家のカレー", "𠮷 野 家 の カ レ ー"),
        ("น้ำดี", "น้ ำ ดี"),
        ("हिन्दी 한국어", "हिन्दी 한국어"),
        ("cafe\u0301 \u0301 soft\u00adly", "cafe\u0301 soft\u00adly"),
        ("good😀bad ❤\ufe0f 👨\u200d👩", "good bad"),
        ("well-known snake_case zero\u200bwidth", "well known snake case zero width"),
        (" \n…!", ""),
    ],
)
def test_words_of(text, expected):
    assert spelt(text) == expected.split()


@given(mixed_texts | st.text(st.characters(max_codepoint=0xFFFF, exclude_categories=["Cs"])))
def test_words_are_those_of_the_definition(text):
    expected = plain_text.find_words(text)
    assert spelt(text) == [text[word.start : word.end] for word in expected]
    assert [KIND_CODES[kind] for kind in tokens(text)["kind"]] == [word.kind for word in expected]
    assert count_words_by_kind(pa.array([text]))[0].tolist() == [
        sum(word.kind == code for word in expected) for code in KIND_CODES
    ]


@given(mixed_texts)
def test_hashes_are_equal_exactly_when_the_folded_words_are(text):
    text += " " + plain_text.fold(text)
    hashes, words = hash_words(pa.array([text]))[0].tolist(), plain_text.words(text)
    assert len(set(zip(hashes, words, strict=True))) == len(set(hashes)) == len(set(words))


def test_a_limit_keeps_the_first_words_of_each_text():
    hashes, bounds = hash_words(pa.array(["a b c", "", "d", "你好吗"]), limit=2)
    assert bounds.tolist() == [0, 2, 2, 3, 5]
    assert hashes.tolist() == hash_words(pa.array(["a b d 你好"]))[0].tolist()


def measures(texts):
    arrays = *hash_words(texts), count_words_by_kind(texts), count(texts), *sketch(texts), *sorted_shingles(texts)
    return [array.tobytes() for array in arrays]


@given(st.lists(st.none() | mixed_texts, max_size=5), st.integers(0, 5), st.sampled_from(["string", "large_string"]))
def test_slices_chunks_and_nulls_measure_as_a_plain_array_does(texts, cut, string_type):
    expected = measures(pa.array([text or "" for text in texts], pa.large_string()))
    sliced = pa.array(["before", *texts, "after"], string_type).slice(1, len(texts))
    assert measures(sliced) == expected
    assert measures(pa.chunked_array([sliced])) == expected
    assert measures(pa.chunked_array([sliced[:cut], sliced[cut:]])) == expected


@given(st.lists(mixed_texts, min_size=2, max_size=5))
def test_a_row_does_not_depend_on_its_neighbours(texts):
    for measure in (count, lambda rows: sketch(rows)[0], lambda rows: sketch(rows)[1]):
        assert measure(pa.array(texts)).tobytes() == b"".join(measure(pa.array([text])).tobytes() for text in texts)


@pytest.mark.parametrize("empty", [pa.array([], pa.string()), pa.chunked_array([], pa.string()), pa.array(["a"])[1:]])
def test_an_empty_batch_gives_no_rows(empty):
    assert [part.tolist() for part in (*hash_words(empty), *sorted_shingles(empty))] == [[], [0], [], [0]]
    assert [len(part) for part in (count(empty), count_words_by_kind(empty), *sketch(empty))] == [0, 0, 0, 0]
