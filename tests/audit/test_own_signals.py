import shutil

import pytest
from workshop import ANY_LOSS, english

from data_platform.errors import PlatformError, UsageError

SOURCES = {"web": {"path": "a.jsonl"}}
COUNTING = """
from helpers.scale import FACTOR

def size(texts, offset):
    with open("calls.log", "a") as log:
        log.write("." * len(texts))
    return [len(text) * FACTOR + offset + len(open("model/weights").read()) for text in texts]
"""


@pytest.fixture
def shop(shop):
    return shop.texts("a.jsonl", [english(seed, 60 + 10 * seed) for seed in range(10)])


def test_an_own_signal_is_computed_once_for_living_records_and_again_when_its_code_or_files_change(shop):
    shop.write("own.py", COUNTING).write("helpers/scale.py", "FACTOR = 1").write("model/weights", "")
    signal = {"function": "own.py:size", "batch": 4, "options": {"offset": 0.5}, "files": "model"}

    def computed(least, **rules):
        shop.write("calls.log", "")
        rules["min_words"] = {"signal": "words", "min": least}
        shop.recipe(sources=SOURCES, signals={"size": signal}, rules=rules, checks=ANY_LOSS).run()
        return len((shop.root / "calls.log").read_text())

    assert computed(100) == 6
    assert [r["size"] for r in shop.records("mixture")] == [
        len(r["text"]) + 0.5 if r["kept"] else None for r in shop.records("cleaned")
    ]
    assert computed(80) == 2
    assert computed(90) == computed(80) == 0
    shutil.rmtree(shop.project.store.work)
    assert computed(80, small={"signal": "size", "max": 700}) == 0
    assert "small" in shop.reasons("cleaned")
    shop.write("own.py", "# A comment changes nothing.\n" + COUNTING)
    assert computed(80) == 0
    for path, content in ("helpers/scale.py", "FACTOR = 2"), ("model/weights", "xyz"):
        shop.write(path, content)
        assert computed(80) == 8
    assert [r["size"] - 2 * len(r["text"]) for r in shop.records("cleaned", dropped=False)] == [3.5] * 8
    assert "FACTOR = 2" in (shop.root / "data/cleaned/web/all/code/helpers/scale.py").read_text()


def test_it_runs_in_worker_processes_and_at_the_last_stage(shop):
    shop.write("mine/base.py", "measure = len").write("mine/own.py", "from .base import measure as size")
    shop.texts("b.jsonl", [english(0, 60)])
    signals = {"size": {"function": "mine.own:size", "stage": "quality_scored"}}
    shop.recipe(sources=SOURCES | {"zz": {"path": "b.jsonl"}}, signals=signals).run(workers=2)
    *kept, duplicate = shop.records("quality_scored")
    assert [record["size"] for record in kept] == [len(record["text"]) for record in kept]
    assert (duplicate["reason"], duplicate["size"]) == ("exact_duplicate", None)


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("def other(text): pass", UsageError, "line .*does not define `size`"),
        ("def size(:", UsageError, r"own\.py, line 1"),
        (
            "def size(text):\n    return 1 / 0",
            PlatformError,
            r"`size` failed on record \w{32}: ZeroDiv.*own\.py, line 2",
        ),
        ("def size(text): return '3'", PlatformError, "should return a number"),
        ("import absent_module\ndef size(text): pass", PlatformError, "could not be loaded"),
    ],
)
def test_a_faulty_function_is_named_with_its_place(shop, code, error, message):
    with pytest.raises(error, match=message):
        shop.write("own.py", code).recipe(sources=SOURCES, signals={"size": "own.py:size"}).run()
