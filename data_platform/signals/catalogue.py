"""Every signal's name, meaning and stage. Importing this loads none of the code that computes them."""

from dataclasses import dataclass

from data_platform.signals.heuristics import HEURISTICS

DECIMALS = 4
UNDETERMINED = "und"  # ISO 639-2's code for it
CURRENT_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}  # where CLD2's differ from ISO 639-1


@dataclass(frozen=True)
class SignalGroup:
    """Signals that are computed together, and stored as one file for each shard."""

    name: str
    stage: str
    descriptions: dict[str, str]
    module: str | None = None  # has `measure(batch) -> table`; the quality scores need a model and have their own step


GROUPS = (
    SignalGroup(
        "language",
        "cleaned",
        {
            "language": f"ISO 639 code of the main language; `{UNDETERMINED}` if it cannot be told.",
            "language_score": "Share of the text that is in that language.",
        },
        "data_platform.signals.language",
    ),
    SignalGroup(
        "heuristics",
        "cleaned",
        {name: formula.__doc__ or "" for name, formula in HEURISTICS.items()},
        "data_platform.signals.counted",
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
STAGE_OF_SIGNAL = {signal: group.stage for group in GROUPS for signal in group.descriptions}
