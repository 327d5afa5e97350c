"""Counts, in one compiled pass over a batch of texts, everything that the heuristic signals are ratios of."""

import numpy as np
import pyarrow as pa

from data_platform.text.arrays import Bytes, Hashes, Integers, Table
from data_platform.text.characters import DIGIT, KINDS, LETTER
from data_platform.text.kernel import kernel
from data_platform.text.lines import count_lines, count_marks
from data_platform.text.repeats import LONGEST_GRAM, count_repeated_grams
from data_platform.text.utf8 import buffers
from data_platform.text.vocabulary import Vocabulary, vocabulary
from data_platform.text.words import tokenize, word_buffer

_TOTALS = """
    words number_words spaced_words spaced_word_characters stop_words lorem_ipsum
    sentences ellipses hashes braces
    lines bullet_lines ellipsis_lines punctuated_lines short_lines fragment_lines notice_lines
    repeated_lines repeated_line_characters paragraphs repeated_paragraphs repeated_paragraph_characters
"""
COUNTS = np.dtype(
    [
        *((name, np.int64) for name in _TOTALS.split()),
        ("census", np.int64, KINDS),  # characters of each kind
        ("top_gram_characters", np.int64, LONGEST_GRAM + 1),  # indexed by n
        ("repeated_gram_characters", np.int64, LONGEST_GRAM + 1),
    ]
)


@kernel
def _count_words(words: Table, count: int, stop_slots: Hashes, placeholder: Hashes, counts: np.void) -> None:
    mask = np.uint64(len(stop_slots) - 1)
    numbers = spaced = spaced_characters = stops = placeholders = 0
    for index in range(count):
        word = words[index]
        numbers += word["kind"] == DIGIT
        spaced += word["kind"] == LETTER
        spaced_characters += word["length"] * (word["kind"] == LETTER)
        stops += stop_slots[word["hash"] & mask] == word["hash"]
        if word["hash"] == placeholder[1] and index > 0:
            placeholders += words[index - 1]["hash"] == placeholder[0]
    counts["words"], counts["number_words"], counts["stop_words"] = count, numbers, stops
    counts["spaced_words"], counts["spaced_word_characters"] = spaced, spaced_characters
    counts["lorem_ipsum"] = placeholders


@kernel
def _count_rows(data: Bytes, offsets: Integers, known: Vocabulary, table: Table) -> None:
    words = word_buffer(offsets)
    for row in range(len(offsets) - 1):
        text, counts = data[offsets[row] : offsets[row + 1]], table[row]
        count = tokenize(text, words, counts["census"])
        _count_words(words, count, known.stop_slots, known.placeholder, counts)
        count_marks(text, counts)
        count_lines(text, words, count, known.notice_slots, counts)
        count_repeated_grams(words, count, counts["top_gram_characters"], counts["repeated_gram_characters"])


def count(texts: pa.Array) -> Table:
    """One `COUNTS` row for each text."""
    table = np.zeros(len(texts), COUNTS)
    _count_rows(*buffers(texts), vocabulary(), table)
    return table
