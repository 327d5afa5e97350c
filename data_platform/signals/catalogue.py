"""Every signal's name, meaning and stage. Importing this loads none of the code that computes them."""

from dataclasses import dataclass

from data_platform.signals.heuristics import HEURISTICS

DECIMALS = 4
UNDETERMINED = "und"  # ISO 639-2's code for it
# Where a model's code differs from ISO 639-1's for what it means.
CURRENT_CODES = {"iw": "he", "jw": "jv", "no": "nb", "fil": "tl", "zh-Hant": "zh"}


@dataclass(frozen=True)
class SignalGroup:
    """Signals that are computed together, and stored as one file for each shard."""

    name: str
    stage: str
    descriptions: dict[str, str]


GROUPS = (
    SignalGroup(
        "language",
        "cleaned",
        {
            "language": f"ISO 639 code of the main language; `{UNDETERMINED}` if it cannot be told.",
            "language_score": "Share of the text that is in that language; with a chosen model, its confidence.",
            "script": "For Chinese, `Hans` or `Hant`; null if it has only characters that the two scripts share.",
            "traditional_ratio": "For Chinese, the traditional share of the characters that only one script has.",
        },
    ),
    SignalGroup(
        "heuristics",
        "cleaned",
        {name: formula.__doc__ or "" for name, formula in HEURISTICS.items()},
    ),
    SignalGroup(
        "scores",
        "quality_scored",
        {
            "quality": "The classifier's score: 0 is junk, 0.5 is like the crawl and 1 is like the reference sources.",
            "perplexity": "Perplexity of each word under a trigram model of the reference sources.",
        },
    ),
)
TEXT_SIGNALS = {"language": "choose languages with `languages`", "script": "bound `traditional_ratio`"}
STAGE_OF_SIGNAL = {signal: group.stage for group in GROUPS for signal in group.descriptions}
