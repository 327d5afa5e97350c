"""Walks forward through a stream of blocks, with as much look-ahead as its caller asks for."""

import re
from collections.abc import Iterator

from data_platform.sources.compression import BLOCK_BYTES, DamageError


class Cursor:
    """A place in a stream. A damaged stream ends where the damage is, and `damage` then tells why."""

    def __init__(self, blocks: Iterator[bytes], offset: int = 0, end: int | None = None) -> None:
        self.offset = offset
        self.damage: DamageError | None = None
        self._blocks = blocks
        self._end = end
        self._buffer = b""
        self._at = 0

    def peek(self, size: int, ahead: int = 0) -> bytes:
        """Up to `size` bytes, starting `ahead` bytes past the cursor."""
        self._fill(ahead + size)
        return self._buffer[self._at + ahead : self._at + ahead + size]

    def may_hold(self, size: int) -> bool:
        """False if the stream is known to end within `size` bytes."""
        return self._end is None or self.offset + size <= self._end

    def skip(self, size: int) -> bool:
        """Moves on without holding what is passed. False if the stream ended first."""
        while size and (step := min(size, self._fill(1))):
            self._at += step
            self.offset += step
            size -= step
        return not size

    def skip_to(self, pattern: re.Pattern[bytes], longest: int) -> bool:
        """Moves to the next match, which is at most `longest` bytes long. False, at the end, if there is none."""
        while held := self._fill(BLOCK_BYTES + longest):
            if match := pattern.search(self._buffer, self._at):
                return self.skip(match.start() - self._at)
            self.skip(max(held - longest, BLOCK_BYTES))
        return False

    def rest(self) -> Iterator[bytes]:
        """The blocks from here on, for another reader to take over. Damage is raised again."""
        yield self._buffer[self._at :]
        yield from self._blocks
        if self.damage:
            raise self.damage

    def _fill(self, size: int) -> int:
        """Buffers `size` bytes, if the stream has them, and tells how many are buffered."""
        held = len(self._buffer) - self._at
        if held >= size:
            return held
        fresh = []
        try:
            for block in self._blocks:
                fresh.append(block)
                held += len(block)
                if held >= size:
                    break
        except DamageError as damage:
            self.damage = damage
        if fresh:
            self._buffer, self._at = b"".join([self._buffer[self._at :], *fresh]), 0
        return held
