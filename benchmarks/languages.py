"""Measures the accuracy and speed of the language models that a recipe can choose."""

import argparse
import time
from pathlib import Path

import pyarrow as pa
from corpora import public_rows
from harness import print_machine, print_table

from data_platform.clean.repair import repair
from data_platform.signals.language import measure
from data_platform.signals.language_models import LanguageModel


def labelled_sets() -> dict[str, list[tuple[str, str]]]:
    (xquad,), (lingua,), (alpaca,) = map(
        public_rows, ("langid/xquad*", "langid/lingua*", "instruction/alpaca_zh.jsonl")
    )
    return {
        "XQuAD paragraphs": [(row["text"], row["lang"]) for row in xquad],
        "lingua sentences": [(row["text"], row["lang"]) for row in lingua if row["kind"].startswith("sentence")],
        "Alpaca zh instructions": [(row["instruction"], "zh") for row in alpaca],
    }


def score(model: LanguageModel, labelled: list[tuple[str, str]]) -> str:
    batch = pa.table({"text": repair([text for text, _ in labelled]).texts})
    measure(batch.take(list(range(0, len(batch), 20))), model)  # loads the model
    started = time.process_time()
    found = measure(batch, model)["language"].to_pylist()
    each = (time.process_time() - started) / len(found)
    right = sum(language == label for language, (_, label) in zip(found, labelled, strict=True))
    return f"{right / len(found):.1%} ({each * 1e6:,.0f} µs)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fasttext", type=Path, nargs="*", default=[], help="model files to compare as well")
    models = [LanguageModel("cld2"), LanguageModel("lingua")]
    models += [LanguageModel(file.name, file) for file in parser.parse_args().fasttext]
    print_machine()
    sets = labelled_sets()
    print_table(("Model", *sets), [(model.name, *(score(model, own) for own in sets.values())) for model in models])


if __name__ == "__main__":
    main()
