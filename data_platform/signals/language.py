"""Names the language that most of a text's words are in and, for Chinese, its script."""

from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from data_platform.signals.catalogue import DECIMALS
from data_platform.signals.language_models import LanguageModel, load_detector
from data_platform.store.schemas import SCHEMAS
from data_platform.text.arrays import Bytes, Flags, Integers
from data_platform.text.characters import DIGIT, HAN, KANA
from data_platform.text.kernel import kernel
from data_platform.text.utf8 import buffers, decode
from data_platform.text.words import count_words_by_kind

# Kana are about half of running Japanese; Chinese that quotes a Japanese name has a few per cent.
_JAPANESE_KANA_SHARE = 0.15
_WINDOW_CHARACTERS = 250
_FIRST_HAN, _AFTER_HAN = 0x4E00, 0xA000
_SHARED, _SIMPLIFIED, _TRADITIONAL = range(3)


def _sample(text: str) -> str:
    """Three windows, so that a foreign title or quotation does not decide for the whole text."""
    if len(text) <= 3 * _WINDOW_CHARACTERS:
        return text
    starts = (len(text) * sixth // 6 - _WINDOW_CHARACTERS // 2 for sixth in (1, 3, 5))
    return " ".join(text[start : start + _WINDOW_CHARACTERS] for start in starts)


def han_and_kana(texts: pa.Array) -> tuple[NDArray[np.float64], Flags]:
    """The share of each text's words that are Han or kana, and whether those are Japanese."""
    words = count_words_by_kind(texts)
    both = words[:, HAN] + words[:, KANA]
    return both / np.maximum(words.sum(axis=1) - words[:, DIGIT], 1), words[:, KANA] > _JAPANESE_KANA_SHARE * both


@cache
def _script_table() -> Bytes:
    """A character is simplified if GB 2312 has it and Big5 does not, and traditional the other way round."""
    han = "".join(map(chr, range(_FIRST_HAN, _AFTER_HAN)))
    mainland, taiwan = (
        np.array(list(han.encode(codec, "replace").decode(codec))) != "?" for codec in ("gb2312", "big5")
    )
    return np.select([mainland & ~taiwan, taiwan & ~mainland], [_SIMPLIFIED, _TRADITIONAL], _SHARED).astype(np.uint8)


@kernel
def _count_scripts(data: Bytes, offsets: Integers, rows: Integers, table: Bytes) -> Integers:
    counts = np.zeros((len(offsets) - 1, 3), np.int64)
    for row in rows:
        index, end = offsets[row], offsets[row + 1]
        while index < end:
            point, index = decode(data, index, end)
            if _FIRST_HAN <= point < _AFTER_HAN:
                counts[row, table[point - _FIRST_HAN]] += 1
    return counts


def scripts(texts: pa.Array, chinese: Flags) -> tuple[pa.Array, pa.Array]:
    """The `script` and `traditional_ratio` of the chosen rows."""
    _, simplified, traditional = _count_scripts(*buffers(texts), np.flatnonzero(chinese), _script_table()).T
    share = (traditional / np.maximum(simplified + traditional, 1)).round(DECIMALS)
    either = simplified + traditional == 0
    return pa.array(np.where(share > 0.5, "Hant", "Hans"), mask=either), pa.array(share, mask=either)


def measure(batch: pa.Table, model: LanguageModel | None = None) -> pa.Table:
    texts, model = batch["text"], model or LanguageModel()
    share, japanese = han_and_kana(texts)
    if model.name != "cld2":  # CLD2 weighs Han by its bytes, and needs the help; another model is taken at its word
        share = np.zeros_like(share)
    languages, scores = np.where(japanese, "ja", "zh").astype(object), share.copy()
    others, detect = np.flatnonzero(share < 0.5), load_detector(model)
    for row, text in zip(others.tolist(), texts.take(others).to_pylist(), strict=True):
        languages[row], score = detect(_sample(text))
        scores[row] = score * (1 - share[row])
    columns = [pa.array(languages, pa.string()), scores.round(DECIMALS), *scripts(texts, languages == "zh")]
    return pa.table(columns, schema=SCHEMAS["language"])
