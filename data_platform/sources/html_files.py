"""Reads a saved web page as one record."""

from collections.abc import Iterator

from data_platform.sources.records import Piece, Record
from data_platform.sources.whole_files import cut, read_whole

__all__ = ["cut", "read"]


def read(piece: Piece, text_field: str | None) -> Iterator[Record]:
    return read_whole(piece.file, is_html=True)
