"""Measures how much of a text repeats itself, in runs of two to ten words."""

import numpy as np

from data_platform.text.arrays import Integers, SmallIntegers, Table
from data_platform.text.hashing import SEED, extend, first_occurrences
from data_platform.text.kernel import kernel

LONGEST_GRAM = 10


@kernel
def _characters_before(words: Table, count: int) -> SmallIntegers:
    before = np.zeros(count + 1, np.int32)
    for index in range(count):
        before[index + 1] = before[index] + words[index]["length"]
    return before


@kernel
def count_repeated_grams(words: Table, count: int, top: Integers, repeated: Integers) -> None:
    """Sets, for each n from 2 to 10, in characters of words:

    `top[n]`: the length of the most frequent n-gram (the longest, in a tie) times its count; 0 if none repeats.
    `repeated[n]`: how much of the text lies inside an n-gram that occurred earlier.

    An n-gram can repeat only where its first n - 1 words do, so each round looks at fewer places than the last.
    """
    before = _characters_before(words, count)
    places = max(count - 1, 0)
    starts, keys = np.arange(places, dtype=np.int32), np.empty(places, np.uint64)
    for place in range(places):
        keys[place] = extend(extend(SEED, words[place]["hash"]), words[place + 1]["hash"])
    for n in range(2, LONGEST_GRAM + 1):
        first = first_occurrences(keys, places)
        occurrences = np.ones(places, np.int32)
        covered = covered_to = top_count = top_length = 0
        for place in range(places):
            if first[place] != place:
                start, gram = starts[place], first[place]
                occurrences[gram] += 1
                length = before[start + n] - before[start]
                if occurrences[gram] > top_count or (occurrences[gram] == top_count and length > top_length):
                    top_count, top_length = occurrences[gram], length
                covered += before[start + n] - before[max(start, covered_to)]
                covered_to = start + n
        top[n], repeated[n] = top_count * top_length, covered
        remaining = 0
        for place in range(places):
            if occurrences[first[place]] > 1 and starts[place] + n < count:
                keys[remaining] = extend(keys[place], words[starts[place] + n]["hash"])
                starts[remaining] = starts[place]
                remaining += 1
        places = remaining
