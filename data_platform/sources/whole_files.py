"""Reads a file that is a single record."""

from collections.abc import Iterator

from data_platform.sources import decoding
from data_platform.sources.compression import content_blocks
from data_platform.sources.cursor import Cursor
from data_platform.sources.records import MAX_RECORD_BYTES, TOO_LARGE, InputFile, Piece, Record


def cut(file: InputFile, shard_bytes: int) -> Iterator[Piece]:
    """The file, as one piece."""
    yield Piece(file, 0, file.size)


def read_whole(file: InputFile, *, is_html: bool) -> Iterator[Record]:
    """The file's one record."""
    with file.location.open("rb") as stream:
        cursor = Cursor(content_blocks(stream))
        too_large = cursor.peek(1, ahead=MAX_RECORD_BYTES)
        if too_large:
            yield Record(0).refuse("too_large", file.path, TOO_LARGE)
        elif cursor.damage:
            yield Record(0).refuse("unreadable", file.path, str(cursor.damage))
        else:
            yield decoding.fill(Record(0), file.path, cursor.peek(MAX_RECORD_BYTES), is_html=is_html)
