"""The classifier, trained on public text in each language and tried on texts that it has not seen."""

import json
from itertools import islice

import numpy as np
import pyarrow as pa
import pytest

from data_platform.quality.classifier import Classifier, train
from data_platform.quality.passages import Passages

FILES = {
    "en": ("reference/book_origin_of_species_en.jsonl", "web/hplt_raw_eng_Latn.jsonl"),
    "zh": ("reference/wikipedia_zh_hans.jsonl", "web/hplt_quality_zh.jsonl"),
}


def read(path):
    with path.open(encoding="utf-8") as lines:
        records = list(map(json.loads, islice(lines, 400)))
    texts = pa.array([record["text"] for record in records])
    return [words[:200] for words in Passages.of_texts(texts).rows() if len(words) >= 50]


@pytest.fixture(scope="module", params=FILES)
def trained(request, shared_data, tmp_path_factory):
    """The model's file, its training sets, and the reference and crawl texts that were held out."""
    sides = [read(shared_data / name) for name in FILES[request.param]]
    training = [Passages.of_rows([words for number, words in enumerate(side) if number % 4]) for side in sides]
    model_file = tmp_path_factory.mktemp("classifier") / "model.bin"
    train(*training, model_file)
    return model_file, training, *(side[::4] for side in sides)


def scores(model_file, texts):
    return Classifier(model_file).scores(Passages.of_rows(texts))


def test_training_again_gives_the_same_bytes(trained, tmp_path):
    model_file, training, *_ = trained
    train(*training, tmp_path / "again.bin")
    assert (tmp_path / "again.bin").read_bytes() == model_file.read_bytes()


def test_a_score_does_not_depend_on_the_batch(trained):
    model_file, _, _, crawl = trained
    assert scores(model_file, crawl).tolist() == scores(model_file, crawl[::-1]).tolist()[::-1]
    assert scores(model_file, crawl[:1])[0] == scores(model_file, crawl)[0]


def test_reference_text_scores_above_the_crawl(trained):
    model_file, _, reference, crawl = trained
    assert (scores(model_file, reference)[:, None] > scores(model_file, crawl)).mean() > 0.85


def test_shuffled_text_and_keyword_lists_score_below_ordinary_text(trained):
    model_file, _, reference, crawl = trained
    texts, random = reference + crawl, np.random.default_rng(1)
    vocabulary, counts = np.unique(np.concatenate(texts), return_counts=True)
    common = vocabulary[np.argsort(-counts)[:100]]
    ordinary = scores(model_file, texts)
    shuffled = scores(model_file, [random.permutation(words) for words in texts])
    keywords = scores(model_file, [words[~np.isin(words, common)] for words in texts])
    assert (shuffled < ordinary).mean() > 0.85
    assert (keywords < ordinary).mean() > 0.85
    assert (ordinary >= 0.2).mean() > 0.9  # the default rule's bound
