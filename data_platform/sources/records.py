"""What every reader takes and gives: pieces of input files, and the records in them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MAX_RECORD_BYTES = 32 << 20


@dataclass(frozen=True, slots=True)
class InputFile:
    """One file of a snapshot. `path` is relative to the source's folder, with forward slashes."""

    path: str
    location: Path
    size: int


@dataclass(frozen=True, slots=True)
class Piece:
    """The part of a file that one worker reads. With the file's content, `start` and `end` identify it."""

    file: InputFile
    start: int
    end: int
    data: bytes | None = field(default=None, repr=False)


@dataclass(slots=True)
class Record:
    """One record as its file held it: `text`, or `html` still to be extracted, or the `fault` that left it with none.

    `position` is unique and ascending within a file, and does not depend on how the file was cut into pieces.
    `fault` is a reason's name, and `detail` gives the file, the place and the cause, quoting no content.
    """

    position: int
    text: str | None = None
    html: str | None = None
    url: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None
    detail: str | None = None
