"""The tokenizer: the one definition of "word", for counts, rules, shingles and models alike.

A word is a run of letters, digits and combining marks, which may hold an apostrophe before a letter (`don't`) and a
point or comma between digits (`3.14`). In scripts written without spaces (Han, kana, Thai, Lao, Burmese, Khmer) each
letter is a word, so no dictionary is needed and both Chinese scripts are treated alike. Words are compared in lower
case and half width, and without invisible characters such as the soft hyphen.
"""

import numpy as np
import pyarrow as pa

from data_platform.text.arrays import Bytes, Hashes, Integers, Table
from data_platform.text.characters import DIGIT, INVISIBLE, KINDS, LETTER, MARK, NEWLINE, UNSPACED, classify
from data_platform.text.hashing import SEED, extend
from data_platform.text.kernel import inline, kernel
from data_platform.text.utf8 import buffers, decode, longest_row

WORD = np.dtype(
    [
        ("hash", np.uint64),
        ("start", np.int32),  # byte offsets in the text
        ("end", np.int32),
        ("length", np.int32),  # in characters
        ("kind", np.uint8),  # LETTER if it has one, else DIGIT; or the script of a one-letter word
        ("breaks", np.uint8),  # line ends since the previous word, up to 2
    ],
    align=True,
)
_APOSTROPHE, _POINT, _COMMA = map(ord, "'.,")


@kernel
def word_buffer(offsets: Integers) -> Table:
    """Room for the words of any one row. Pages that are never written take no memory."""
    return np.empty(longest_row(offsets) + 1, WORD)


@inline
def _joins(text: Bytes, point: int, folded: int, before: int, after_index: int) -> bool:
    """Whether this punctuation mark, which follows a character of kind `before`, lies inside a word.

    The full-width comma never does: in `2020，2021` it separates two numbers.
    """
    if after_index >= len(text) or not (folded == _APOSTROPHE or folded == _POINT or point == _COMMA):  # noqa: SIM109
        return False
    after = classify(decode(text, after_index, len(text))[0])[0]
    return after == LETTER if folded == _APOSTROPHE else before == DIGIT and after == DIGIT


@kernel
def tokenize(text: Bytes, words: Table, census: Integers) -> int:
    """Fills `words` and returns their number. `census` gets the number of characters of each kind."""
    census[:] = 0
    count = index = breaks = 0
    end = len(text)
    while index < end:
        start = index
        point, index = decode(text, index, end)
        kind, folded = classify(point)
        census[kind] += 1
        if kind > UNSPACED or kind == MARK:
            breaks += kind == NEWLINE
            continue
        word_kind = previous = kind
        state, length = extend(SEED, np.uint64(folded)), 1
        spaced = kind <= DIGIT
        while index < end:
            point, after_index = decode(text, index, end)
            kind, folded = classify(point)
            if kind == MARK or (spaced and (kind <= DIGIT or _joins(text, point, folded, previous, after_index))):
                state = extend(state, np.uint64(folded))
                length += 1
                previous = kind
                if kind == LETTER:
                    word_kind = LETTER
            elif kind != INVISIBLE:
                break
            census[kind] += 1
            index = after_index
        word = words[count]
        word["hash"], word["start"], word["end"], word["length"] = state, start, index, length
        word["kind"], word["breaks"] = word_kind, min(breaks, 2)
        count, breaks = count + 1, 0
    return count


@kernel
def _hash_words(data: Bytes, offsets: Integers, limit: int) -> tuple[Hashes, Integers]:
    words, census = word_buffer(offsets), np.empty(KINDS, np.int64)
    hashes = np.empty(offsets[-1] - offsets[0], np.uint64)
    bounds = np.zeros(len(offsets), np.int64)
    for row in range(len(offsets) - 1):
        count = min(limit, tokenize(data[offsets[row] : offsets[row + 1]], words, census))
        for index in range(count):
            hashes[bounds[row] + index] = words[index]["hash"]
        bounds[row + 1] = bounds[row] + count
    return hashes[: bounds[-1]], bounds


def hash_words(texts: pa.Array, limit: int = 1 << 62) -> tuple[Hashes, Integers]:
    """The hashes of each text's first `limit` words. Those of row `i` are `hashes[bounds[i]:bounds[i + 1]]`."""
    return _hash_words(*buffers(texts), limit)


@kernel
def _count_kinds(data: Bytes, offsets: Integers) -> Integers:
    words, census = word_buffer(offsets), np.empty(KINDS, np.int64)
    counts = np.zeros((len(offsets) - 1, KINDS), np.int64)
    for row in range(len(counts)):
        for index in range(tokenize(data[offsets[row] : offsets[row + 1]], words, census)):
            counts[row, words[index]["kind"]] += 1
    return counts


def count_words_by_kind(texts: pa.Array) -> Integers:
    """A row for each text and a column for each kind of character."""
    return _count_kinds(*buffers(texts))


def hash_vocabulary(words: str) -> Hashes:
    """The hashes of the words in a string, for kernels that look for them."""
    return hash_words(pa.array([words]))[0]
