"""Undoes and locates the two mix-ups of GBK: UTF-8 read as GBK, and GBK read as Latin-1."""

import re
from dataclasses import dataclass
from functools import cache

# What the first two bytes of the commonest punctuation read as: of ’“”—…, of ，：？ and of 。、《》.
PUNCTUATION_HALVES = "鈥锛銆"
# The first of the three UTF-8 bytes of punctuation, kana, Han characters and full-width forms.
WIDE_LEADS = bytes([*range(0xE2, 0xEA), 0xEF])
# Four Han characters. Shorter runs of accented letters and signs occur in good text.
MIN_LATIN_RUN = 8

# To keep positions, a line is spelt with two places for each character: its GBK bytes, or one byte and a pad.
_PAD = "\u0100"
_NEXT = f"(?:[\x81-\xbf]|\x80{_PAD}?)"
_LEAD = f"[{WIDE_LEADS.decode('latin-1')}]"
_WIDE = f"{_LEAD}{_NEXT}{{2}}"
_EMOJI = f"\xf0\x9f{_NEXT}{{2}}"
_TWO_WIDE = re.compile(_WIDE * 2)
# An odd byte swallows an ASCII letter that follows it; before anything else it is lost.
_STRETCH = re.compile(
    f"(?P<whole>(?:{_WIDE}|{_EMOJI})(?:{_WIDE}|{_EMOJI}|\xc2\xb7|[@-~](?!{_PAD}))*+)"
    f"(?P<cut>{_LEAD}{_NEXT}?(?:.{_PAD}|$))?",
    re.DOTALL,
)
_CUT_PUNCTUATION = re.compile(f"[{PUNCTUATION_HALVES}][?\ufffd]")
_LATIN_RUN = re.compile(f"[\xa1-\xfe]{{{MIN_LATIN_RUN},}}")
_LATIN_STRETCH = re.compile("[\x00-\xff]+")


def gbk_bytes(character: str) -> bytes:
    """The one or two bytes that a GBK decoder reads as this character; none if there are none."""
    if character == "€":  # Windows' and the web's reading of 0x80
        return b"\x80"
    encoded = character.encode("gb18030", "ignore")
    return encoded if len(encoded) <= 2 else b""


@dataclass(frozen=True)
class _Stretch:
    """Characters whose GBK bytes are UTF-8. `evidence` counts the everyday characters that those spell."""

    start: int
    end: int
    text: str
    evidence: int
    is_whole: bool


def undo_utf8_as_gbk(line: str) -> str:
    """Repairs a line, or long stretches in it. A line that lost bytes is left as it is, to be counted."""
    stretches = _stretches(line)
    if any(_is_telling(line, stretch) for stretch in stretches):
        try:
            return _spelling(line).replace(_PAD, "").encode("latin-1").decode()
        except UnicodeError:
            pass
    stretches = [stretch for stretch in stretches if stretch.evidence >= 2]
    if _CUT_PUNCTUATION.search(line) or not all(stretch.is_whole for stretch in stretches):
        return line
    parts, position = [], 0
    for stretch in stretches:
        # Good Chinese spells two everyday characters by chance once in millions, and four practically never.
        if stretch.evidence >= 4:
            parts += [line[position : stretch.start], stretch.text]
            position = stretch.end
    return "".join(parts) + line[position:]


def utf8_as_gbk_spans(line: str) -> list[tuple[int, int]]:
    stretches = _stretches(line)
    spans = [match.span() for match in _CUT_PUNCTUATION.finditer(line)]
    if spans or any(stretch.evidence >= 3 for stretch in stretches):
        spans += [(stretch.start, stretch.end) for stretch in stretches if stretch.evidence >= 2]
    return spans


def undo_gbk_as_latin(line: str) -> str:
    return _LATIN_STRETCH.sub(lambda match: _latin_as_gbk(match[0]), line)


def double_byte_as_latin_spans(line: str) -> list[tuple[int, int]]:
    """Runs that mix letters and signs as no language, ornament or table of characters does."""
    return [
        match.span()
        for match in _LATIN_RUN.finditer(line)
        if min(run := match[0]) < "À"
        and len({character for character in run if character >= "À" and character.isalpha()}) >= 3
        and list(run) != sorted(run)
    ]


def _latin_as_gbk(text: str) -> str:
    runs = [text[start:end].encode("latin-1") for start, end in double_byte_as_latin_spans(text)]
    # UTF-8 has no second byte above 0xBF, and Korean in EUC-KR no first byte above 0xC8.
    if not any(max(run[1::2]) > 0xBF and max(run[::2]) > 0xC8 for run in runs):
        return text
    try:
        decoded = text.encode("latin-1").decode("gbk")
    except UnicodeError:
        return text
    everyday = [character in _simplified() for character in decoded if not character.isascii()]
    return decoded if sum(everyday) >= 0.9 * len(everyday) else text


def _stretches(line: str) -> list[_Stretch]:
    spelling = _spelling(line)
    if not (_TWO_WIDE.search(spelling) or "鈥" in line):
        return []
    stretches = []
    for match in _STRETCH.finditer(spelling):
        text = match["whole"].replace(_PAD, "").encode("latin-1").decode(errors="replace")
        start, end = match.span()
        evidence = sum(character in _everyday() for character in text) + bool(match["cut"])
        is_whole = not (match["cut"] or start % 2 or end % 2 or "\ufffd" in text)
        stretches.append(_Stretch(start // 2, (end + 1) // 2, text, evidence, is_whole))
    return stretches


def _is_telling(line: str, stretch: _Stretch) -> bool:
    """Whether a stretch settles a line that is UTF-8 throughout. Many good words are that too: 学习, 联通."""
    misread = line[stretch.start : stretch.end]
    if stretch.evidence == 2:
        # Three characters could be a name or a phrase, unless one of them is out of use.
        return not _in_use().issuperset(misread)
    return stretch.evidence > 2 or (stretch.evidence == 1 and misread[0] == "鈥")


def _spelling(line: str) -> str:
    return line.translate(_SPELLINGS)


class _Spellings(dict[int, str]):
    def __missing__(self, point: int) -> str:
        self[point] = (gbk_bytes(chr(point)).decode("latin-1") or "\uffff").ljust(2, _PAD)
        return self[point]


_SPELLINGS = _Spellings()


def _rows(encoding: str, first: int, last: int) -> frozenset[str]:
    pairs = (bytes([row, cell]) for row in range(first, last + 1) for cell in range(0x40, 0xFF))
    return frozenset(text for pair in pairs if len(text := pair.decode(encoding, "replace")) == 1) - {"\ufffd"}


@cache
def _simplified() -> frozenset[str]:
    """GB 2312's punctuation and its 3,755 first-level characters."""
    return _rows("gb2312", 0xA1, 0xA3) | _rows("gb2312", 0xB0, 0xD7) | frozenset("·–—")


@cache
def _in_use() -> frozenset[str]:
    """The everyday characters, GB 2312's second level and the first level of Japanese kanji."""
    return _everyday() | _rows("gb2312", 0xD8, 0xF7) | _rows("euc-jp", 0xB0, 0xCF)


@cache
def _everyday() -> frozenset[str]:
    """The simplified ones, Big5's frequent characters, and kana."""
    return _simplified() | _rows("big5", 0xA4, 0xC5) | _rows("gb2312", 0xA4, 0xA5)
