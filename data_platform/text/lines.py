"""Counts a text's lines, paragraphs and sentences.

Only a line that holds a word counts, so blank lines, code fences and table rules are never "repeated lines". Lines and
paragraphs are the same when their words are.
"""

import numpy as np

from data_platform.text.arrays import Bytes, Hashes, Integers, Table
from data_platform.text.characters import DIGIT, INVISIBLE, SPACE, classify
from data_platform.text.hashing import SEED, extend, first_occurrences
from data_platform.text.kernel import inline, kernel
from data_platform.text.utf8 import decode, starts_character
from data_platform.text.vocabulary import pair_hash

SHORT_LINE_CHARACTERS = 30  # FineWeb's
FRAGMENT_WORDS = 3  # C4's

_BULLETS = tuple(map(ord, "-*•·●○◦▪■◆‣–"))
_FULL_STOPS = tuple(map(ord, "。！？．｡।؟"))
_STOPS = tuple(map(ord, ".!?"))
_CLOSERS = tuple(map(ord, "\"'”’」』)）"))
_NEWLINE, _SPACE, _POINT, _WIDE_POINT, _HASH, _BRACE, _ELLIPSIS = map(ord, "\n .．#{…")


@inline
def _starts_ellipsis(text: Bytes, index: int) -> bool:
    return bool(index + 2 < len(text) and text[index] == text[index + 1] == text[index + 2] == _POINT)


@kernel
def _ends_sentence(text: Bytes, stop: int, index: int) -> bool:
    """Whether the run of Western stops that goes on at `index` ends a sentence, unlike those of `3.14` and `a.com`."""
    while index < len(text) and text[index] == stop:
        index += 1
    return bool(index == len(text) or text[index] <= _SPACE or text[index] >= 0x80 or np.int64(text[index]) in _CLOSERS)


@kernel
def _starts_digit(text: Bytes, index: int) -> bool:
    return index < len(text) and classify(decode(text, index, len(text))[0])[0] == DIGIT


@kernel
def count_marks(text: Bytes, counts: np.void) -> None:
    """Sentence ends, ellipses, `#` and `{`. A run of one mark counts once, and a Markdown heading's `#` not at all."""
    index, end, previous = 0, len(text), _NEWLINE
    while index < end:
        start = index
        point, index = decode(text, index, end)
        if point != previous and (point < 0x40 or point > 0x7A) and point != _SPACE and not 0x4E00 <= point < 0xA000:
            if point == _ELLIPSIS or _starts_ellipsis(text, start):
                counts["ellipses"] += 1
            elif point in _STOPS:
                counts["sentences"] += _ends_sentence(text, point, index)
            elif point in _FULL_STOPS:
                counts["sentences"] += point != _WIDE_POINT or not _starts_digit(text, index)
            elif point == _HASH:
                counts["hashes"] += previous != _NEWLINE
            elif point == _BRACE:
                counts["braces"] += 1
        previous = point


@inline
def _is_blank(point: int) -> bool:
    return point <= _SPACE or classify(point)[0] in (SPACE, INVISIBLE)


@kernel
def _trim(text: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """Where a line starts, where its last character starts and where it ends, without the white space around it."""
    while start < end:
        point, after = decode(text, start, end)
        if after == end or not _is_blank(point):
            break
        start = after
    while True:
        last = end - 1
        while last > start and not starts_character(text[last]):
            last -= 1
        if last == start or not _is_blank(decode(text, last, end)[0]):
            return start, last, end
        end = last


@kernel
def _count_line_shape(text: Bytes, words_start: int, words_end: int, counts: np.void) -> int:
    """Counts how the line around these words begins and ends, and returns its length in characters."""
    start, end = words_start, words_end
    while start > 0 and text[start - 1] != _NEWLINE:
        start -= 1
    while end < len(text) and text[end] != _NEWLINE:
        end += 1
    start, last, end = _trim(text, start, end)
    last_point = decode(text, last, end)[0]
    counts["bullet_lines"] += decode(text, start, end)[0] in _BULLETS
    counts["ellipsis_lines"] += last_point == _ELLIPSIS or (end - start >= 3 and _starts_ellipsis(text, end - 3))
    counts["punctuated_lines"] += last_point in _STOPS or last_point in _FULL_STOPS or last_point in _CLOSERS
    length = 0
    for byte in text[start:end]:
        length += starts_character(byte)
    counts["short_lines"] += length <= SHORT_LINE_CHARACTERS
    return length


@kernel
def _repeats(keys: Hashes, lengths: Integers, count: int) -> tuple[int, int]:
    """How many of the keys occurred before, and their total length."""
    first = first_occurrences(keys, count)
    repeats = characters = 0
    for index in range(count):
        if first[index] != index:
            repeats += 1
            characters += lengths[index]
    return repeats, characters


@kernel
def count_lines(text: Bytes, words: Table, count: int, notice_slots: Hashes, counts: np.void) -> None:
    line_keys, line_lengths = np.empty(count, np.uint64), np.empty(count, np.int64)
    paragraph_keys, paragraph_lengths = np.empty(count, np.uint64), np.empty(count, np.int64)
    mask = np.uint64(len(notice_slots) - 1)
    lines = paragraphs = first = 0
    while first < count:
        key, after, notice = extend(SEED, words[first]["hash"]), first + 1, False
        while after < count and words[after]["breaks"] == 0:
            pair = pair_hash(words[after - 1]["hash"], words[after]["hash"])
            notice |= notice_slots[pair & mask] == pair
            key = extend(key, words[after]["hash"])
            after += 1
        length = _count_line_shape(text, words[first]["start"], words[after - 1]["end"], counts)
        counts["fragment_lines"] += after - first < FRAGMENT_WORDS
        counts["notice_lines"] += notice
        line_keys[lines], line_lengths[lines] = key, length
        if lines == 0 or words[first]["breaks"] > 1:
            paragraph_keys[paragraphs], paragraph_lengths[paragraphs] = SEED, 0
            paragraphs += 1
        paragraph_keys[paragraphs - 1] = extend(paragraph_keys[paragraphs - 1], key)
        paragraph_lengths[paragraphs - 1] += length
        lines, first = lines + 1, after
    counts["lines"], counts["paragraphs"] = lines, paragraphs
    counts["repeated_lines"], counts["repeated_line_characters"] = _repeats(line_keys, line_lengths, lines)
    repeats, characters = _repeats(paragraph_keys, paragraph_lengths, paragraphs)
    counts["repeated_paragraphs"], counts["repeated_paragraph_characters"] = repeats, characters
