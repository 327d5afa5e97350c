"""Names the language that most of a text's words are in."""

import re

import numpy as np
import pyarrow as pa
import pycld2

from data_platform.signals.catalogue import CURRENT_CODES, DECIMALS, UNDETERMINED
from data_platform.text.characters import DIGIT, HAN, KANA
from data_platform.text.words import count_words_by_kind

# Kana are about half of running Japanese; Chinese that quotes a Japanese name has a few per cent.
_JAPANESE_KANA_SHARE = 0.15
_WINDOW_CHARACTERS = 300
# CLD2 refuses these outright. Han and kana go too, since counting has already settled their part.
_NOT_FOR_CLD2 = re.compile("[\ufdd0-\ufdef\ufffe-\U0010ffff\u3040-\u9fff]+")


def _sample(text: str) -> str:
    """Three windows, so that a foreign title or quotation does not decide for the whole text."""
    if len(text) <= 3 * _WINDOW_CHARACTERS:
        return text
    starts = (len(text) * sixth // 6 - _WINDOW_CHARACTERS // 2 for sixth in (1, 3, 5))
    return " ".join(text[start : start + _WINDOW_CHARACTERS] for start in starts)


def _detect(text: str) -> tuple[str, float]:
    sample = _sample(text)
    if not sample.isascii():
        sample = _NOT_FOR_CLD2.sub(" ", sample)
    reliable, _, ((_, code, percent, _), *_) = pycld2.detect(sample, isPlainText=True)
    if code == "un" or code.startswith("xx") or not (reliable or code == "en"):
        return UNDETERMINED, 0.0
    return CURRENT_CODES.get(code, code), percent / 100


def measure(batch: pa.Table) -> pa.Table:
    texts = batch["text"]
    words = count_words_by_kind(texts)
    han_or_kana = words[:, HAN] + words[:, KANA]
    share = han_or_kana / np.maximum(words.sum(axis=1) - words[:, DIGIT], 1)
    languages = np.where(words[:, KANA] > _JAPANESE_KANA_SHARE * han_or_kana, "ja", "zh").astype(object)
    scores = share.copy()
    others = np.flatnonzero(share < 0.5)
    for row, text in zip(others, texts.take(others).to_pylist(), strict=True):
        languages[row], score = _detect(text)
        scores[row] = score * (1 - share[row])
    return pa.table({"language": pa.array(languages, pa.string()), "language_score": scores.round(DECIMALS)})
