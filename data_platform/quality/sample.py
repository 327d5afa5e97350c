"""Draws the records that the quality models train on: for each language, those with the lowest ids."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_platform.engine.local import LocalEngine
from data_platform.signals.catalogue import UNDETERMINED
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import read_rows, read_table, side_by_side
from data_platform.text.arrays import Integers

_FEWEST_WORDS = 20
_MOST_CHARACTERS = 10_000  # room for a passage, and a bound on the sample's size


class Pick(NamedTuple):
    id: str
    shard: int
    row: int


def _candidates(store: Store, size: int, shard: Shard) -> dict[str, list[tuple[str, int]]]:
    """The shard's own lowest ids, and their rows, by language."""
    records = side_by_side(
        read_table(store, shard.parts["text"], ["id"]),
        read_table(store, shard.parts["language"], ["language"]),
        read_table(store, shard.parts["heuristics"], ["words"]),
        pa.table({"row": np.arange(shard.rows)}),
    ).filter((pc.field("words") >= _FEWEST_WORDS) & (pc.field("language") != UNDETERMINED))
    found: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for record in records.sort_by("id").to_pylist():
        if len(found[record["language"]]) < size:
            found[record["language"]].append((record["id"], record["row"]))
    return found


def pick(store: Store, engine: LocalEngine, shards: list[Shard], size: int) -> dict[str, list[Pick]]:
    picks: dict[str, list[Pick]] = defaultdict(list)
    for number, found in enumerate(engine.map(partial(_candidates, store, size), shards)):
        for language, candidates in found.items():
            picks[language] = sorted(picks[language] + [Pick(id_, number, row) for id_, row in candidates])[:size]
    return picks


def _texts(store: Store, task: tuple[Shard, Integers]) -> list[pa.Table]:
    shard, rows = task
    return [
        pa.table({"id": batch["id"], "text": pc.utf8_slice_codeunits(batch["text"], 0, _MOST_CHARACTERS)})
        for batch in read_rows(store, shard.parts["text"], rows, ["id", "text"])
    ]


def fetch(store: Store, engine: LocalEngine, shards: list[Shard], picks: list[Pick]) -> pa.Table:
    """The `id` and `text` of the picked records, by id."""
    rows: dict[int, list[int]] = defaultdict(list)
    for picked in picks:
        rows[picked.shard].append(picked.row)
    tasks: Iterator[tuple[Shard, Integers]] = ((shards[number], np.sort(wanted)) for number, wanted in rows.items())
    batches = [batch for found in engine.map(partial(_texts, store), tasks) for batch in found]
    return pa.concat_tables(batches).sort_by("id")
