"""Rebuilds the learned extractor's model, and prints its F1 cross-validated by site beside trafilatura's.

Run as `python -m training.extractor FOLDER`, where FOLDER has `NAME.warc.gz` and `NAME.gold.jsonl.gz` for each set.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trafilatura

from data_platform.clean.extraction import extract, learned_page
from data_platform.clean.learned.context import add_context
from data_platform.clean.learned.features import PAGE_COLUMNS, WORD_COLUMNS
from data_platform.clean.learned.model import BUNDLED, WORTH_A_SECOND_PASS, Model
from data_platform.clean.learned.word_scores import add_word_scores
from training.examples import FOLDS, Example, make_examples
from training.forests import Size, fit_forest
from training.gold_pages import SETS, GoldPage, read_set, score
from training.word_models import WordModels

FIRST_PASS = Size(trees=40, depth=4, rate=0.25)
SECOND_PASS = Size(trees=120, depth=6, rate=0.08)


def fit(examples: Sequence[Example], words: WordModels, held_out: frozenset[int]) -> Model:
    """A model of which no part has seen the `held_out` folds."""
    examples = [example for example in examples if example.fold not in held_out and len(example.sample)]
    labels = np.concatenate([example.labels for example in examples])
    weights = np.concatenate([example.weights for example in examples])
    for example in examples:
        # The trees must learn how far to trust word scores on a site that the words were not fitted to.
        add_word_scores(example.page, words.without(held_out | {example.fold}))
    rows = np.concatenate([example.page.rows[example.sample, : PAGE_COLUMNS + WORD_COLUMNS] for example in examples])
    first = fit_forest(rows, labels, weights, FIRST_PASS)
    for example in examples:
        add_context(example.page, first.chances(example.page.rows))
    rows = np.concatenate([example.page.rows[example.sample] for example in examples])
    open_cases = first.chances(rows) >= WORTH_A_SECOND_PASS
    second = fit_forest(rows[open_cases], labels[open_cases], weights[open_cases], SECOND_PASS)
    return Model(words.without(held_out), first, second)


def print_scores(name: str, pages: Sequence[GoldPage], texts: Sequence[str]) -> None:
    in_sets = ([index for index, page in enumerate(pages) if page.set_name == each] for each in SETS)
    scores = [score([pages[index] for index in chosen], [texts[index] for index in chosen]) for chosen in in_sets]
    print(f"| {name} | {' | '.join(f'{each:.3f}' for each in (*scores, np.mean(scores)))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, default=BUNDLED)
    arguments = parser.parse_args()
    pages = [page for name in SETS for page in read_set(arguments.folder, name)]
    examples = make_examples(pages)
    words = WordModels(examples)
    fit(examples, words, frozenset()).save(arguments.output)

    models = [fit(examples, words, frozenset({fold})) for fold in range(FOLDS)]
    print(f"| F1 | {' | '.join(SETS)} | mean |\n{'|---' * (len(SETS) + 2)}|")
    print_scores("`learned`", pages, [learned_page(each.reading, models[each.fold]).text for each in examples])
    print_scores("`trafilatura`", pages, [extract(page.html, "trafilatura").text for page in pages])
    print_scores("trafilatura's defaults", pages, [trafilatura.extract(page.html) or "" for page in pages])


if __name__ == "__main__":
    main()
