"""A file's records are the same however it is cut, and a large file spreads evenly."""

import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import CODECS, PROSE, by_member, flipped, lines, pieces_of, records_of, response, warc_record, write

ROWS = 150


def texts(rng):
    words = [PROSE, "WARC/1.0\r\n", '"', "\\", "},{", "]", "\n"]
    return [rng.randbytes(rng.randrange(1, 1500)).hex() + "".join(rng.choices(words, k=5)) for _ in range(ROWS)]


def rows(rng):
    return [{"text": text, "id": number} for number, text in enumerate(texts(rng))]


def captures(rng):
    asked = warc_record(b"GET / HTTP/1.1\r\n\r\n", "request")
    return [record for text in texts(rng) for record in (asked, response(text.encode()))]


def arc(rng):
    blocks = [b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n" + text.encode() for text in texts(rng)]
    return [b"http://example.com/ 192.0.2.1 20260102030405 text/html %d\n%b\n" % (len(b), b) for b in blocks]


def parquet(rng, group_rows):
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows(rng)), sink, row_group_size=group_rows)
    return sink.getvalue()


def in_blocks(data):
    return by_member(data[start : start + 5000] for start in range(0, len(data), 5000))


FILES = {
    "a.jsonl": lambda rng: lines(rows(rng)),
    "a.jsonl.gz": lambda rng: CODECS[".gz"](lines(rows(rng))),
    "a.ndjson.zst": lambda rng: CODECS[".zst"](lines(rows(rng))),
    "array.json": lambda rng: json.dumps(rows(rng), indent=1).encode(),
    "a.warc": lambda rng: b"".join(captures(rng)),
    "members.warc.gz": lambda rng: by_member(captures(rng)),
    "whole.warc.gz": lambda rng: CODECS[".gz"](b"".join(captures(rng))),
    "bgzip.warc.gz": lambda rng: in_blocks(b"".join(captures(rng))),
    "a.warc.zst": lambda rng: CODECS[".zst"](b"".join(captures(rng))),
    "a.arc": lambda rng: b"".join(arc(rng)),
    "a.arc.gz": lambda rng: by_member(arc(rng)),
    "a.arc.zst": lambda rng: CODECS[".zst"](b"".join(arc(rng))),
    "groups.parquet": lambda rng: parquet(rng, 4),
    "one_group.parquet": lambda rng: parquet(rng, ROWS),
    "a.parquet.gz": lambda rng: CODECS[".gz"](parquet(rng, 40)),
}


@pytest.mark.parametrize("name", FILES)
def test_a_sound_file_gives_every_record_from_even_pieces(tmp_path, name):
    path = write(tmp_path, name, FILES[name](random.Random(0)))
    assert [record.text or record.html for record in records_of(path, 20_000)] == texts(random.Random(0))
    *weights, last = (piece.end - piece.start for piece in pieces_of(path, 20_000))
    assert len(weights) > 4
    assert max(*weights, last) <= 40_000
    assert sum(weights) / len(weights) > 10_000


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("seed", range(5))
def test_records_do_not_depend_on_the_cuts_even_after_damage(tmp_path, name, seed):
    rng = random.Random(seed)
    data = FILES[name](rng)
    for _ in range(seed):
        at = rng.randrange(len(data))
        data = rng.choice([flipped(data, at), data[:at] + data[at + 300 :], data[: max(at, len(data) // 2)]])
    path = write(tmp_path, name, data)
    whole = records_of(path)
    assert whole
    for shard_bytes in (rng.randrange(1, 3000), rng.randrange(3000, 30_000), 66_000):
        assert records_of(path, shard_bytes) == whole


@pytest.mark.parametrize("name", ["a.jsonl", "a.warc", "members.warc.gz", "a.arc.gz", "groups.parquet"])
def test_a_seekable_file_is_cut_into_ranges(tmp_path, name):
    pieces = pieces_of(write(tmp_path, name, FILES[name](random.Random(0))), 66_000)
    assert len(pieces) > 1
    assert all(piece.data is None for piece in pieces)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json.gz", "a.warc", "a.warc.gz", "a.arc"])
def test_an_empty_file_is_one_piece_with_no_records(tmp_path, name):
    assert records_of(write(tmp_path, name, b"")) == []
