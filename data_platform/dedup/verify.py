"""Computes the exact Jaccard similarity of candidate pairs from their text, and keeps the results for later runs."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data_platform.dedup.buckets import Index
from data_platform.engine.local import LocalEngine
from data_platform.engine.spill import DiskArray
from data_platform.store.files import replacing
from data_platform.store.fingerprint import step_key
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import read_rows
from data_platform.text.arrays import Hashes, Integers, Table
from data_platform.text.kernel import kernel
from data_platform.text.sketch import jaccard, sorted_shingles

VERIFIED = np.dtype([("key", np.uint64), ("similarity", np.float64)])
_PAIRS_IN_ONE_VIEW = 2000


def _cache(store: Store, shard: Shard) -> Path:
    return store.cache_file(step_key("duplicates", shard.parts["signatures"].md5))


def recall_verified(store: Store, shard: Shard) -> Table:
    """Pairs verified for this shard's records. Their keys come from the two texts, so they hold under any recipe."""
    cache = _cache(store, shard)
    return np.fromfile(cache, VERIFIED) if cache.exists() else np.empty(0, VERIFIED)


def remember_verified(store: Store, shard: Shard, verified: Table) -> None:
    with replacing(_cache(store, shard)) as draft:
        verified.tofile(draft)


def _shingles(store: Store, task: tuple[Shard, Integers]) -> tuple[Hashes, Integers]:
    shard, rows = task
    batches = [sorted_shingles(batch["text"]) for batch in read_rows(store, shard.parts["text"], rows, ["text"])]
    return np.concatenate([hashes for hashes, _ in batches]), np.concatenate([np.diff(ends) for _, ends in batches])


@kernel
def _compare(shingles: Hashes, bounds: Integers, left: Integers, right: Integers) -> NDArray[np.float64]:
    similarities = np.empty(len(left), np.float64)
    for pair in range(len(left)):
        one, other = left[pair], right[pair]
        similarities[pair] = jaccard(
            shingles[bounds[one] : bounds[one + 1]], shingles[bounds[other] : bounds[other + 1]]
        )
    return similarities


def verify(store: Store, engine: LocalEngine, shards: list[Shard], index: Index, pairs: Table) -> Table:
    """One `VERIFIED` row for each pair. Each text is read once, however many pairs it is in."""
    records, places = np.unique(np.concatenate([pairs["record"], pairs["other"]]), return_inverse=True)
    numbers, firsts = np.unique(index.shard_of(records), return_index=True)
    tasks = (
        (shards[number], own - index.starts[number])
        for number, own in zip(numbers, np.split(records, firsts[1:]), strict=True)
    )
    verified = np.empty(len(pairs), VERIFIED)
    verified["key"] = pairs["key"]
    with store.draft() as scratch:
        shingles, lengths, written = DiskArray(scratch, np.dtype(np.uint64), 0), [np.zeros(1, np.int64)], 0
        for hashes, counts in engine.map(partial(_shingles, store), tasks):
            shingles.write(written, hashes)
            written += len(hashes)
            lengths.append(counts)
        bounds = np.cumsum(np.concatenate(lengths))
        left, right = places.reshape(2, -1)
        for start in range(0, len(pairs), _PAIRS_IN_ONE_VIEW):
            part = slice(start, start + _PAIRS_IN_ONE_VIEW)
            verified["similarity"][part] = _compare(shingles.view(), bounds, left[part], right[part])
    return verified
