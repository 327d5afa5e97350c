"""Finds where the records of a web archive begin and end, and the next sound one after damage."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from data_platform.sources.compression import CorruptError, CutShortError
from data_platform.sources.cursor import Cursor
from data_platform.sources.records import MAX_RECORD_BYTES

HEADER_BYTES = 64 << 10
# A block holds HTTP headers as well as the payload.
LARGEST_BLOCK = MAX_RECORD_BYTES + HEADER_BYTES
_USUAL_HEADER_BYTES = 4 << 10
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n[ \t].*)*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Dialect:
    """How an archive format frames its records.

    `opening` matches the start of a record, and `separator` follows its block. `parse` takes bytes that begin with a
    header, and gives its fields, under their WARC names, and its size; or None if the header is not whole.
    """

    name: str
    opening: re.Pattern[bytes]
    separator: bytes
    parse: Callable[[bytes], tuple[dict[str, str], int] | None]


@dataclass(slots=True)
class Frame:
    """One record of an archive, or a damaged stretch. Of an `oversized` block, only the beginning is held."""

    start: int
    end: int = 0
    fields: dict[str, str] = field(default_factory=dict)
    header: bytes = b""
    block: bytes = b""
    oversized: bool = False
    damage: str | None = None


def parse_fields(data: bytes) -> tuple[dict[str, str], int] | None:
    """The fields of a WARC or HTTP header, by lower-case name, and the header's size. None if it does not end."""
    end = _BLANK_LINE.search(data, 0, HEADER_BYTES)
    if end is None:
        return None
    fields = _FIELD.findall(data[: end.start()].decode(errors="replace"))
    return {name.lower(): value.strip() for name, value in fields}, end.end()


def walk(cursor: Cursor, dialect: Dialect) -> Iterator[Frame]:
    """The frames from the cursor on. Each depends only on where it starts, so a walk can resume at any of them."""
    _skip_newlines(cursor)
    frame = None
    while cursor.peek(1):
        frame = _take(cursor, dialect)
        _skip_newlines(cursor)
        frame.end = cursor.offset
        ahead = cursor.peek(_USUAL_HEADER_BYTES)
        # A checksum fails only after the bytes that it covers have been handed out.
        if isinstance(cursor.damage, CorruptError) and not dialect.opening.match(ahead):
            frame.damage = str(cursor.damage)
            yield frame
            return
        yield frame
    if cursor.damage and not (frame and frame.damage):
        yield Frame(cursor.offset, cursor.offset, damage=str(cursor.damage))


def _take(cursor: Cursor, dialect: Dialect) -> Frame:
    frame = Frame(cursor.offset)
    head = cursor.peek(_USUAL_HEADER_BYTES)
    parsed = dialect.opening.match(head) and (dialect.parse(head) or dialect.parse(head := cursor.peek(HEADER_BYTES)))
    if not parsed or not re.fullmatch(r"[0-9]{1,18}", parsed[0].get("content-length", "")):
        return _give_up(frame, cursor, dialect, f"no whole {dialect.name} header here")
    frame.fields, size = parsed
    frame.header = head[:size]
    cursor.skip(size)
    length = int(frame.fields["content-length"])
    frame.oversized = length > LARGEST_BLOCK
    frame.block = cursor.peek(HEADER_BYTES if frame.oversized else length)
    if frame.oversized and len(frame.block) == HEADER_BYTES and cursor.may_hold(length):
        if not cursor.skip(length):
            frame.damage = str(cursor.damage or CutShortError())
    elif len(frame.block) < length:
        if _holds_archive(frame.block, dialect):
            cursor.skip(length)
        _give_up(frame, cursor, dialect, "the record is cut short, or its length is wrong")
    elif _ends_record(cursor.peek(_USUAL_HEADER_BYTES, ahead=length), dialect):
        cursor.skip(length)
    else:
        _give_up(frame, cursor, dialect, "the record does not end where its length says")
    return frame


def _give_up(frame: Frame, cursor: Cursor, dialect: Dialect, cause: str) -> Frame:
    if cursor.offset == frame.start:
        cursor.skip(1)
    resumed = cursor.skip_to(dialect.opening, _USUAL_HEADER_BYTES)
    frame.damage = cause if resumed or not cursor.damage else str(cursor.damage)
    return frame


def _ends_record(after: bytes, dialect: Dialect) -> bool:
    """Whether a block can end before these bytes. Writers differ in how many newlines they put there."""
    rest = after.lstrip(b"\r\n")
    return after.startswith(dialect.separator) or not rest or bool(dialect.opening.match(rest))


def _holds_archive(block: bytes, dialect: Dialect) -> bool:
    """Whether the payload is itself an archive, whose records must not pass for the file's own."""
    http = parse_fields(block) if block.startswith(b"HTTP/") else None
    return bool(dialect.opening.match(block[http[1] :] if http else block))


def _skip_newlines(cursor: Cursor) -> None:
    while padding := len(ahead := cursor.peek(64)) - len(ahead.lstrip(b"\r\n\0")):
        cursor.skip(padding)
