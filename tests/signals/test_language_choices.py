"""The language models that a recipe can choose, and the two Chinese scripts."""

import gzip
import http.server
import json
import os
import subprocess
import sys
import threading

import fasttext
import pyarrow as pa
import pytest
from workshop import BIN, ENTRIES

from data_platform.clean.repair import repair
from data_platform.errors import UsageError
from data_platform.signals.language import measure

TEXTS = [
    "The tide comes in twice a day.",
    "头发的颜色会随着年龄显著变化。",
    "頭髮的顏色會隨著年齡顯著變化。",
    "発展する東京の図書館です。",
]
SOURCE = {"path": "a.jsonl", "profile": "none"}


def cleaned(shop, column, source=SOURCE, **sections):
    shop.texts("a.jsonl", TEXTS).recipe(sources={"s": source}, languages="any", **sections).run("cleaned")
    return [record[column] for record in shop.records("cleaned")]


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.bin"
    path.write_text("".join(f"__label__{'cmn_Hani' if '的' in text else 'eng_Latn'} {text}\n" for text in ENTRIES))
    fasttext.train_supervised(
        str(path), dim=4, minn=1, maxn=1, bucket=5000, epoch=200, lr=1, thread=1, verbose=0
    ).save_model(str(path))
    return path.read_bytes()


def test_the_scripts_are_told_apart(shop):
    assert cleaned(shop, "script") == [None, "Hans", "Hant", None]


@pytest.mark.parametrize(("script", "chinese"), [("simplified", TEXTS[1]), ("traditional", TEXTS[2])])
def test_conversion_changes_chinese_alone(shop, script, chinese):
    assert cleaned(shop, "text", SOURCE | {"convert_chinese": script}) == [TEXTS[0], chinese, chinese, TEXTS[3]]


def test_lingua(shop):
    assert cleaned(shop, "language", language_model="lingua") == ["en", "zh", "zh", "ja"]


def test_a_fasttext_file_is_pinned_and_changing_it_extracts_nothing(shop, tiny_model):
    cleaned(shop, "language")
    text = shop.project.version().served("cleaned")[0].shards[0].parts["text"]
    assert cleaned(shop.write("lid.bin", tiny_model), "language", language_model="lid.bin")[:3] == ["en", "zh", "zh"]
    assert shop.project.version().served("cleaned")[0].shards[0].parts["text"] == text
    assert shop.write("lid.bin", b"not a model").states("cleaned") == {"s/all": "stale"}
    with pytest.raises(UsageError, match="not a fastText model"):
        shop.run()


def test_a_model_on_the_hub_is_downloaded_once(shop, tiny_model, tmp_path):
    asked = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200 if self.path == "/owner/lid/resolve/main/model.bin" else 404)
            for name, value in ("ETag", '"1"'), ("X-Repo-Commit", "a" * 40), ("Content-Length", len(tiny_model)):
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(tiny_model)

    shop.texts("a.jsonl", TEXTS[:2]).recipe(sources={"s": SOURCE}, language_model="hf://owner/lid/model.bin")
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "hub")}
        requests = []
        for _ in range(2):
            command = [BIN / "data-platform", "plan", "--json"]
            plan = subprocess.run(command, cwd=shop.root, env=os.environ | hub, capture_output=True, check=True)
            assert json.loads(plan.stdout)["added"] == 2
            requests.append(len(asked))
        server.shutdown()
    assert requests[0] == requests[1] > 0


def test_a_missing_extra_gives_the_install_command(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "lingua", None)
    with pytest.raises(UsageError, match=r"pip install '\.\[languages\]'"):
        cleaned(shop, "language", language_model="lingua")


@pytest.mark.parametrize(
    ("file", "field", "column", "label", "least"),
    [
        ("langid/xquad_paragraphs.jsonl.gz", "text", "language", None, 0.99),
        ("langid/lingua.jsonl.gz", "text", "language", None, 0.95),
        ("instruction/alpaca_zh.jsonl", "instruction", "language", "zh", 0.97),
        ("reference/wikipedia_zh_hans.jsonl", "text", "script", "Hans", 0.99),
        ("reference/wikipedia_zh_hant.jsonl.gz", "text", "script", "Hant", 0.99),
    ],
)
def test_accuracy_of_the_default(shared_data, file, field, column, label, least):
    with (gzip.open if file.endswith(".gz") else open)(shared_data / file, "rb") as lines:
        rows = [row for row in map(json.loads, lines) if row.get("kind", "sentences").startswith("sentence")]
    found = measure(pa.table({"text": repair([row[field] for row in rows]).texts}))[column].to_pylist()
    assert sum(got == (label or row["lang"]) for got, row in zip(found, rows, strict=True)) / len(rows) >= least
