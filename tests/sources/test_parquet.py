"""Parquet: its types as JSON, and what damage costs."""

import datetime
import decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import outcomes, pieces_of, records_of, write

from data_platform.sources.records import MAX_RECORD_BYTES

COLUMNS = {
    "day": (pa.array([datetime.date(2026, 1, 2)]), "2026-01-02"),
    "moment": (pa.array([1_000_000_001], pa.timestamp("ns", "UTC")), "1970-01-01 00:00:01.000000001Z"),
    "clock": (pa.array([datetime.time(3, 4, 5)]), "03:04:05.000000"),
    "wait": (pa.array([5], pa.duration("ns")), 5),
    "price": (pa.array([decimal.Decimal("12345678901234567890.10")]), "12345678901234567890.10"),
    "blobs": (pa.array([[b"abc", b"\xff"]]), ["abc", {"base64": "/w=="}]),
    "counts": (pa.array([[(1, 2.5)]], pa.map_(pa.int8(), pa.float32())), {"1": 2.5}),
    "nested": (pa.array([{"at": [datetime.date(2026, 1, 2)]}]), {"at": ["2026-01-02"]}),
    "label": (pa.array(["web"]).dictionary_encode(), "web"),
    "score": (pa.array([float("inf")]), "Infinity"),
    "nothing": (pa.array([None]), None),
}


def write_table(folder, columns, **options):
    pq.write_table(pa.table(columns), folder / "a.parquet", **options)
    return folder / "a.parquet"


@pytest.mark.parametrize("shard_bytes", [10, 1 << 20])
def test_every_type_reaches_meta_as_json(tmp_path, shard_bytes):
    columns = {"Text": [b"hello"], "url": ["u"], **{name: column for name, (column, _) in COLUMNS.items()}}
    (record,) = records_of(write_table(tmp_path, columns), shard_bytes)
    assert (record.position, record.text, record.url) == (1, "hello", "u")
    assert record.meta == {name: expected for name, (_, expected) in COLUMNS.items()}


def test_a_repeated_text_weighs_as_much_as_its_copies(tmp_path):
    path = write_table(tmp_path, {"text": ["a" * 10_000] * 1000})
    assert len(pieces_of(path, 1_000_000)) >= 7
    assert outcomes(records_of(path, 1_000_000)) == ["a" * 10_000] * 1000


def test_a_map_whose_keys_repeat_keeps_every_pair(tmp_path):
    maps = pa.array([[("a", 1), ("a", 2)], [("a", 3)]], pa.map_(pa.string(), pa.int8()))
    records = records_of(write_table(tmp_path, {"text": ["x", None], "map": maps}))
    assert [(record.text, record.meta["map"]) for record in records] == [("x", [["a", 1], ["a", 2]]), ("", {"a": 3})]


def test_a_bad_or_oversized_value_costs_only_its_row(tmp_path):
    texts = pa.array([b"a", b"\xff", b"b" * (MAX_RECORD_BYTES + 1), b"c"]).view(pa.string())
    assert outcomes(records_of(write_table(tmp_path, {"text": texts}))) == ["a", "unreadable", "too_large", "c"]


def test_a_corrupt_row_group_costs_only_its_rows(tmp_path):
    path = write_table(tmp_path, {"text": list("abcdef")}, row_group_size=2, use_dictionary=False)
    page = pq.read_metadata(path).row_group(1).column(0).data_page_offset
    data = path.read_bytes()
    records = records_of(write(tmp_path, "a.parquet", data[:page] + b"\xff" * 8 + data[page + 8 :]))
    assert outcomes(records) == ["a", "b", "unreadable", "e", "f"]
    assert records[2].detail == "a.parquet, rows 3 to 4: corrupt Parquet data"


def test_a_file_without_its_footer_is_one_unreadable_record(tmp_path):
    data = write_table(tmp_path, {"text": ["a"]}).read_bytes()
    assert outcomes(records_of(write(tmp_path, "a.parquet", data[:-20]))) == ["unreadable"]


def test_a_table_without_rows_has_no_records(tmp_path):
    assert records_of(write_table(tmp_path, {"text": pa.array([], pa.string())})) == []
