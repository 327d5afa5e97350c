"""Some of an asset's records, and the ways to take a sample of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from data_platform.reading.records import read_records, shortened
from data_platform.signals.shards import tokens_of
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import read_rows
from data_platform.text.arrays import Bytes, Flags, Integers

_RUNS = 32
_RECORDS_IN_A_RUN = 64


@dataclass(frozen=True)
class _Part:
    shard: Shard
    bits: Bytes
    count: int
    tokens: float

    @property
    def rows(self) -> Integers:
        return np.flatnonzero(np.unpackbits(self.bits))


@dataclass
class Selection:
    """One bit for each record of the shards that it draws on. `tokens` counts what the records stand for."""

    _parts: list[_Part] = field(default_factory=list)

    def add(self, shard: Shard, chosen: Flags, tokens: float) -> None:
        if count := int(chosen.sum()):
            self._parts.append(_Part(shard, np.packbits(chosen), count, tokens))

    @classmethod
    def union(cls, selections: Sequence[Self]) -> Self:
        return cls([part for selection in selections for part in selection._parts])

    def __len__(self) -> int:
        return sum(part.count for part in self._parts)

    @property
    def tokens(self) -> float:
        return sum(part.tokens for part in self._parts)

    def examples(self, store: Store, count: int, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Evenly spaced."""
        count, first = min(count, len(self)), 0
        wanted = (2 * np.arange(count) + 1) * len(self) // max(2 * count, 1)
        for part in self._parts:
            if len(own := wanted[(wanted >= first) & (wanted < first + part.count)] - first):
                for batch in read_records(store, part.shard, part.rows[own], columns):
                    yield from shortened(batch).to_pylist()
            first += part.count

    def _runs(self, store: Store, most_words: int) -> Iterator[tuple[Shard, Integers]]:
        """All the records if they are few; otherwise runs of neighbours, evenly spaced by tokens."""
        if self.tokens <= most_words and len(self._parts) <= _RUNS:
            yield from ((part.shard, part.rows) for part in self._parts)
            return
        # Neighbours share a topic, so many short runs estimate best. Over many shards they would read too much.
        few_shards = len(self._parts) <= _RUNS // 4
        points, first = (np.arange(_RUNS) + 0.5) * self.tokens / _RUNS, 0.0
        for part in self._parts:
            if runs := int(np.sum((points >= first) & (points < first + part.tokens))):
                rows = part.rows
                words = tokens_of(store, part.shard)[rows]
                before, period = np.cumsum(words) - words, max(words.sum() / runs, 1)
                length = most_words / _RUNS if few_shards else min(most_words / _RUNS, _RECORDS_IN_A_RUN * words.mean())
                yield part.shard, rows[before * (64 if few_shards else 1) % period < length]
            first += part.tokens

    def all_texts(self, store: Store) -> Iterator[pa.ChunkedArray]:
        return (
            batch[0]
            for part in self._parts
            for batch in read_rows(store, part.shard.parts["text"], part.rows, ["text"])
        )

    def texts(self, store: Store, most_words: int) -> pa.Array:
        """An even sample."""

        def read(run: tuple[Shard, Integers]) -> list[pa.Array]:
            return [c for batch in read_rows(store, run[0].parts["text"], run[1], ["text"]) for c in batch[0].chunks]

        with ThreadPoolExecutor(4) as threads:
            chunks = [chunk for found in threads.map(read, self._runs(store, most_words)) for chunk in found]
        return pa.chunked_array(chunks, pa.large_string()).combine_chunks()
