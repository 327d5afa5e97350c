"""The bundled model: word weights and two passes of trees, which give each block its chance of being main text."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from data_platform.clean.learned.context import add_context
from data_platform.clean.learned.features import Described
from data_platform.clean.learned.trees import Forest
from data_platform.clean.learned.word_scores import add_word_scores
from data_platform.text.arrays import Floats

BUNDLED = Path(__file__).with_name("model.npz")
# Blocks that the first pass puts below this chance, most of a page's menus, skip the second.
WORTH_A_SECOND_PASS = 0.02


@dataclass(frozen=True)
class Model:
    word_weights: Floats
    first: Forest
    second: Forest

    def chances(self, page: Described) -> Floats:
        """Each block's chance of being main text."""
        add_word_scores(page, self.word_weights)
        chances = self.first.chances(page.rows)
        add_context(page, chances)
        open_cases = chances >= WORTH_A_SECOND_PASS
        chances[open_cases] = self.second.chances(page.rows[open_cases])
        return chances

    def save(self, path: Path) -> None:
        arrays = {f"{name}_{part}": array for name in _PASSES for part, array in vars(getattr(self, name)).items()}
        np.savez_compressed(path, word_weights=self.word_weights, **arrays)


_PASSES = ("first", "second")


@cache
def bundled_model() -> Model:
    with np.load(BUNDLED, allow_pickle=False) as arrays:
        first, second = (Forest(*(arrays[f"{name}_{part.name}"] for part in fields(Forest))) for name in _PASSES)
        return Model(arrays["word_weights"], first, second)
