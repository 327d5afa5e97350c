"""Chooses the mixture's records and their order. Both come from the seed and the records' ids alone."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from data_platform.engine.spill import DiskArray, HashSpill
from data_platform.signals.shards import tokens_of
from data_platform.signals.verdicts import kept
from data_platform.store.ids import id_numbers
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import read_reasons, read_table
from data_platform.text.arrays import Flags, Integers, Table
from data_platform.text.hashing import scramble_all
from data_platform.text.kernel import kernel

_CANDIDATE = np.dtype(
    [("key", np.uint64), ("order", np.uint64), ("record", np.int64), ("tokens", np.int32), ("category", np.int32)]
)
_DRAWN = np.dtype([("key", np.uint64), ("record", np.int64)])


@kernel
def _fill(candidates: Table, room: Integers, wanted: Flags) -> Flags:
    """Takes each candidate that still fits its category, so a quota is met closely and never passed."""
    taken = np.zeros(len(candidates), np.bool_)
    for index in range(len(candidates)):
        category, tokens = candidates[index]["category"], candidates[index]["tokens"]
        if wanted[category] and tokens <= room[category]:
            room[category] -= tokens
            taken[index] = True
    return taken


def choose(
    store: Store, shards: Sequence[Shard], categories: Sequence[int], quotas: Integers, seed: int, folder: Path
) -> Iterator[Table]:
    """The drawn records, in groups. Each has its number among all the shards' records, its tokens and its category."""
    candidates, first = HashSpill(folder / "candidates", _CANDIDATE, sum(shard.rows for shard in shards)), 0
    for shard, category in zip(shards, categories, strict=True):
        alive = np.flatnonzero(kept(read_reasons(store, shard.parts["verdicts"])))
        ids = id_numbers(read_table(store, shard.parts["text"], ["id"])["id"])[alive]
        rows = np.empty(len(alive), _CANDIDATE)
        rows["key"], rows["order"] = (scramble_all(half.copy(), np.uint64(seed)) for half in ids.T)
        rows["record"], rows["tokens"], rows["category"] = first + alive, tokens_of(store, shard)[alive], category
        candidates.add_keyed(rows)
        first += shard.rows
    room = quotas.copy()
    for group in candidates.in_key_order():
        yield group.take(np.flatnonzero(_fill(group, room, quotas > 0)))


def shuffle(chosen: Iterable[Table], total: int, folder: Path) -> DiskArray:
    """For each of the `total` records: its place in the mixture counted from 1, or 0 if it was not drawn.

    The order has a hash of its own. Were it the order of drawing, a thinly sampled category would crowd the start.
    """
    drawn = HashSpill(folder / "drawn", _DRAWN, total)
    for taken in chosen:
        rows = np.empty(len(taken), _DRAWN)
        rows["key"], rows["record"] = taken["order"], taken["record"]
        drawn.add_keyed(rows)
    places, placed = DiskArray(folder / "places", np.dtype(np.int64), total), 0
    for group in drawn.in_key_order():
        places.view()[group["record"]] = placed + 1 + np.arange(len(group))
        placed += len(group)
    return places
