"""The Gopher, C4 and FineWeb signals. Each is a small function over a batch's counts; its docstring is its manual."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from data_platform.signals.counted import Counted

Column: TypeAlias = "NDArray[Any]"
Formula: TypeAlias = "Callable[[Counted], Column]"

HEURISTICS: dict[str, Formula] = {}
COUNT_SIGNALS: set[str] = set()  # stored as integers; the others are ratios


def signal(formula: Formula) -> Formula:
    HEURISTICS[formula.__name__] = formula
    return formula


def count_signal(formula: Formula) -> Formula:
    COUNT_SIGNALS.add(formula.__name__)
    return signal(formula)


@count_signal
def characters(text: Counted) -> Column:
    """Characters, white space included."""
    return text.characters


@count_signal
def visible_characters(text: Counted) -> Column:
    """Characters other than white space."""
    return text.visible


@count_signal
def words(text: Counted) -> Column:
    """Words. Each Han character is one."""
    return text["words"]


@count_signal
def lines(text: Counted) -> Column:
    """Lines that hold a word."""
    return text["lines"]


@count_signal
def sentences(text: Counted) -> Column:
    """Sentence-ending marks, Western or Chinese."""
    return text["sentences"]


@signal
def printable_ratio(text: Counted) -> Column:
    """Share of characters that are printable, counted before control characters were removed."""
    return (text.characters - text.unprintable) / (text.characters + text.controls_removed)


@signal
def garbled_ratio(text: Counted) -> Column:
    """Share of characters that are mojibake beyond repair."""
    return text.garbled / text.characters


@signal
def letter_ratio(text: Counted) -> Column:
    """Share of visible characters that are letters, in any script."""
    return text.letters / text.visible


@signal
def digit_ratio(text: Counted) -> Column:
    """Share of visible characters that are digits."""
    return text.digits / text.visible


@signal
def punctuation_ratio(text: Counted) -> Column:
    """Share of visible characters that are punctuation."""
    return text.punctuation / text.visible


@signal
def han_word_ratio(text: Counted) -> Column:
    """Share of words that are Han characters."""
    return text.han / text["words"]


@signal
def mean_word_length(text: Counted) -> Column:
    """Characters in a word, leaving out numbers and unspaced scripts."""
    return text["spaced_word_characters"] / text["spaced_words"]


@signal
def letter_word_ratio(text: Counted) -> Column:
    """Share of words that hold a letter."""
    return 1 - text["number_words"] / text["words"]


@count_signal
def stop_words(text: Counted) -> Column:
    """Occurrences of English and Chinese function words."""
    return text["stop_words"]


@signal
def stop_word_ratio(text: Counted) -> Column:
    """Share of words that are English or Chinese function words."""
    return text["stop_words"] / text["words"]


@signal
def hashes_per_word(text: Counted) -> Column:
    """`#` marks for each word, apart from those that open a line."""
    return text["hashes"] / text["words"]


@signal
def ellipses_per_word(text: Counted) -> Column:
    """Ellipses for each word."""
    return text["ellipses"] / text["words"]


@signal
def lines_per_word(text: Counted) -> Column:
    """Lines for each word: high in menus and word lists."""
    return text["lines"] / text["words"]


@count_signal
def curly_braces(text: Counted) -> Column:
    """Runs of `{`."""
    return text["braces"]


@count_signal
def lorem_ipsum(text: Counted) -> Column:
    """Occurrences of "lorem ipsum"."""
    return text["lorem_ipsum"]


def _add(name: str, description: str, formula: Formula) -> None:
    formula.__name__, formula.__doc__ = name, description
    signal(formula)


def _add_line_share(kind: str, description: str, fewest_lines: int = 1) -> None:
    def share(text: Counted) -> Column:
        return text[f"{kind}_lines"] / (text["lines"] * (text["lines"] >= fewest_lines))

    _add(f"{kind}_line_ratio", f"Share of lines that {description}.", share)


def _add_character_share(name: str, description: str, count: Formula) -> None:
    _add(f"{name}_character_ratio", f"Share of characters in {description}.", lambda t: count(t) / t.characters)


def _add_gram_share(kind: str, n: int, description: str) -> None:
    _add_character_share(f"{kind}_{n}gram", description, lambda t: t[f"{kind}_gram_characters"][:, n])


# These two find lists and teasers. One paragraph that trails off is neither.
_add_line_share("bullet", "open with a bullet; null under four lines", fewest_lines=4)
_add_line_share("ellipsis", "end in an ellipsis; null under four lines", fewest_lines=4)
_add_line_share("punctuated", "end as a sentence does")
_add_line_share("short", "have 30 characters or fewer")
_add_line_share("fragment", "have fewer than three words")
_add_line_share("notice", "hold a cookie, policy, copyright or JavaScript notice")
_add_line_share("repeated", "occurred earlier")
_add(
    "repeated_paragraph_ratio",
    "Share of paragraphs that occurred earlier.",
    lambda t: t["repeated_paragraphs"] / t["paragraphs"],
)
_add_character_share("repeated_line", "lines that occurred earlier", lambda t: t["repeated_line_characters"])
_add_character_share(
    "repeated_paragraph", "paragraphs that occurred earlier", lambda t: t["repeated_paragraph_characters"]
)
for _n in range(2, 5):
    _add_gram_share("top", _n, f"the most frequent run of {_n} words, if it repeats (overlaps count, so it can pass 1)")
for _n in range(5, 11):
    _add_gram_share("repeated", _n, f"runs of {_n} words that occurred earlier")
