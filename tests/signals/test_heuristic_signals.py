"""One tiny text for each heuristic signal, with its value worked out from the signal's description."""

import pyarrow as pa
import pytest

from data_platform.signals.counted import measure
from data_platform.signals.heuristics import COUNT_SIGNALS, HEURISTICS
from data_platform.store.schemas import SCHEMAS

TWICE = "一二三四五六七八九十，一二三四五六七八九十"  # 21 characters


def batch(texts, controls=0, garbled=0):
    counts = {"controls_removed": controls, "garbled_characters": garbled}
    columns = {name: pa.array([value] * len(texts), pa.int32()) for name, value in counts.items()}
    return pa.table({"text": pa.array(texts, pa.large_string()), **columns})


def signals(text, **repairs):
    return measure(batch([text], **repairs)).to_pylist()[0]


def run_twice(n):
    return f"{TWICE[:n]}，{TWICE[:n]}"


VALUES = {
    "characters": ("a 好\n😀", 5),
    "visible_characters": ("a 好\n😀\u200d\u3000", 3),
    "words": ("Don't 学习 3.14!", 4),
    "lines": ("one\n\n---\n二\n", 2),
    "sentences": ("One. 二。3.14 is pi!", 3),
    "printable_ratio": ("abc\ue000", 3 / 4),
    "garbled_ratio": ("fine", 0),
    "letter_ratio": ("a好 1!", 2 / 4),
    "digit_ratio": ("a 1２3", 3 / 4),
    "punctuation_ratio": ("a， $.b", 2 / 5),
    "han_word_ratio": ("学習 deep 1 の", 2 / 5),
    "mean_word_length": ("a four 12345678 好", 2.5),
    "letter_word_ratio": ("a1 好 b 22", 3 / 4),
    "stop_words": ("The cat 的 這 猫", 3),
    "stop_word_ratio": ("The cat 的 這 猫", 3 / 5),
    "hashes_per_word": ("## Title\n#one two #three", 1 / 4),
    "ellipses_per_word": ("so... 好…… a b c", 2 / 5),
    "lines_per_word": ("a b\n\nc", 2 / 3),
    "curly_braces": ("{a} {b}", 2),
    "lorem_ipsum": ("Lorem Ipsum, ipsum lorem", 1),
    "bullet_line_ratio": ("- a\n  • b\nc - d\ne", 2 / 4),
    "ellipsis_line_ratio": ("a...\n好……\nb... c\nd..", 2 / 4),
    "punctuated_line_ratio": ("a.\n“好。”\nb, c", 2 / 3),
    "short_line_ratio": ("好" * 30 + "\n" + "a" * 31, 1 / 2),
    "fragment_line_ratio": ("a b\na b c\n好", 2 / 3),
    "notice_line_ratio": ("All Rights Reserved\n京ICP备1号\nprivacy\npolicy", 2 / 4),
    "repeated_line_ratio": ("a b\nc\nA b!\na b", 2 / 4),
    "repeated_paragraph_ratio": ("a\nb\n\na\n\na\nb", 1 / 3),
    "repeated_line_character_ratio": ("abc\nd\nabc", 3 / 9),
    "repeated_paragraph_character_ratio": ("a\nb\n\na\n\na\nb", 2 / 11),
    **{f"top_{n}gram_character_ratio": (TWICE, 2 * n / 21) for n in range(2, 5)},
    **{f"repeated_{n}gram_character_ratio": (run_twice(n), n / (2 * n + 1)) for n in range(5, 11)},
}


@pytest.mark.parametrize("name", HEURISTICS)
def test_value_of(name):
    text, value = VALUES[name]
    assert signals(text)[name] == round(value, 4)


@pytest.mark.parametrize("n", range(5, 11))
def test_a_shorter_run_is_not_a_repeat(n):
    assert signals(run_twice(n - 1))[f"repeated_{n}gram_character_ratio"] == 0


def test_what_repair_found_is_counted():
    found = signals("abcdef", controls=2, garbled=3)
    assert (found["printable_ratio"], found["garbled_ratio"]) == (6 / 8, 3 / 6)
    assert signals("", controls=2)["printable_ratio"] == 0


def test_an_empty_text_has_zero_counts_and_null_ratios():
    assert signals("") == {name: 0 if name in COUNT_SIGNALS else None for name in HEURISTICS}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("你好 2024", "mean_word_length"),
        ("! #", "hashes_per_word"),
        (" \n", "letter_ratio"),
        ("- a\n- b\n- c", "bullet_line_ratio"),
        ("a\nb\nc…", "ellipsis_line_ratio"),
    ],
)
def test_a_ratio_is_null_where_undefined(text, name):
    assert signals(text)[name] is None


def test_four_lines_define_every_signal():
    assert None not in signals("a\nb\nc\nd").values()


@pytest.mark.parametrize("gap", ["\n\n", "\n \n\u3000\n", "\n\n---\n\n", "\n```\n"])
def test_blank_lines_and_rules_are_not_repeated_lines(gap):
    found = signals(gap.join(["The first point.", "第二点。", "A third one.", "最后一点。"]))
    assert found["lines"] == 4
    assert {value for name, value in found.items() if name.startswith("repeated_")} == {0}


def test_an_empty_batch_has_the_schema():
    assert measure(batch([])).equals(SCHEMAS["heuristics"].empty_table())
