"""Reads an archive that is gzipped record by record, and finds places to cut it without decompressing it all."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

from data_platform.sources.compression import (
    GZIP_MAGIC,
    DamageError,
    codec_at,
    deflate_member,
    is_padding,
    plain_blocks,
)
from data_platform.sources.cursor import Cursor
from data_platform.sources.frames import HEADER_BYTES, Dialect, Frame, walk

# A payload that is itself a .warc.gz can show through the member that holds it, but only inside a stored deflate
# block, which is shorter than this (RFC 1951, 3.2.4). So a longer run of sound members belongs to the file itself.
_PROOF_BYTES = 1 << 16
_STORED_HEADER = struct.Struct("<HH")
# Enough to see past a warcinfo record that was written as a member of its own.
_SAMPLED_MEMBERS = 3
_MAGIC = re.compile(re.escape(GZIP_MAGIC))


class Members:
    """The gzip members of an open archive."""

    def __init__(self, stream: BinaryIO, size: int, dialect: Dialect) -> None:
        self._stream, self._size, self._dialect = stream, size, dialect

    def hold_one_record_each(self) -> bool:
        """Whether the file begins as one that is gzipped record by record."""
        self._stream.seek(0)
        if codec_at(self._stream) != "gzip":
            return False
        for _ in range(_SAMPLED_MEMBERS):
            cursor = Cursor(deflate_member(self._stream))
            sound = [not frame.damage for frame in islice(walk(cursor, self._dialect), 2)]
            if cursor.damage:
                return sum(sound) < 2
            if sound != [True]:
                return False
        return True

    def cuts(self, shard_bytes: int) -> Iterator[int]:
        """Offsets about `shard_bytes` apart at which `frames` arrives, ending with the file's size."""
        offset = 0
        while (target := offset + shard_bytes) < self._size:
            if shard_bytes > _PROOF_BYTES:
                proved = (start for start, end in self._runs(target) if end - start >= _PROOF_BYTES)
                offset = next(proved, self._size)
            while offset < target:
                offset = self._end_of(offset) or self._resume(offset)
            if offset < self._size:
                yield offset
        yield self._size

    def frames(self, start: int, end: int) -> Iterator[tuple[int, Frame]]:
        """The frames of the members that begin in this range, each with its position."""
        while start < end:
            self._stream.seek(start)
            if codec_at(self._stream) is None and is_padding(self._stream):
                return
            self._stream.seek(start)
            cursor = Cursor(deflate_member(self._stream))
            # Joined files can have members with several records. These count on from the member's offset.
            yield from enumerate(walk(cursor, self._dialect), start)
            start = self._resume(start) if cursor.damage else self._stream.tell()

    def _end_of(self, start: int) -> int | None:
        """Where the member at `start` ends, if it is sound."""
        self._stream.seek(start)
        with suppress(DamageError):
            for _ in deflate_member(self._stream):
                pass
            return self._stream.tell()
        return None

    def _resume(self, damaged: int) -> int:
        """The first sound member after a damaged one, leaving out any in its payload; else the file's size."""
        for start, end in self._runs(damaged + 1):
            if end - start >= _PROOF_BYTES or end == self._size or not self._may_be_stored(start, damaged):
                return start
        return self._size

    def _runs(self, offset: int) -> Iterator[tuple[int, int]]:
        """Where runs of sound members start and end, from `offset` on. A run is followed no further than proof."""
        while True:
            self._stream.seek(offset)
            cursor = Cursor(plain_blocks(self._stream), offset)
            if not cursor.skip_to(_MAGIC, len(GZIP_MAGIC)):
                return
            start = end = cursor.offset
            self._stream.seek(start)
            if self._dialect.opening.match(Cursor(deflate_member(self._stream)).peek(HEADER_BYTES)):
                while end - start < _PROOF_BYTES and (reached := self._end_of(end)):
                    end = reached
            if end > start:
                yield start, end
            offset = max(start + 1, end)

    def _may_be_stored(self, offset: int, member: int) -> bool:
        """Whether the member has what could be the header of a stored block that covers this offset."""
        start = self._stream.seek(max(member, offset - _PROOF_BYTES - _STORED_HEADER.size))
        before = self._stream.read(offset - start)
        headers = (_STORED_HEADER.unpack_from(before, at) for at in range(len(before) - _STORED_HEADER.size + 1))
        return any(
            length ^ complement == 0xFFFF and data + length > len(before)
            for data, (length, complement) in enumerate(headers, _STORED_HEADER.size)
        )
