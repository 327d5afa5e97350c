"""The models that can name a text's language. Each gives an ISO 639 code and a score from 0 to 1."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

from data_platform.errors import UsageError
from data_platform.extras import require
from data_platform.signals.catalogue import CURRENT_CODES, UNDETERMINED

Detector: TypeAlias = Callable[[str], tuple[str, float]]

# CLD2 refuses some of these outright. Han and kana go too, since counting has already settled their part.
_NOT_FOR_CLD2 = re.compile("[\ufdd0-\ufdef\ufffe-\U0010ffff\u3040-\u9fff]+")
_CODE_MARKS = re.compile(r"[{}\[\]<>=_;/\\$#]")
_CODE_MARK_SHARE = 0.02


@dataclass(frozen=True)
class LanguageModel:
    """`name` is `cld2`, `lingua`, or the SHA-256 of the fastText model in `file`."""

    name: str = "cld2"
    file: Path | None = None


def _cld2() -> Detector:
    import pycld2

    def detect(text: str) -> tuple[str, float]:
        text = text if text.isascii() else _NOT_FOR_CLD2.sub(" ", text)
        reliable, _, ((_, code, percent, _), *_) = pycld2.detect(text, isPlainText=True, bestEffort=True)
        if code != "en" and len(_CODE_MARKS.findall(text)) > _CODE_MARK_SHARE * len(text):
            # Its best guess at source code is now and then German or Wolof, so here it has to be sure.
            reliable, _, ((_, code, percent, _), *_) = pycld2.detect(text, isPlainText=True)
            code = code if reliable else "un"
        return (UNDETERMINED, 0.0) if code == "un" or "xx" in code else (CURRENT_CODES.get(code, code), percent / 100)

    return detect


def _lingua() -> Detector:
    detector = require("lingua").LanguageDetectorBuilder.from_all_languages().build()

    def detect(text: str) -> tuple[str, float]:
        best = detector.compute_language_confidence_values(text)[0]
        return (best.language.iso_code_639_1.name.lower(), best.value) if best.value else (UNDETERMINED, 0.0)

    return detect


@cache
def _code_of(label: str) -> str:
    """Models label with `en`, `eng_Latn` or `cmn_Hani`."""
    code = re.split("[_-]", label.removeprefix("__label__"))[0].lower()
    if len(code) == 3 and code.isascii() and code.isalpha():
        code = require("langcodes").Language.get(code).prefer_macrolanguage().language or UNDETERMINED
    return CURRENT_CODES.get(code, code)


def _fasttext(file: Path) -> Detector:
    import fasttext

    try:
        model = fasttext.load_model(str(file))
    except ValueError:
        raise UsageError(f"The language model {file} is not a fastText model.") from None

    def detect(text: str) -> tuple[str, float]:
        labels, chances = model.predict(" ".join(text.split()))
        return (_code_of(labels[0]), min(float(chances[0]), 1)) if labels and text.strip() else (UNDETERMINED, 0.0)

    return detect


@cache
def load_detector(model: LanguageModel) -> Detector:
    if model.file is not None:
        return _fasttext(model.file)
    return _lingua() if model.name == "lingua" else _cld2()
