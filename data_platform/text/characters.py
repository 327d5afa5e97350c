"""Sorts every character into one of a few kinds, and folds its case and width."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from data_platform.text.kernel import inline

# Kinds up to MARK continue a spaced word. HAN, KANA and UNSPACED are each a word by themselves.
LETTER, DIGIT, MARK, HAN, KANA, UNSPACED, INVISIBLE, SPACE, NEWLINE, PUNCTUATION, SYMBOL, UNPRINTABLE = range(12)
KINDS = 12

_TABLE_SIZE = 0x20000
_END_OF_HAN_PLANES = 0x40000
_TAG_PLANE = 0xE

_BY_CATEGORY = {"L": LETTER, "N": DIGIT, "M": MARK, "Z": SPACE, "P": PUNCTUATION, "S": SYMBOL}
_SCRIPTS = {
    HAN: [(0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF)],
    KANA: [(0x3041, 0x30FF), (0x31F0, 0x31FF), (0xFF66, 0xFF9F)],
    UNSPACED: [(0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF)],  # Thai, Lao, Burmese, Khmer
}


def _kind_of_category(category: str) -> int:
    return INVISIBLE if category == "Cf" else _BY_CATEGORY.get(category[0], UNPRINTABLE)


def _build_table() -> NDArray[np.uint32]:
    """Each entry holds the folded code point above the kind, which takes the low byte."""
    characters = list(map(chr, range(_TABLE_SIZE)))
    categories = list(map(unicodedata.category, characters))
    kind_of = {category: _kind_of_category(category) for category in set(categories)}
    kinds = np.array([kind_of[category] for category in categories], np.uint32)
    for script, ranges in _SCRIPTS.items():
        for first, last in ranges:
            block = kinds[first : last + 1]
            block[block == LETTER] = script
    kinds[ord("〇")] = HAN
    kinds[[ord("\t"), ord("\r"), 0x200B]] = SPACE
    kinds[ord("\n")] = NEWLINE
    kinds[0xFFFD] = UNPRINTABLE
    emoji = kinds[0x1F000:0x1FB00]  # newer emoji are unassigned in an older Python's Unicode tables
    emoji[emoji == UNPRINTABLE] = SYMBOL

    folded = np.arange(_TABLE_SIZE, dtype=np.uint32)
    for point, category in enumerate(categories):
        if category == "Lu":
            folded[point] = ord(characters[point].lower()[0])
    folded[ord("ς")] = ord("σ")  # both are the lower case of Σ
    folded[0xFF01:0xFF5F] = folded[0x21:0x7F]
    folded[[ord("‘"), ord("’")]] = ord("'")
    folded[[ord("“"), ord("”")]] = ord('"')
    return (folded << 8 | kinds).astype(np.uint32)


_TABLE = _build_table()


@inline
def classify(point: int) -> tuple[int, int]:
    """A code point's kind, and its lower-case, half-width, straight-quoted form."""
    if point < _TABLE_SIZE:
        entry = np.int64(_TABLE[np.uint64(point)])
    elif point < _END_OF_HAN_PLANES:
        entry = np.int64(point << 8 | HAN)
    else:
        entry = np.int64(point << 8 | (INVISIBLE if point >> 16 == _TAG_PLANE else UNPRINTABLE))
    return entry & 0xFF, entry >> 8  # type: ignore[return-value]
