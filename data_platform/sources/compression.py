"""Decompresses gzip and zstd in blocks of bounded size, whatever the compression ratio."""

import re
from collections.abc import Iterator
from functools import partial
from io import SEEK_CUR
from typing import BinaryIO, cast

from isal import isal_zlib

GZIP_MAGIC = b"\x1f\x8b\x08"
BLOCK_BYTES = 256 << 10
# A frame, or the skippable frame that pzstd writes first.
_ZSTD_MAGIC = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_GZIP_FEED_BYTES = 16 << 10
# zstandard cannot cap its output, and expands up to 32,768 times: this feed gives at most 16 MiB.
_ZSTD_FEED_BYTES = 512
# The window of `zstd --long=31`.
_ZSTD_WINDOW_BYTES = 1 << 31
# isal's stubs declare the class as an instance.
_InflateError = cast(type[Exception], isal_zlib.error)


class DamageError(Exception):
    """A stream cannot be read further. The message is the cause, and quotes no content."""


class CorruptError(DamageError):
    """Damage that also casts doubt on the bytes just before it."""


class CutShortError(DamageError):
    """The stream ends too early; what came before is sound."""

    def __init__(self) -> None:
        super().__init__("the file is cut short")


def codec_at(stream: BinaryIO) -> str | None:
    """The compression that starts at the stream's position. Names are not trusted: downloads often unpack a .gz."""
    head = stream.read(4)
    stream.seek(-len(head), SEEK_CUR)
    if head.startswith(GZIP_MAGIC):
        return "gzip"
    return "zstd" if _ZSTD_MAGIC.match(head) else None


def plain_blocks(stream: BinaryIO) -> Iterator[bytes]:
    """The rest of a stream, as it is."""
    return iter(partial(stream.read, BLOCK_BYTES), b"")


def is_padding(stream: BinaryIO) -> bool:
    """Whether the rest of a stream is only the zeros or newlines that some writers add."""
    return not any(block.strip(b"\0\r\n") for block in plain_blocks(stream))


def content_blocks(stream: BinaryIO) -> Iterator[bytes]:
    """The rest of a stream, decompressed if it is compressed. Raises DamageError after the last sound block."""
    if codec_at(stream) is None:
        yield from plain_blocks(stream)
        return
    while codec := codec_at(stream):
        yield from deflate_member(stream) if codec == "gzip" else _zstd_frame(stream)
    if not is_padding(stream):
        raise DamageError("the compressed data is followed by bytes that cannot be read")


def deflate_member(stream: BinaryIO, wbits: int = 31) -> Iterator[bytes]:
    """The content of one gzip member (or, by `wbits`, zlib or raw stream). Leaves the stream just past it."""
    inflater = isal_zlib.decompressobj(wbits)
    while not inflater.eof:
        feed = inflater.unconsumed_tail or stream.read(_GZIP_FEED_BYTES)
        try:
            block = inflater.decompress(feed, BLOCK_BYTES)
        except _InflateError:
            raise CorruptError("corrupt gzip data") from None
        if block:
            yield block
        elif not feed and not inflater.eof:
            raise CutShortError
    stream.seek(-len(inflater.unused_data), SEEK_CUR)


def _zstd_frame(stream: BinaryIO) -> Iterator[bytes]:
    import zstandard

    # Unlike `stream_reader`, this interface tells a finished frame from one that is cut short.
    inflater = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW_BYTES).decompressobj()
    while not inflater.eof:
        feed = stream.read(_ZSTD_FEED_BYTES)
        if not feed:
            raise CutShortError
        try:
            block = inflater.decompress(feed)
        except zstandard.ZstdError:
            raise CorruptError("corrupt zstd data") from None
        for start in range(0, len(block), BLOCK_BYTES):
            yield block[start : start + BLOCK_BYTES]
    stream.seek(-len(inflater.unused_data), SEEK_CUR)
