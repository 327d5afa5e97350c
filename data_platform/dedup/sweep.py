"""Decides the duplicates of shards that are in rank order, given the verdicts of those before them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from data_platform.dedup.buckets import Index
from data_platform.dedup.index_cache import index_for
from data_platform.dedup.matching import admit, walk
from data_platform.dedup.verify import ShingleFile, recall_verified, remember_verified
from data_platform.engine.local import LocalEngine
from data_platform.engine.spill import zeros
from data_platform.signals.verdicts import drop, kept
from data_platform.store.ids import id_texts
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import read_reasons
from data_platform.text.arrays import Integers, Table

_LINKS_IN_A_WINDOW = 1 << 20
_LINKS_IN_ONE_VIEW = 1 << 15  # bounds the pages of the disk arrays that are in memory at once


@dataclass(frozen=True)
class _Sweep:
    store: Store
    engine: LocalEngine
    shards: list[Shard]
    threshold: float
    index: Index
    members: Callable[[], Integers]

    def links(self, number: int) -> Table:
        """Those of the records that the shard's verdicts keep."""
        links, alive = self.index.links(number), kept(read_reasons(self.store, self.shards[number].parts["verdicts"]))
        return links.take(np.flatnonzero(alive[links["record"] - self.index.starts[number]]))

    def windows(self, numbers: range) -> Iterator[dict[int, Table]]:
        """Runs of shards whose texts are read together, with their links."""
        window: dict[int, Table] = {}
        size = 0
        for number in numbers:
            window[number] = self.links(number)
            size += len(window[number])
            if size >= _LINKS_IN_A_WINDOW or number == numbers[-1]:
                yield window
                window, size = {}, 0

    def walk(self, shard: Shard, links: Table, shingles: ShingleFile) -> tuple[Table, Integers]:
        """The shard's matches, and the records of the pairs that were guessed."""
        known, records = recall_verified(self.store, shard), links["record"]
        cuts = np.searchsorted(records, records[_LINKS_IN_ONE_VIEW::_LINKS_IN_ONE_VIEW])  # never inside one record's
        walked = [
            walk(self.index.records(), self.members(), part, self.threshold, known, shingles.view())
            for part in np.split(links, cuts)
        ]
        matches, pairs = map(np.concatenate, zip(*walked, strict=True))
        guessed = np.isnan(pairs["similarity"])
        if not guessed.all():
            remember_verified(self.store, shard, known, pairs[~guessed])
        return matches, np.union1d(pairs["record"][guessed], pairs["other"][guessed])

    def settle(self, window: dict[int, Table]) -> dict[int, Table]:
        matches, unsettled = {}, list(window)
        with self.store.scratch_folder() as folder:
            shingles = ShingleFile(self.store, self.shards, self.index, folder)
            while True:
                wanted = {}
                for number in unsettled:
                    matches[number], records = self.walk(self.shards[number], window[number], shingles)
                    if len(records):
                        wanted[number] = records
                if not wanted:
                    return matches
                shingles.read(self.engine, np.concatenate(list(wanted.values())))
                unsettled = unsettled[unsettled.index(min(wanted)) :]

    def tables(self, number: int, matches: Table) -> tuple[pa.Table, pa.Table]:
        shard = self.shards[number]
        match_of = np.full(shard.rows, -1)
        match_of[matches["record"] - self.index.starts[number]] = np.arange(len(matches))
        exact = np.append(matches["exact"], False)[match_of]
        reasons = read_reasons(self.store, shard.parts["verdicts"])["reason"]
        reasons = drop(drop(reasons, match_of >= 0, "near_duplicate"), exact, "exact_duplicate")
        survivors = id_texts(self.index.records()["id"][matches["survivor"]])
        duplicates = pa.table({"duplicate_of": survivors, "similarity": np.ascontiguousarray(matches["similarity"])})
        return pa.table({"reason": reasons}), duplicates.take(pa.array(match_of, mask=match_of < 0))


def sweep(
    store: Store, engine: LocalEngine, shards: list[Shard], settled: int, threshold: float
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """The verdicts and duplicates of each shard after the first `settled`, whose verdicts are already final."""
    index = index_for(store, shards, threshold)
    with store.draft() as scratch:
        work = _Sweep(store, engine, shards, threshold, index, zeros(scratch, np.dtype(np.int64), index.member_slots))
        for number in range(settled):
            admit(work.members(), work.links(number))
        for window in work.windows(range(settled, len(shards))):
            for number, matches in work.settle(window).items():
                yield work.tables(number, matches)
