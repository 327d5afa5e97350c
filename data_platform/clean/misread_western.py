"""Undoes, with ftfy, UTF-8 that was read in a single-byte encoding, and locates what cannot be undone."""

import re

# What the bytes 0x80 to 0xBF, which continue a UTF-8 character, read as in Latin-1 and Windows-1252.
_NEXT = "\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore")
_INTACT = f"[Â-ß][{_NEXT}]|[à-ï][{_NEXT}]{{2}}|ð[{_NEXT}]{{3}}"
_CUT = f"[à-ð](?:[{_NEXT}][?\ufffd ]?|[?\ufffd ][{_NEXT}])|[ÂÃÐÑ][?\ufffd]"
# The look-ahead turns most positions away at once.
_STRETCH = re.compile(f"(?=[Â-ð])(?:{_INTACT}|{_CUT}){{2,}}+")
_WITNESS = re.compile(f"{_INTACT}|[à-ï][{_NEXT}][?\ufffd]")
# Good text has the rest of `_NEXT` after accented letters: přinášíš, «à é».
_ODD_SIGN = re.compile("[\x80-\x9f¡-ª¬®-º¼-¿€ƒ†‡ˆ‰˜™]")
_CUT_HAN = f"[ã-éï](?:[{_NEXT}?\ufffd][?\ufffd]|[?\ufffd][{_NEXT}])"
# One cut character is telling if it was punctuation, or if ftfy has restored Chinese beside it.
_CUT_ALONE = re.compile(f"(?=[â-ï])(?:â€[?\ufffd ]|(?<=[一-鿿]){_CUT_HAN}|{_CUT_HAN}(?=[一-鿿]))")
_FIRST_CJK = "\u2e80"
# ftfy's slow first test looks at most three characters beyond a non-ASCII one, so it is spared the rest.
_LONG_ASCII = re.compile("([ -~]{3})[ -~]+([ -~]{3})")
# ftfy peels one layer a pass, so its time on a whole line can be quadratic. Pieces end between characters.
_PIECE = re.compile(f".{{1,1000}}[^A-Za-z0-9]{{0,1000}}[{_NEXT}]{{0,3}}", re.DOTALL)


def undo_utf8_as_single_byte(line: str) -> str:
    return _PIECE.sub(lambda match: _fix(match[0]), line)


def utf8_as_latin_spans(line: str) -> list[tuple[int, int]]:
    stretches = [
        match
        for match in _STRETCH.finditer(line)
        if _WITNESS.search(match[0]) and len(_ODD_SIGN.findall(match[0])) >= 2
    ]
    return [match.span() for match in (*stretches, *_CUT_ALONE.finditer(line))]


def _fix(text: str) -> str:
    import ftfy.badness  # most batches never need it

    if not ftfy.badness.is_bad(_LONG_ASCII.sub(r"\1\2", text)):
        return text
    # A stray C1 control is Windows' punctuation in alphabetic text, and only a control in Chinese.
    fixed = ftfy.fix_encoding(text, fix_c1_controls=max(text) < _FIRST_CJK)
    # ftfy takes every next-line control for Windows' ellipsis, which is plausible only before a space.
    return text if fixed == text.replace("\x85", "…") and "\x85 " not in text else fixed
