"""The readers against real files, with warcio and Python's json as the references."""

import gzip
import hashlib
import json

from reading import records_of, write
from w3lib.encoding import html_to_unicode
from warcio.archiveiterator import ArchiveIterator


def captures_by_warcio(path, folder):
    data = path.read_bytes()
    # warcio refuses a file that is gzipped as a whole.
    with write(folder, "plain", gzip.decompress(data) if path.suffix == ".gz" else data).open("rb") as stream:
        for record in ArchiveIterator(stream, arc2warc=True):
            url = record.rec_headers["WARC-Target-URI"]
            if record.rec_type == "revisit":
                yield url, "revisit"
            elif record.rec_type in {"response", "conversion"}:
                content_type = (record.http_headers or record.rec_headers)["Content-Type"]
                if path.parent.name == "pages":  # saved as UTF-8, some with their old declaration still in them
                    content_type = "text/html; charset=utf-8"
                yield url, html_to_unicode(content_type, record.content_stream().read(), url=url)[1]


def test_archives_give_what_warcio_gives(shared_data, tmp_path):
    for path in [*(shared_data / "warc").iterdir(), *(shared_data / "pages").glob("[acw]*.warc.gz")]:
        found = [(record.url, record.fault or record.html or record.text) for record in records_of(path, 100_000)]
        assert found == list(captures_by_warcio(path, tmp_path)), path.name


def test_corpora_give_a_text_for_every_line(shared_data):
    for path in [*(shared_data / "web").iterdir(), *(shared_data / "reference").iterdir()]:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as stream:
            rows = [json.loads(line) for line in stream]
        expected = [
            "\n".join(row["lines"]) if "lines" in row else row.get("raw_content", row.get("text")) for row in rows
        ]
        assert [record.text for record in records_of(path, 100_000)] == expected, path.name


def test_legacy_encodings_come_out_exact(shared_data, tmp_path):
    wrong = set()
    for entry in map(json.loads, (shared_data / "encoding" / "legacy_index.jsonl").read_text().splitlines()):
        source = shared_data / "encoding" / entry["file"]
        (record,) = records_of(write(tmp_path, "a.txt" if source.suffix == ".txt" else "a.html", source.read_bytes()))
        if hashlib.sha256((record.text or record.html).encode()).hexdigest() != entry["utf8_sha256"]:
            wrong.add(source.name)
    # Browsers and Python map a few EUC-JP characters differently; the other is guessed as windows-1250.
    assert wrong <= {"aivy.co.jp.xml", "_mozilla_bug421271_text.html"}
