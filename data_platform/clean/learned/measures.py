"""Counts the characters and words of each block, and looks its words up in the page's title and summary."""

import numpy as np

from data_platform.clean.markup.attributes import Row
from data_platform.clean.markup.scanning import widen
from data_platform.text.arrays import Bytes, Integers, Table
from data_platform.text.characters import DIGIT, MARK, PUNCTUATION, SYMBOL, UNSPACED, classify
from data_platform.text.kernel import inline, kernel
from data_platform.text.utf8 import decode

MEASURES = np.dtype(
    [
        (name, np.float64)
        for name in "words characters digits capitals commas stops signs unspaced ending in_title in_summary".split()
    ]
    + [("digest", np.int64)]
)
# A block's first words say enough about its kind, and the rest would only cost time.
OPENING_WORDS = 20
WORD_SLOTS = 1 << 18
_KNOWN_SLOTS = 1 << 12
_IN_NEITHER, _IN_TITLE, _IN_SUMMARY = range(3)
_COMMAS, _STOPS = tuple(map(ord, ",;、،")), tuple(map(ord, ".!?。।؟"))
_COLON, _ELLIPSIS, _STOP = map(ord, ":….")


@kernel
def slot_of(word: int) -> int:
    return (word * 0x2545F4914F6CDD1D >> 32) & (WORD_SLOTS - 1)


@kernel
def measure_blocks(text: Bytes, blocks: Table, title: Bytes, summary: Bytes, measures: Table, words: Integers) -> None:
    """Fills `measures` and, with slots of opening words, `words`. Their last rows get the title's."""
    known = np.zeros(_KNOWN_SLOTS, np.int64)
    first, last = widen(0), len(blocks)
    _measure(title, first, len(title), measures[last], words[last], known, widen(_IN_TITLE))
    _measure(summary, first, len(summary), measures[0], words[0], known, widen(_IN_SUMMARY))
    for index in range(last):
        block = blocks[index]
        _measure(text, block["start"], block["end"], measures[index], words[index], known, widen(_IN_NEITHER))


@kernel
def _measure(text: Bytes, index: int, end: int, row: Row, words: Integers, known: Integers, note: int) -> None:
    """A word is a run of letters and digits, or a character of an unspaced script with the one before it."""
    count = characters = digits = capitals = commas = stops = signs = unspaced = in_title = in_summary = 0
    word = previous = digest = last = 0
    while index < end:
        point, following = decode(text, index, end)
        kind, folded = classify(point)
        ends_word = word != 0 and MARK < kind <= UNSPACED
        index, characters = index if ends_word else following, characters + (not ends_word)
        if ends_word:
            previous = 0  # the character is read again, as a word of its own
        elif kind <= MARK:
            word = word * 131 + (0x30 if kind == DIGIT else folded)
            digits += kind == DIGIT
            capitals += folded != point
            digest, last = digest * 131 + folded, 0
            if index < end:
                continue
        elif kind <= UNSPACED:
            word, previous, digest, last = previous * 131 + folded, folded, digest * 131 + folded, 0
            unspaced += 1
        elif kind in (PUNCTUATION, SYMBOL):
            commas += folded in _COMMAS
            stops += folded in _STOPS
            signs += 1
            previous, last = 0, _ending(folded, last)
        if word:
            slot = slot_of(word)
            if count < OPENING_WORDS:
                words[count] = slot
            known[slot % _KNOWN_SLOTS] |= note
            in_title += known[slot % _KNOWN_SLOTS] & _IN_TITLE
            in_summary += known[slot % _KNOWN_SLOTS] >> 1
            count, word = count + 1, 0
    row["words"], row["characters"], row["digits"], row["capitals"] = count, characters, digits, capitals
    row["commas"], row["stops"], row["signs"], row["unspaced"] = commas, stops, signs, unspaced
    row["ending"], row["in_title"], row["in_summary"], row["digest"] = last, in_title, in_summary, digest


@inline
def _ending(sign: int, before: int) -> int:
    """How text ends with this sign: 1 with an ellipsis, 2 with another sign, 3 with a colon, 4 as a sentence."""
    if sign == _ELLIPSIS or (sign == _STOP and before in (1, 4)):
        return 1
    return 4 if sign in _STOPS else 3 if sign == _COLON else before or 2
