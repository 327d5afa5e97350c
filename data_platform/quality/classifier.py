"""A fastText classifier that places a text between junk (0), the ordinary crawl (0.5) and the reference sources (1).

Trained on reference against crawl alone, a classifier learns the genre: its lowest scores go to good, chatty pages.
So it also learns a third class, made by spoiling texts from both sides, and the low end of the scale means junk.

fastText is given our word hashes in place of words. It then sees Chinese as the rest of the product does, and cannot
learn a source's punctuation or line breaks.
"""

from pathlib import Path

import fasttext
import numpy as np
from numpy.typing import NDArray

from data_platform.quality.passages import Passages
from data_platform.text.arrays import Bytes, Hashes
from data_platform.text.kernel import kernel

_WORTH = {"__label__reference": 1.0, "__label__crawl": 0.5, "__label__junk": 0.0}
_LETTERS = 7  # of 5 bits each
_FIRST_LETTER, _SPACE = ord("@"), ord(" ")
_COMMON_WORDS = 60
_MOST_LOPSIDED = 4  # past this, junk made from the larger side would drown out the smaller
_UPDATES = 30_000  # a small sample needs more passes to learn anything


@kernel
def _spell(words: Hashes) -> Bytes:
    spelt = np.full((len(words), _LETTERS + 1), _SPACE, np.uint8)
    for index in range(len(words)):
        for letter in range(_LETTERS):
            spelt[index, letter] = _FIRST_LETTER + (np.int64(words[index] >> np.uint64(5 * letter)) & 31)
    return spelt


def _line(words: Hashes) -> str:
    return _spell(words).tobytes().decode()


def _spoilt(texts: list[Hashes], random: np.random.Generator) -> list[Hashes]:
    """A quarter of the texts with their words shuffled, and a quarter as keyword lists, without the commonest words."""
    vocabulary, counts = np.unique(np.concatenate(texts), return_counts=True)
    common = vocabulary[np.argsort(-counts, kind="stable")[:_COMMON_WORDS]]
    return [random.permutation(text) for text in texts[0::4]] + [text[~np.isin(text, common)] for text in texts[2::4]]


def train(reference: Passages, crawl: Passages, model_file: Path) -> None:
    random = np.random.default_rng(0)
    limit = _MOST_LOPSIDED * min(len(reference), len(crawl))
    real = reference.rows()[:limit], crawl.rows()[:limit]
    classes = zip(_WORTH, (*real, _spoilt(real[0] + real[1], random)), strict=True)
    examples = [(label, text) for label, texts in classes for text in texts]
    with model_file.open("w", encoding="ascii") as file:  # the model takes the examples' place afterwards
        for number in random.permutation(len(examples)):  # fastText reads them as they come
            file.write(f"{examples[number][0]} {_line(examples[number][1])}\n")
    model = fasttext.train_supervised(
        str(model_file),
        dim=4,
        wordNgrams=2,
        minCount=2,
        bucket=min(4 * sum(len(text) for _, text in examples), 200_000),
        lr=0.5,
        epoch=int(np.clip(_UPDATES // len(examples), 5, 100)),
        thread=1,  # the only setting that gives the same model each time
        verbose=0,
    )
    model.save_model(str(model_file))


class Classifier:
    def __init__(self, model_file: Path) -> None:
        self._model = fasttext.load_model(str(model_file))

    def scores(self, passages: Passages) -> NDArray[np.float64]:
        predictions = zip(*self._model.predict(list(map(_line, passages.rows())), k=len(_WORTH)), strict=True)
        expected = [np.dot([_WORTH[label] for label in labels], chances) for labels, chances in predictions]
        return np.clip(np.array(expected, np.float64), 0, 1)  # fastText adds 1e-5 to each probability
