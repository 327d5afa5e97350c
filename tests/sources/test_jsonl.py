"""JSON Lines and JSON arrays: fields, spellings and faults."""

import json

import orjson
import pytest
from reading import CODECS, PROSE, lines, outcomes, records_of, write

from data_platform.sources.json_layout import as_lines
from data_platform.sources.records import MAX_RECORD_BYTES

ROWS = [{"text": f'{PROSE} {number} \\"],[{{\\', "id": number, "tags": [{"a": [1, 2]}]} for number in range(1000)]
TEXTS = [row["text"] for row in ROWS]


def read_one(folder, line, text_field=None):
    (only,) = records_of(write(folder, "a.jsonl", line.encode()), text_field=text_field)
    return only


def test_one_bad_byte_costs_one_line(tmp_path):
    records = records_of(write(tmp_path, "a.jsonl", lines(ROWS).replace(b" 499 ", b"\xff")), 4000)
    assert outcomes(records) == [*TEXTS[:499], "unreadable", *TEXTS[500:]]
    assert (records[499].position, records[499].detail) == (500, "a.jsonl, line 500: invalid UTF-8")


SPELLINGS = {
    "bom_crlf.jsonl": b"\xef\xbb\xbf" + lines(ROWS).replace(b"\n", b"\r\n") + b"\r\n \n",
    "no_last_newline.JSONL": lines(ROWS)[:-1],
    "joined.jsonl": lines(ROWS[:5]) + b"\xef\xbb\xbf" + lines(ROWS[5:]),
    "utf16.jsonl": lines(ROWS).decode().encode("utf-16"),
    "utf16_no_bom.jsonl": lines(ROWS).decode().encode("utf-16-be"),
    "c4.json.gz": CODECS[".gz"](lines(ROWS[:5])) + CODECS[".gz"](lines(ROWS[5:])),
    "frames.jsonl.zst": CODECS[".zst"](lines(ROWS[:5])) + CODECS[".zst"](lines(ROWS[5:])),
    "unpacked.jsonl.gz": lines(ROWS),
    "array.json": json.dumps(ROWS).encode(),
    "indented.json.gz": CODECS[".gz"](json.dumps(ROWS, indent=2).encode("utf-8-sig")),
    "jq.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_other_spellings_give_the_same_records(tmp_path, name):
    expected = records_of(write(tmp_path, "a.jsonl", lines(ROWS)))
    assert records_of(write(tmp_path, name, SPELLINGS[name]), 4000) == expected


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_an_array_is_split_alike_wherever_its_blocks_end(size):
    data = json.dumps(ROWS[:3], indent=1).encode()
    laid_out = b"".join(as_lines((data[at : at + size] for at in range(0, len(data), size)), in_array=True))
    assert [json.loads(line) for line in laid_out.splitlines()] == ROWS[:3]


def test_blank_lines_count_as_lines_but_are_not_records(tmp_path):
    records = records_of(write(tmp_path, "a.jsonl", b'[1]\n\n{"text": "a"}\n{"secret\n'))
    assert [(record.position, record.detail) for record in records] == [
        (1, "a.jsonl, line 1: not a JSON object"),
        (3, None),
        (4, "a.jsonl, line 4: invalid JSON at character 2"),
    ]


def test_gbk_is_named_as_the_likely_cause(tmp_path):
    (record,) = records_of(write(tmp_path, "a.jsonl", lines(ROWS[:1]).decode().encode("gbk")))
    assert "GBK" in record.detail


@pytest.mark.parametrize("name", ["c4.json.gz", "frames.jsonl.zst", "array.json"])
def test_a_file_cut_short_keeps_its_whole_rows(tmp_path, name):
    *kept, last = records_of(write(tmp_path, name, SPELLINGS[name][:-30]))
    assert len(kept) >= 5
    assert outcomes(kept) == TEXTS[: len(kept)]
    assert (last.position, last.fault) == (len(kept) + 1, "unreadable")
    assert "cut short" in last.detail


@pytest.mark.parametrize("shard_bytes", [4000, 2 * MAX_RECORD_BYTES])
def test_an_oversized_line_costs_only_itself(tmp_path, shard_bytes):
    data = lines(ROWS[:1]) + b'{"text": "' + b"a" * MAX_RECORD_BYTES + b'"}\n' + lines(ROWS[1:2])
    records = records_of(write(tmp_path, "a.jsonl.zst", CODECS[".zst"](data)), shard_bytes)
    assert outcomes(records) == [TEXTS[0], "too_large", TEXTS[1]]
    assert records[2].position == 3


@pytest.mark.parametrize(
    ("row", "text_field", "expected"),
    [
        ({"body": "b", "Content": "c", "id": 7}, None, ("c", None, None, {"body": "b", "id": 7})),
        ({"lines": ["a", "b"], "url": "u"}, None, ("a\nb", None, "u", {})),
        ({"html": "<p>", "url": 3}, None, (None, "<p>", None, {"url": 3})),
        ({"html": "<p>", "TEXT": "t"}, None, ("t", None, None, {"html": "<p>"})),
        ({"text": None, "meta": {"url": "u"}}, None, ("", None, "u", {"meta": {"url": "u"}})),
        ({"text": "t", "正文": "z"}, "正文", ("z", None, None, {"text": "t"})),
        ({"text": float("nan"), "x": [float("nan"), -1e999]}, None, ("", None, None, {"x": [None, "-Infinity"]})),
        ({"text": "a\ud83db😀\\ud83d", "\udc00k": 1}, None, ("ab😀\\ud83d", None, None, {"k": 1})),
    ],
)
def test_fields_are_sorted_into_text_url_and_meta(tmp_path, row, text_field, expected):
    record = read_one(tmp_path, json.dumps(row), text_field)
    assert (record.text, record.html, record.url, record.meta) == expected


@pytest.mark.parametrize("number", [2**64 - 1, 2**64, -(2**63) - 1, 10**20, 10**30 + 1, 10**400, 1.5e300])
def test_large_numbers_are_not_altered(tmp_path, number):
    record = read_one(tmp_path, json.dumps({"text": "t", "ids": [number]}))
    assert repr(json.loads(orjson.dumps(record.meta))) == repr({"ids": [number]})


def test_deep_nesting_is_kept_or_refused_but_never_raises(tmp_path):
    record = read_one(tmp_path, '{"text": "t", "deep": ' + "[" * 400 + "]" * 400 + "}")
    assert (record.text, orjson.dumps(record.meta).count(b"[")) == ("t", 400)
    assert read_one(tmp_path, '{"text": "t", "deep": ' + "[" * 50_000 + "]" * 50_000 + "}").fault == "unreadable"


@pytest.mark.parametrize("row", [{"title": "secret", "id": 1}, {"title": "secret", "text": {"en": "secret"}}])
def test_a_row_without_text_lists_its_keys_and_keeps_its_meta(tmp_path, row):
    record = read_one(tmp_path, json.dumps(row))
    assert (record.fault, record.meta) == ("no_text_field", row)
    assert ", ".join(row) in record.detail
    assert "set `text_field`" in record.detail
    assert "secret" not in record.detail
