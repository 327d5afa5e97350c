"""Repairs misread encodings, removes control characters and counts the garbage that remains."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa

from data_platform.clean import misread_chinese, misread_western
from data_platform.clean.screen import (
    ANYTHING,
    CONTROLS,
    DEBRIS,
    GBK_AS_LATIN,
    UTF8_AS_GBK,
    UTF8_AS_SINGLE_BYTE,
    screen,
)
from data_platform.text.arrays import SmallIntegers
from data_platform.text.utf8 import buffers

# In this order, because ftfy would take parts of GBK read as Latin-1 for UTF-8, and because a text misread as GBK may
# have been misread again afterwards.
MISREADINGS = (
    (GBK_AS_LATIN, misread_chinese.undo_gbk_as_latin, misread_chinese.double_byte_as_latin_spans),
    (UTF8_AS_SINGLE_BYTE, misread_western.undo_utf8_as_single_byte, misread_western.utf8_as_latin_spans),
    (UTF8_AS_GBK, misread_chinese.undo_utf8_as_gbk, misread_chinese.utf8_as_gbk_spans),
)
# U+FFFD, the same read as GBK or Latin-1, and the fillers of uninitialised memory read as GBK.
DEBRIS_RUN = re.compile("\ufffd+|(?:锟斤拷)+锟?|(?:ï¿½)+|烫{3,}|屯{3,}")
LINE_ENDS = ("\r\n", "\r", "\x0b", "\x0c", "\x85")
# A terminal's colour code goes whole, or its `[32m` would stay behind as text.
CONTROL = re.compile(rf"\x1b\[[0-9;]{{0,32}}[mK]|[{CONTROLS}]")
LONG = 1 << 20  # characters


@dataclass(frozen=True)
class Repaired:
    """Row-aligned with the input."""

    texts: pa.LargeStringArray
    controls_removed: SmallIntegers
    garbled_characters: SmallIntegers


def repair(texts: list[str]) -> Repaired:
    """Repairs a batch. Each row's result depends on that row alone."""
    if all(len(text) <= LONG for text in texts):
        return _repair_rows(texts)
    runs = [(long, list(run)) for long, run in groupby(texts, lambda text: len(text) > LONG)]
    parts = [part for long, run in runs for part in (map(_repair_long, run) if long else [_repair_rows(run)])]
    return _concatenated(parts)


def _concatenated(parts: list[Repaired]) -> Repaired:
    return Repaired(
        pa.concat_arrays([part.texts for part in parts]),
        np.concatenate([part.controls_removed for part in parts]),
        np.concatenate([part.garbled_characters for part in parts]),
    )


def _repair_long(text: str) -> Repaired:
    """A stretch of whole lines at a time, since repair makes several copies of what it works on."""
    cuts = [0]
    while cuts[-1] < len(text):
        cuts.append(text.find("\n", cuts[-1] + LONG) + 1 or len(text))
    whole = _concatenated([_repair_rows([text[start:end]]) for start, end in pairwise(cuts)])
    ends = pa.py_buffer(np.array([0, buffers(whole.texts)[1][-1]], np.int64))
    joined = pa.Array.from_buffers(pa.large_string(), 1, [None, ends, whole.texts.buffers()[2]])
    counts = (count.sum(keepdims=True, dtype=np.int32) for count in (whole.controls_removed, whole.garbled_characters))
    return Repaired(joined, *counts)


def _repair_rows(texts: list[str]) -> Repaired:
    try:
        column = pa.array(texts, pa.large_string())
    except UnicodeEncodeError:
        return _repair_rows([text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts])
    has_control, suspects = screen(column)
    controls, garbled = np.zeros(len(texts), np.int32), np.zeros(len(texts), np.int32)
    result = list(texts)
    for row, lines in groupby(suspects, itemgetter(0)):
        data, parts, position = texts[row].encode(), [], 0
        for _, start, end, suspicions in lines:
            line, count = repair_line(data[start:end].decode(), suspicions)
            parts += [data[position:start].decode(), line]
            position = end
            garbled[row] += count
            has_control[row] |= CONTROL.search(line) is not None
        result[row] = "".join(parts) + data[position:].decode()
    for row in np.flatnonzero(has_control).tolist():
        result[row], controls[row] = remove_controls(result[row])
    return Repaired(column if result == texts else pa.array(result, pa.large_string()), controls, garbled)


def repair_line(line: str, suspicions: int) -> tuple[str, int]:
    """The line with the suspected misreadings undone, and the number of garbled characters left in it."""
    for suspicion, undo, _ in MISREADINGS:
        if suspicions & suspicion and (repaired := undo(line)) != line:
            line, suspicions = repaired, ANYTHING
    spans = [match.span() for match in DEBRIS_RUN.finditer(line)] if suspicions & DEBRIS else []
    for suspicion, _, locate in MISREADINGS:
        if suspicions & suspicion:
            spans += locate(line)
    count = position = 0
    for start, end in sorted(spans):
        count += max(0, end - max(start, position))
        position = max(position, end)
    return line, count


def remove_controls(text: str) -> tuple[str, int]:
    """The text with LF for every kind of line end and without other controls, and how many of those it had."""
    for line_end in LINE_ENDS:
        text = text.replace(line_end, "\n")
    return CONTROL.subn("", text)
