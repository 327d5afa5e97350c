"""Every count against its plain definition."""

import plain_text
import pyarrow as pa
import pytest
from hypothesis import given, settings
from plain_text import mixed_texts, repetitive_texts

from data_platform.text.counts import COUNTS, count

DEFINITIONS = (plain_text.word_counts, plain_text.mark_counts, plain_text.line_counts, plain_text.gram_counts)


def counted(text):
    row = count(pa.array([text]))[0]
    return {name: row[name].tolist() for name in COUNTS.names}


@settings(max_examples=400)
@given(mixed_texts | repetitive_texts)
def test_every_count_is_that_of_its_definition(text):
    assert counted(text) == {name: value for define in DEFINITIONS for name, value in define(text).items()}


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("One. Two! Three?", 3),
        ("Wow!! Really?? What?!", 3),
        ('He said "Stop." (She did.) Good.', 3),
        ("Version 3.14 of example.com/a?b", 0),
        ("Wait... for it…", 0),
        ("好。。。真的！！是吗？", 3),
        ("圆周率是３．１４．", 1),
    ],
)
def test_sentences(text, sentences):
    assert counted(text)["sentences"] == sentences


@pytest.mark.parametrize("space", [" ", "\t", "\u3000", "\u00a0", "\u200b", "\u200e"])
def test_space_around_a_line_hides_neither_its_bullet_nor_its_end(space):
    counts = counted(f"{space * 20}• 项目……{space * 20}\n{space}完了。{space}")
    assert [counts[f"{shape}_lines"] for shape in ("bullet", "ellipsis", "punctuated", "short")] == [1, 1, 1, 2]


def test_a_long_run_of_blank_lines_is_one_paragraph_break():
    assert [counted("a" + "\n" * breaks + "b")["paragraphs"] for breaks in (1, 2, 256, 257)] == [1, 2, 2, 2]
