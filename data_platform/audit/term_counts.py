"""Counts terms in a batch of texts.

A term is a word of three letters or more, or a run of two to four Han characters that neither starts nor ends with a
function word. Chinese needs no dictionary that way, and the rarest technical terms are in none.
"""

import numpy as np

from data_platform.text.arrays import Bytes, Hashes, Integers, Table
from data_platform.text.characters import HAN, KINDS, LETTER
from data_platform.text.hashing import SEED, extend, first_occurrences
from data_platform.text.kernel import kernel
from data_platform.text.words import tokenize, word_buffer

LONGEST_RUN = 4
_OCCURRENCE = np.dtype([("start", np.int64), ("end", np.int64), ("row", np.int32), ("words", np.int32)])
# `start` and `end` are the byte offsets of the first occurrence. The two counts have a column for each side.
TERM = np.dtype(
    [("start", np.int64), ("end", np.int64), ("words", np.int32), ("last_row", np.int32)]
    + [(count, np.int32, 2) for count in ("occurrences", "records")]
)


@kernel
def _occurrences(data: Bytes, offsets: Integers, stop_slots: Hashes) -> tuple[Hashes, Table]:
    words, census = word_buffer(offsets), np.empty(KINDS, np.int64)
    room = offsets[-1] - offsets[0]  # a Han character is three bytes, and starts three runs at most
    keys, found, total = np.empty(room, np.uint64), np.empty(room, _OCCURRENCE), 0
    mask = np.uint64(len(stop_slots) - 1)
    for row in range(len(offsets) - 1):
        count = tokenize(data[offsets[row] : offsets[row + 1]], words, census)
        for first in range(count):
            key, kind = SEED, words[first]["kind"]
            for last in range(first, min(first + (LONGEST_RUN if kind == HAN else 1), count)):
                word = words[last]
                is_stop = stop_slots[word["hash"] & mask] == word["hash"]
                if is_stop if last == first else word["kind"] != HAN or word["start"] != words[last - 1]["end"]:
                    break
                key = extend(key, word["hash"])
                if (kind == LETTER and word["length"] >= 3) or (last > first and not is_stop):
                    keys[total], place = key, found[total]
                    place["start"], place["end"] = offsets[row] + words[first]["start"], offsets[row] + word["end"]
                    place["row"], place["words"] = row, last - first + 1
                    total += 1
    return keys[:total], found[:total]


@kernel
def count_terms(data: Bytes, offsets: Integers, stop_slots: Hashes, second_side: int) -> Table:
    """One `TERM` for each that occurs more than once. The rows from `second_side` on are counted apart."""
    keys, found = _occurrences(data, offsets, stop_slots)
    first = first_occurrences(keys, len(keys))
    numbers, count = np.full(len(keys), -1, np.int32), 0
    for index in range(len(keys)):
        if first[index] != index and numbers[first[index]] < 0:
            numbers[first[index]] = count
            count += 1
    terms = np.zeros(count, TERM)
    for index in range(len(keys)):
        if numbers[first[index]] >= 0:
            term, place = terms[numbers[first[index]]], found[index]
            if first[index] == index:
                term["start"], term["end"], term["words"] = place["start"], place["end"], place["words"]
            side = int(place["row"] >= second_side)
            term["occurrences"][side] += 1
            term["records"][side] += first[index] == index or term["last_row"] != place["row"]
            term["last_row"] = place["row"]
    return terms


@kernel
def phrase_keys(words: Hashes, bounds: Integers) -> Hashes:
    keys = np.full(len(bounds) - 1, SEED)
    for row in range(len(keys)):
        for index in range(bounds[row], bounds[row + 1]):
            keys[row] = extend(keys[row], words[index])
    return keys


@kernel
def count_phrases(words: Hashes, bounds: Integers, phrases: Hashes, first_words: Hashes, longest: int) -> Integers:
    """How often each phrase occurs. `phrases` holds their keys, and `first_words` their first words, both ascending."""
    counts = np.zeros(len(phrases), np.int64)
    for row in range(len(bounds) - 1):
        for first in range(bounds[row], bounds[row + 1]):
            if first_words[min(np.searchsorted(first_words, words[first]), len(first_words) - 1)] != words[first]:
                continue
            key = SEED
            for last in range(first, min(first + longest, bounds[row + 1])):
                key = extend(key, words[last])
                at = np.searchsorted(phrases, key)
                if at < len(phrases) and phrases[at] == key:
                    counts[at] += 1
    return counts
