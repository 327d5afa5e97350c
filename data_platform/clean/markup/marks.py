"""Marks that stand in a block's text for markup whose rendering depends on the characters around it."""

import re

# Unicode reserves these for a program's internal use.
RAISED_START, RAISED_END, SEAM = "\ufdd0", "\ufdd1", "\ufdd2"
LOWERED_START, LOWERED_END = "\ufdd3", "\ufdd4"

_RAISED = re.compile(f"{RAISED_START}([^{RAISED_START}{RAISED_END}]{{1,20}}){RAISED_END}")
_LOWERED = re.compile(rf"(\d?){LOWERED_START}(\w{{1,20}}){LOWERED_END}(?=(\d?))")
_SPACED_OPERATOR = re.compile(" ?([-+−/]) ?")
_EXPONENT = re.compile(r"[-+−–]?[0-9A-Za-zα-ω][0-9A-Za-zα-ω+\-−/.]*|[-+−]")
_NOT_EXPONENTS = frozenset("st nd rd th er re ème TM SM".split())
_UNSPACED = "\u2e80"  # scripts from here up are written without spaces


def resolve_marks(text: str) -> str:
    """Writes an exponent as `10^2`, and a space at a seam where a new word, number or price plainly starts."""
    if LOWERED_START in text or LOWERED_END in text:
        text = _LOWERED.sub(_lowered, text).replace(LOWERED_START, "").replace(LOWERED_END, "")
    if RAISED_START in text:
        text = _RAISED.sub(_raised, text).replace(RAISED_START, "")
    if SEAM in text:
        first, *others = text.replace(RAISED_END, "").split(SEAM)
        pieces = [first]
        for piece in filter(None, others):
            pieces.append(" " + piece if _is_gap(pieces[-1][-1:], piece[0]) else piece)
        text = "".join(pieces)
    return text.replace(RAISED_END, "")


def _lowered(match: re.Match[str]) -> str:
    """`H2O` reads well unmarked, but a subscript that touches a digit would make another number."""
    before, lowered, after = match.groups()
    return f"{before}_{lowered}{' ' if after else ''}" if before or after else lowered


def _raised(match: re.Match[str]) -> str:
    raised = _SPACED_OPERATOR.sub(r"\1", match[1].replace(SEAM, "").strip())
    if raised in _NOT_EXPONENTS or not _EXPONENT.fullmatch(raised):
        return match[1]
    written = f"^({raised})" if re.search(r".[-+−/].", raised) else f"^{raised}"
    return written + " " * match[1].endswith(" ")


def _is_gap(before: str, after: str) -> bool:
    if before >= _UNSPACED or after >= _UNSPACED:
        return False
    ends = before.isalnum() or before in (")", "%", ":", "!", "?", "€") or (before == "." and not after.isdigit())
    return ends and (after.isupper() or after.isdigit() or after in "$€£¥(" or (before.isdigit() and after.isalpha()))


def one_line(text: str) -> str:
    return " ".join(text.split())
