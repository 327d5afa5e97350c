"""Files that are one record each, and files that have no reader."""

import subprocess
import sys

import pytest
from reading import CODECS, PROSE, outcomes, records_of, write

from data_platform.sources.records import MAX_RECORD_BYTES, Record


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(("name", "field"), [("a.HTM", "html"), ("notes.v2.md", "text"), ("main.py", "text")])
def test_a_file_is_one_record(tmp_path, name, field, encoding, codec):
    path = write(tmp_path, name + codec, CODECS[codec](PROSE.encode(encoding)))
    assert records_of(path, 10) == [Record(0, **{field: PROSE})]


@pytest.mark.parametrize("text", ["", f'<meta charset="gb2312"> {PROSE}', "ends in \ufffd", "café"])
def test_text_is_read_exactly(tmp_path, text):
    assert records_of(write(tmp_path, "a.md", text.encode())) == [Record(0, text=text)]


@pytest.mark.parametrize(
    ("name", "make", "fault"),
    [
        ("a.pdf", lambda: b"%PDF-", "unsupported_format"),
        ("txt", lambda: b"", "unsupported_format"),
        ("a.txt", lambda: bytes(range(256)), "not_text"),
        ("a.txt.gz", lambda: CODECS[".gz"](PROSE.encode())[:-12], "unreadable"),
        ("a.html.zst", lambda: CODECS[".zst"](b"a" * (MAX_RECORD_BYTES + 1)), "too_large"),
    ],
)
def test_a_file_without_text_is_one_fault(tmp_path, name, make, fault):
    records = records_of(write(tmp_path, name, make()))
    assert outcomes(records) == [fault]
    assert records[0].detail.startswith(f"{name}: ")


def test_the_jsonl_reader_loads_no_other_formats_libraries():
    script = "import sys, data_platform.sources.formats, data_platform.sources.jsonl; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyarrow", "numpy", "w3lib", "fastwarc"} & set(loaded)
