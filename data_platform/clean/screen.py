"""Finds, in one compiled pass, the few rows and lines that repair has to look at."""

from functools import cache

import numpy as np
import pyarrow as pa

from data_platform.clean.misread_chinese import MIN_LATIN_RUN, PUNCTUATION_HALVES, WIDE_LEADS, gbk_bytes
from data_platform.text.arrays import Bytes, Flags, Integers
from data_platform.text.kernel import inline, kernel
from data_platform.text.utf8 import buffers, decode

# What a line is suspected of.
UTF8_AS_SINGLE_BYTE, UTF8_AS_GBK, GBK_AS_LATIN, DEBRIS = 1, 2, 4, 8
ANYTHING = 15

CONTROLS = "".join(chr(point) for point in (*range(0x20), *range(0x7F, 0xA0), 0xFEFF) if chr(point) not in "\t\n")

# A character's traits: what it is suspected of by itself, whether it is a control, and the roles that its GBK bytes
# would have in UTF-8, at two bits a byte.
_CONTROL = 16
_ROLES_SHIFT = 8
_CONTINUES, _LEADS = 0b01, 0b10
_TWO_CHARACTERS = 0b10_01_01_10_01_01
_EURO = 0x20AC

# The encodings that ftfy undoes. Each has two lanes (bits): one in which a space may stand for the byte 0xA0, as it
# may after these leading bytes, and one in which it may not.
_ENCODINGS = ("latin-1", "cp1252", "cp1250", "cp1254", "cp1257", "iso-8859-2", "cp437", "cp1251", "cp1253", "macroman")
_LEADS_BEFORE_SPACE = b"\xc2\xc3\xc5\xce\xd0\xd9\xe0\xe1\xe2\xe3\xf0"
_LANES = 2 * len(_ENCODINGS)
_ALL_LANES = (1 << _LANES) - 1
_LAST = 0xFFFF


def screen(texts: pa.LargeStringArray) -> tuple[Flags, list[tuple[int, int, int, int]]]:
    """Which rows hold a control; and each suspect line's row, start and end in the row's UTF-8, and suspicions."""
    data, offsets = buffers(texts)
    return _scan(data, offsets, _traits(), _lanes(), MIN_LATIN_RUN)


@kernel
def _scan(
    data: Bytes, offsets: Integers, traits: Integers, lanes: Integers, min_latin_run: int
) -> tuple[Flags, list[tuple[int, int, int, int]]]:
    has_control = np.zeros(len(offsets) - 1, np.bool_)
    lines = []
    for row in range(len(offsets) - 1):
        start = offsets[row]
        while start < offsets[row + 1]:
            end, found = _scan_line(data, start, offsets[row + 1], traits, lanes, min_latin_run)
            if found & _CONTROL:
                has_control[row] = True
            if found & ANYTHING:
                lines.append((row, start - offsets[row], end - offsets[row], found & ANYTHING))
            start = end + 1
    return has_control, lines


@inline
def _scan_line(
    data: Bytes, index: int, end: int, traits: Integers, lanes: Integers, min_latin_run: int
) -> tuple[int, int]:
    """Where the line ends, and its characters' traits together with what their order gives away.

    That is: the start of a UTF-8 character in a single-byte encoding, two UTF-8 characters of three bytes in GBK, or
    a run of characters from Latin-1's upper half.
    """
    found = lacking_one = lacking_two = completed = roles = latin_run = 0
    while index < end:
        point, following = decode(data, index, end)
        trait, lane = traits[min(point, _LAST)], lanes[min(point, _LAST)]
        found |= trait
        if point == 0x0A or point == 0x0D:
            break
        index = following

        completed |= lacking_one & lane
        lacking_one = (lacking_two & lane | lane >> _LANES) & _ALL_LANES
        lacking_two = lane >> 2 * _LANES

        roles = (roles << (2 if point == _EURO else 4) | trait >> _ROLES_SHIFT) & 0x3FFF
        if roles & 0xFFF == _TWO_CHARACTERS or roles >> 2 == _TWO_CHARACTERS:
            found |= UTF8_AS_GBK

        latin_run = latin_run + 1 if 0xA1 <= point <= 0xFE else 0
        if latin_run >= min_latin_run:
            found |= GBK_AS_LATIN
    return index, found | (UTF8_AS_SINGLE_BYTE if completed else 0)


@cache
def _traits() -> Integers:
    traits = np.zeros(_LAST + 1, np.int64)
    role_of = [_CONTINUES if 0x80 <= byte < 0xC0 else _LEADS if byte in WIDE_LEADS else 0 for byte in range(256)]
    for point in range(0x80, _LAST):
        roles = 0
        for byte in gbk_bytes(chr(point)):
            roles = roles << 2 | role_of[byte]
        traits[point] = roles << _ROLES_SHIFT
    for characters, trait in (
        (CONTROLS, _CONTROL),
        (bytes(range(0x80, 0xA0)).decode("latin-1"), UTF8_AS_SINGLE_BYTE),
        (PUNCTUATION_HALVES, UTF8_AS_GBK),
        ("\ufffd锟½烫屯", DEBRIS),
    ):
        traits[[ord(character) for character in characters]] |= trait
    return traits


@cache
def _lanes() -> Integers:
    """For each character, the lanes in which its byte continues a UTF-8 character, leads two bytes, and leads more."""
    lanes = np.zeros(_LAST + 1, np.int64)
    for number, encoding in enumerate(_ENCODINGS):
        strict, spaced = 1 << 2 * number, 2 << 2 * number
        lanes[ord(" ")] |= 0 if encoding == "macroman" else spaced
        for byte in range(0x80, 0xF5):
            point = ord(bytes([byte]).decode(encoding, "ignore") or chr(byte))
            # Cyrillic and Greek capitals are words by themselves, which ftfy never holds against a line.
            is_word = byte < 0xE0 and encoding in ("cp1251", "cp1253")
            may_be_spaced = byte < 0xC0 or (byte in _LEADS_BEFORE_SPACE and not is_word)
            group = 0 if byte < 0xC0 else 1 if byte < 0xE0 else 2
            lanes[point] |= (strict | (spaced if may_be_spaced else 0)) << group * _LANES
    lanes[[ord("?"), 0x1A, 0xFFFD]] |= _ALL_LANES  # what a lost byte becomes
    return lanes
