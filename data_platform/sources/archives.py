"""Cuts and reads a web archive in any dialect, according to how it is compressed."""

from collections.abc import Iterator
from itertools import chain, pairwise, takewhile
from typing import BinaryIO

from data_platform.sources.captures import to_record
from data_platform.sources.compression import codec_at, content_blocks, plain_blocks
from data_platform.sources.cursor import Cursor
from data_platform.sources.frames import Dialect, Frame, walk
from data_platform.sources.members import Members
from data_platform.sources.records import InputFile, Piece, Record


def cut(dialect: Dialect, file: InputFile, shard_bytes: int) -> Iterator[Piece]:
    """Ranges of whole records where a worker can seek to them; else the records themselves."""
    with file.location.open("rb") as stream:
        members = Members(stream, file.size, dialect)
        if codec_at(stream) is None:
            cuts = _plain_cuts(_plain_frames(dialect, file, stream, 0), shard_bytes, file.size)
        elif members.hold_one_record_each():
            cuts = members.cuts(shard_bytes)
        else:
            stream.seek(0)
            yield from _carry(file, walk(Cursor(content_blocks(stream)), dialect), shard_bytes)
            return
        for start, end in pairwise(chain([0], cuts)):
            yield Piece(file, start, end)


def read(dialect: Dialect, piece: Piece, text_field: str | None) -> Iterator[Record]:
    """A record for each capture in the piece."""
    for position, frame in _frames_of(dialect, piece):
        if record := to_record(frame, piece.file.path, position):
            yield record


def _frames_of(dialect: Dialect, piece: Piece) -> Iterator[tuple[int, Frame]]:
    if piece.data is not None:
        yield from ((frame.start, frame) for frame in walk(Cursor(iter([piece.data]), piece.start), dialect))
        return
    with piece.file.location.open("rb") as stream:
        if codec_at(stream):
            yield from Members(stream, piece.file.size, dialect).frames(piece.start, piece.end)
        else:
            frames = _plain_frames(dialect, piece.file, stream, piece.start)
            yield from ((frame.start, frame) for frame in takewhile(lambda frame: frame.start < piece.end, frames))


def _plain_frames(dialect: Dialect, file: InputFile, stream: BinaryIO, start: int) -> Iterator[Frame]:
    stream.seek(start)
    return walk(Cursor(plain_blocks(stream), start, file.size), dialect)


def _plain_cuts(frames: Iterator[Frame], shard_bytes: int, size: int) -> Iterator[int]:
    """Follows the records' lengths, since a search could stop at a record inside another's payload."""
    last = 0
    for frame in frames:
        if frame.start - last >= shard_bytes:
            yield (last := frame.start)
    yield size


def _carry(file: InputFile, frames: Iterator[Frame], shard_bytes: int) -> Iterator[Piece]:
    data = bytearray()
    start = end = 0
    for frame in frames:
        is_refused = frame.damage or frame.oversized
        if data and (is_refused or frame.start - start >= shard_bytes):
            yield Piece(file, start, end, bytes(data))
            data.clear()
        if not is_refused:
            if not data:
                start = frame.start
            # The gap between records is kept, so that their offsets hold.
            data += b"\n" * (frame.start - start - len(data)) + frame.header + frame.block
            end = frame.end
        elif record := to_record(frame, file.path, frame.start):
            yield Piece(file, frame.start, frame.end, refusal=record)
    if data:
        yield Piece(file, start, end, bytes(data))
