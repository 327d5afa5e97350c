"""Numbers the HTML tags that matter, and says how each behaves. The bundled model depends on the numbers."""

import numpy as np

from data_platform.clean.markup.scanning import name_hash
from data_platform.text.arrays import Bytes
from data_platform.text.kernel import kernel

BLOCK, VOID, CUT, RAW, IGNORED, SELF_ENDING, TABLE_PART, PLAIN = (1 << bit for bit in range(8))

_GROUPS = (
    (0, "x span label time button sup form"),  # `x` stands for every unknown tag
    (SELF_ENDING, "a"),
    # A parser reopens unclosed formatting tags in every later block, at most three alike: so they lose attributes.
    (PLAIN, "b code"),
    (VOID | PLAIN, "br img input"),
    (VOID | PLAIN | BLOCK, "hr"),
    (BLOCK, "h1 h2 h3 h4 h5 h6 pre blockquote div section article main center figure figcaption address details"),
    (BLOCK, "summary fieldset dialog noscript header footer nav aside ul ol dl"),
    (BLOCK | SELF_ENDING, "p li dt dd"),
    (BLOCK | TABLE_PART, "table caption thead tbody tfoot"),
    (BLOCK | TABLE_PART | SELF_ENDING, "tr td th"),
    (BLOCK | VOID, "body"),  # the parser has opened it already
    (CUT | RAW, "script style"),
    (CUT, "title textarea iframe noembed noframes svg template select datalist video audio canvas rt rp"),
    (IGNORED, "html head meta link base source track area param col colgroup embed wbr picture option math"),
    (IGNORED, "frame frameset"),
    (0, "sub del"),
)
_ALIASES = {
    "span": "i em u font small big tt nobr",
    "del": "s strike",
    "b": "strong",
    "pre": "xmp listing plaintext",
    "ul": "menu dir",
    "div": "hgroup legend search marquee",
}

NAMES = [name for _, names in _GROUPS for name in names.split()]
TRAITS = np.array([traits for traits, names in _GROUPS for _ in names.split()], np.int64)
UNKNOWN, SPAN, BUTTON, SUP, FORM, A, B, CODE = map(NAMES.index, "x span button sup form a b code".split())
BR, IMG, INPUT, H1, H6, PRE, DIV, P, TIME = map(NAMES.index, "br img input h1 h6 pre div p time".split())
UL, OL, LI, TABLE, TR, TD, TH, BODY = map(NAMES.index, "ul ol li table tr td th body".split())
LABEL, SCRIPT, TITLE, META, MATH = map(NAMES.index, "label script title meta math".split())
SUB, DEL, RT, RP = map(NAMES.index, "sub del rt rp".split())

LONGEST_NAME = max(map(len, NAMES))
_SPELLINGS = np.array([list(name.encode().ljust(LONGEST_NAME + 1, b"\0")) for name in NAMES], np.uint8)
_TAG_OF = {name_hash(name): tag for tag, name in enumerate(NAMES)} | {
    name_hash(alias): NAMES.index(name) for name, aliases in _ALIASES.items() for alias in aliases.split()
}
_SLOTS = next(size for size in range(256, 1 << 16) if len({key % size for key in _TAG_OF}) == len(_TAG_OF))
_LOOKUP = np.zeros((_SLOTS, 2), np.int64)
_LOOKUP[[key % _SLOTS for key in _TAG_OF]] = list(_TAG_OF.items())


@kernel
def tag_of(name: int) -> int:
    """The number of the tag whose name has this hash."""
    slot = name % _SLOTS
    return _LOOKUP[slot, 1] if _LOOKUP[slot, 0] == name else UNKNOWN


@kernel
def has(tag: int, traits: int) -> bool:
    return TRAITS[tag] & traits != 0  # type: ignore[no-any-return]


@kernel
def write_name(out: Bytes, size: int, tag: int) -> int:
    """Appends the tag's name and returns the new size."""
    place = 0
    while _SPELLINGS[tag, place]:
        out[size + place] = _SPELLINGS[tag, place]
        place += 1
    return size + place
