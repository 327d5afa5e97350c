"""Decides the duplicates of shards that are in rank order, given the verdicts of those before them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from data_platform.dedup.buckets import Index, build_index
from data_platform.dedup.matching import admit, walk
from data_platform.dedup.verify import ShingleFile, recall_verified, remember_verified
from data_platform.engine.local import LocalEngine
from data_platform.signals.verdicts import drop
from data_platform.store.ids import id_texts
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import read_table
from data_platform.text.arrays import Integers, Table

_LINKS_IN_A_WINDOW = 1 << 20
_LINKS_IN_ONE_VIEW = 1 << 15  # bounds the pages of the disk arrays that are in memory at once


def sweep(
    store: Store, engine: LocalEngine, shards: list[Shard], settled: int, threshold: float
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """The verdicts and duplicates of each shard after the first `settled`, whose verdicts are already final."""
    with store.scratch_folder() as folder:
        index = build_index(store, shards, threshold, folder)
        for number in range(settled):
            admit(index.members.view(), _links(index, number))
        for window in _windows(index, range(settled, len(shards))):
            for number, matches in _settle(store, engine, shards, index, window, threshold).items():
                yield _tables(store, shards[number], index, int(index.starts[number]), matches)


def _links(index: Index, number: int) -> Table:
    links = index.links.take(number)
    return links.take(np.argsort(links["record"], kind="stable"))


def _windows(index: Index, numbers: range) -> Iterator[dict[int, Table]]:
    """Runs of shards whose texts are read together, with their links."""
    window: dict[int, Table] = {}
    size = 0
    for number in numbers:
        window[number] = _links(index, number)
        size += len(window[number])
        if size >= _LINKS_IN_A_WINDOW or number == numbers[-1]:
            yield window
            window, size = {}, 0


def _walk_shard(
    store: Store, shard: Shard, index: Index, links: Table, threshold: float, shingles: ShingleFile
) -> tuple[Table, Integers]:
    """The shard's matches, and the records of the pairs that were guessed."""
    known, records = recall_verified(store, shard), links["record"]
    cuts = np.searchsorted(records, records[_LINKS_IN_ONE_VIEW::_LINKS_IN_ONE_VIEW])  # never inside one record's links
    walked = [
        walk(index.records.view(), index.members.view(), part, threshold, known, shingles.view())
        for part in np.split(links, cuts)
    ]
    matches, pairs = map(np.concatenate, zip(*walked, strict=True))
    guessed = np.isnan(pairs["similarity"])
    if not guessed.all():
        remember_verified(store, shard, known, pairs[~guessed])
    return matches, np.union1d(pairs["record"][guessed], pairs["other"][guessed])


def _settle(
    store: Store, engine: LocalEngine, shards: list[Shard], index: Index, window: dict[int, Table], threshold: float
) -> dict[int, Table]:
    matches, unsettled = {}, list(window)
    with store.scratch_folder() as folder:
        shingles = ShingleFile(store, shards, index, folder)
        while True:
            wanted = {}
            for number in unsettled:
                matches[number], records = _walk_shard(
                    store, shards[number], index, window[number], threshold, shingles
                )
                if len(records):
                    wanted[number] = records
            if not wanted:
                return matches
            shingles.read(engine, np.concatenate(list(wanted.values())))
            unsettled = unsettled[unsettled.index(min(wanted)) :]


def _tables(store: Store, shard: Shard, index: Index, first: int, matches: Table) -> tuple[pa.Table, pa.Table]:
    match_of = np.full(shard.rows, -1)
    match_of[matches["record"] - first] = np.arange(len(matches))
    exact = np.append(matches["exact"], False)[match_of]
    reasons = read_table(store, shard.parts["verdicts"])["reason"]
    reasons = drop(drop(reasons, match_of >= 0, "near_duplicate"), exact, "exact_duplicate")
    survivors = id_texts(index.records.view()["id"][matches["survivor"]])
    duplicates = pa.table({"duplicate_of": survivors, "similarity": np.ascontiguousarray(matches["similarity"])})
    return pa.table({"reason": reasons}), duplicates.take(pa.array(match_of, mask=match_of < 0))
