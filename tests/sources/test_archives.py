"""Web archives: which records count, how bodies are decoded, and what damage costs."""

import gzip
import random
import tracemalloc
import zlib

import brotli
import pytest
from reading import CODECS, PROSE, by_member, flipped, outcomes, records_of, response, warc_record, write

from data_platform.sources.records import MAX_RECORD_BYTES

PAGE = f"<html><p>{PROSE}</p></html>"
BODY = PAGE.encode()
PAGES = [f"<p>page {number} {random.Random(number).randbytes(200).hex()}" for number in range(12)]
CAPTURES = [response(page.encode()) for page in PAGES]
LAYOUTS = {
    "a.warc": b"".join,
    "members.warc.gz": by_member,
    "whole.warc.gz": lambda records: CODECS[".gz"](b"".join(records)),
}


def chunked(body):
    parts = [body[start : start + 7] for start in range(0, len(body), 7)]
    return b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in [*parts, b""])


def read_one(folder, record):
    (only,) = records_of(write(folder, "a.warc", record))
    return only


def test_only_captures_are_records(tmp_path):
    plain = "Content-Type: text/plain\r\n"
    archive = [
        *(warc_record(b"a: b", kind) for kind in ("warcinfo", "request", "metadata")),
        warc_record(b"log", "resource", "<metadata://gnu.org/software/wget/warc/wget.log>", plain),
        response(BODY, url="<http://example.com/a>"),
        warc_record(b"converted", "conversion", extra=plain),
        warc_record(BODY, "resource", extra="Content-Type: text/html\r\n"),
        warc_record(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\n\r\n" + BODY),
        warc_record(b"", "revisit"),
        response(BODY, status=404),
        response(b"GIF", content_type="image/gif"),
        response(b"%PDF-1.7 served as a page"),
    ]
    records = records_of(write(tmp_path, "A.WARC", b"".join(archive)))
    assert outcomes(records) == [PAGE, "converted", PAGE, PAGE, "revisit", "http_status", "not_text", "not_text"]
    assert (records[0].position, records[0].url) == (len(b"".join(archive[:4])), "http://example.com/a")
    assert records[0].meta == {"date": "2026-01-02T03:04:05Z", "warc_record_id": "<urn:uuid:1>"}
    assert records[1].text == "converted"
    assert records[5].detail == f"A.WARC, byte {records[5].position}: HTTP status 404"


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (chunked(BODY), ["Transfer-Encoding: chunked"]),
        (chunked(CODECS[".gz"](BODY)), ["transfer-encoding: Chunked", "Content-Encoding: gzip"]),
        (zlib.compress(BODY), ["Content-Encoding: deflate"]),
        (zlib.compress(BODY, wbits=-15), ["Content-Encoding: deflate"]),
        (brotli.compress(BODY), ["Content-Encoding: br"]),
        (CODECS[".zst"](BODY), ["Content-Encoding: zstd"]),
        (CODECS[".gz"](brotli.compress(BODY)), ["Content-Encoding: br, gzip"]),
        (CODECS[".gz"](BODY), []),
        *((BODY, ["Transfer-Encoding: chunked", f"Content-Encoding: {name}"]) for name in ("gzip", "br", "deflate")),
    ],
    ids=range(11),
)
def test_bodies_are_decoded_whatever_the_headers_claim(tmp_path, body, headers):
    record = read_one(tmp_path, response(body, *headers))
    assert record.html == PAGE
    assert "truncated" not in record.meta


def test_gb2312_is_read_as_its_superset(tmp_path):
    assert read_one(tmp_path, response(PAGE.encode("gbk"), content_type="text/html; charset=gb2312")).html == PAGE


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("declared", [True, False])
def test_a_payload_cut_inside_a_character_keeps_what_is_whole(tmp_path, encoding, declared):
    content_type = f"text/html; charset={encoding}" if declared else "text/html"
    record = read_one(tmp_path, response(f"<p>{PROSE}".encode(encoding)[:-1], content_type=content_type))
    assert (record.html, record.meta["truncated"]) == (f"<p>{PROSE[:-1]}", True)


@pytest.mark.parametrize(
    "capture",
    [
        response(BODY[:-7], extra="WARC-Truncated: length\r\n"),
        response(BODY[:-7], f"Content-Length: {len(BODY)}"),
        response(chunked(BODY)[:-20], "Transfer-Encoding: chunked"),
        response(gzip.compress(BODY, 0)[:-15], "Content-Encoding: gzip"),
    ],
    ids=["flag", "length", "chunked", "gzip"],
)
def test_a_short_payload_is_kept_and_marked(tmp_path, capture):
    record = read_one(tmp_path, capture)
    assert PROSE in record.html
    assert PAGE.startswith(record.html)
    assert record.meta["truncated"]


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_file_cut_short_keeps_its_whole_records(tmp_path, name):
    records = records_of(write(tmp_path, name, LAYOUTS[name](CAPTURES)[:-100]))
    assert outcomes(records) == [*PAGES[:-1], "unreadable"]
    assert "cut short" in records[-1].detail


@pytest.mark.parametrize("offset", [3, 40, 200, -6])
@pytest.mark.parametrize("damaged", [{0}, {5}, {3, 6, 11}])
def test_a_corrupt_member_costs_only_itself(tmp_path, damaged, offset):
    members = [by_member([capture]) for capture in CAPTURES]
    data = b"".join(flipped(member, offset) if at in damaged else member for at, member in enumerate(members))
    expected = ["unreadable" if at in damaged else page for at, page in enumerate(PAGES)]
    assert outcomes(records_of(write(tmp_path, "a.warc.gz", data))) == expected


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("damaged", [0, 5])
@pytest.mark.parametrize(
    ("old", "new"),
    [(b"WARC/1.0", b"WORK"), (b"Length: ", b"Length: x"), (b"Length: ", b"Length: 1"), (b"<p>", b"<p>longer")],
)
def test_a_damaged_header_costs_only_its_record(tmp_path, name, damaged, old, new):
    captures = [capture.replace(old, new) if at == damaged else capture for at, capture in enumerate(CAPTURES)]
    records = records_of(write(tmp_path, name, LAYOUTS[name](captures)), 2000)
    assert outcomes(records) == [*PAGES[:damaged], "unreadable", *PAGES[damaged + 1 :]]


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
@pytest.mark.parametrize("pack", [b"".join, by_member])
def test_an_archive_inside_a_payload_is_not_read_as_the_files_own(tmp_path, name, pack):
    nested = response(pack(CAPTURES * 60), content_type="application/warc")
    captures = [*CAPTURES, nested, *CAPTURES]
    # Level 0 stores the payload as it is, so its members can be seen from outside.
    data = by_member(captures, level=0) if name.endswith("gz") else b"".join(captures)
    for shard_bytes in (3000, 70_000, 100_000):
        assert outcomes(records_of(write(tmp_path, name, data), shard_bytes)) == [*PAGES, "not_text", *PAGES]
    assert outcomes(records_of(write(tmp_path, name, data[:150_000]))) == [*PAGES, "unreadable"]


def test_joined_archives_keep_every_record(tmp_path):
    data = by_member(CAPTURES[:6]) + by_member([b"".join(CAPTURES[6:])]) + bytes(100)
    assert outcomes(records_of(write(tmp_path, "a.warc.gz", data), 1000)) == PAGES


@pytest.mark.parametrize("name", LAYOUTS)
def test_an_oversized_record_is_passed_over_without_being_held(tmp_path, name):
    path = write(
        tmp_path, name, LAYOUTS[name]([CAPTURES[0], response(b"a" * (MAX_RECORD_BYTES + 99_999)), CAPTURES[1]])
    )
    tracemalloc.start()
    records = records_of(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcomes(records) == [PAGES[0], "too_large", PAGES[1]]
    assert peak < MAX_RECORD_BYTES / 4


def test_a_body_that_inflates_past_the_limit_is_too_large(tmp_path):
    bomb = CODECS[".zst"](b"a" * MAX_RECORD_BYTES) * 1000
    assert read_one(tmp_path, response(bomb, "Content-Encoding: zstd")).fault == "too_large"
