"""Undoes the chunking and compression of an HTTP body, going by its bytes where its headers may lie."""

import re
from collections.abc import Iterator
from io import BytesIO

from data_platform.sources.compression import (
    CorruptError,
    CutShortError,
    DamageError,
    codec_at,
    content_blocks,
    deflate_member,
)
from data_platform.sources.cursor import Cursor
from data_platform.sources.records import MAX_RECORD_BYTES

_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
_CUT_CHUNK_SIZE = re.compile(rb"\r?\n?[0-9a-fA-F]*\r?")
# A proxy may compress what the server already has.
_MOST_LAYERS = 3
_BROTLI_READ_BYTES = 4 << 10


def unwrap(body: bytes, headers: dict[str, str]) -> tuple[bytes, bool]:
    """The payload, and whether it is whole. Decompression stops just past MAX_RECORD_BYTES.

    Archives often hold a decoded body under the original headers, so a coding that does not apply is passed over.
    """
    declared = headers.get("content-length", "")
    is_whole = not (re.fullmatch(r"[0-9]{1,18}", declared) and int(declared) > len(body))
    if "chunked" in headers.get("transfer-encoding", "").lower():
        body, is_whole = _join_chunks(body) or (body, is_whole)
    codings = re.findall(r"\w+", headers.get("content-encoding", "").lower())
    for _ in range(_MOST_LAYERS):
        decoded = _decompress(body, codings.pop() if codings else "")
        if decoded is None:
            break
        body, is_whole = decoded
    return body, is_whole


def _join_chunks(body: bytes) -> tuple[bytes, bool] | None:
    joined = bytearray()
    offset = 0
    while line := _CHUNK_SIZE.match(body, offset):
        size = int(line[1], 16)
        if size == 0:
            return bytes(joined), True
        offset = min(line.end() + size, len(body))
        joined += body[line.end() : offset]
    return (bytes(joined), False) if offset and _CUT_CHUNK_SIZE.fullmatch(body, offset) else None


def _decompress(body: bytes, coding: str) -> tuple[bytes, bool] | None:
    stream = BytesIO(body)
    has_magic = codec_at(stream) is not None
    if has_magic:
        blocks = content_blocks(stream)
    elif coding == "deflate":
        # Servers send it both with and without its zlib wrapper.
        has_wrapper = body[:1] != b"" and body[0] % 16 == 8 and int.from_bytes(body[:2]) % 31 == 0
        blocks = deflate_member(stream, 15 if has_wrapper else -15)
    elif coding == "br":
        blocks = _brotli(stream)
    else:
        return None
    cursor = Cursor(blocks)
    payload = cursor.peek(MAX_RECORD_BYTES + 1)
    is_corrupt = isinstance(cursor.damage, CorruptError)
    if has_magic and (is_corrupt or (cursor.damage and not payload)):
        raise DamageError("the compressed HTTP body is corrupt or cut short")
    if not has_magic and (is_corrupt or not payload):
        return None
    return payload, not isinstance(cursor.damage, CutShortError)


def _brotli(stream: BytesIO) -> Iterator[bytes]:
    from fastwarc.stream_io import BrotliReader

    reader = BrotliReader(stream)
    try:
        while block := reader.read(_BROTLI_READ_BYTES):
            yield block
    except OSError:
        # Brotli has no checksum, and its reader reports a cut as it does any other error.
        raise CutShortError from None
