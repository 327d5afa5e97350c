"""Costly signals: computed only for records that are still alive, and never twice for one record."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from data_platform.signals.verdicts import kept
from data_platform.store.fingerprint import fingerprint
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.schemas import schema_of_part
from data_platform.store.tables import put_table, read_reasons, read_rows, read_table
from data_platform.store.weights import read_weights, with_weights
from data_platform.text.arrays import Flags, Integers


@dataclass(frozen=True)
class CostlySignal:
    """`compute` takes a batch of `id`, `text` and `language`. It gives a row for each record, with NaN for null.

    `identity` covers all that its values depend on besides the text. In a preview, at most `most_in_a_shard` new values
    are computed, and those records stand for the rest.
    """

    part: str
    identity: str
    compute: Callable[[pa.Table], NDArray[np.float64]]
    languages: tuple[str, ...] | None = None
    most_in_a_shard: int | None = None


def _wanted(store: Store, shard: Shard, signal: CostlySignal) -> Flags:
    alive = kept(read_reasons(store, shard.parts["verdicts"]))
    if signal.languages is None:
        return alive
    languages = read_table(store, shard.parts["language"], ["language"])[0]
    return np.asarray(alive & pc.is_in(languages, pa.array(signal.languages, pa.string())).to_numpy())


def _stand_in(store: Store, shard: Shard, missing: Integers, most: int) -> tuple[Shard, Integers]:
    weights = read_weights(store, shard)
    missing = missing[weights[missing] > 0]
    if len(missing) <= most:
        return shard, missing
    chosen = np.sort(np.random.default_rng(len(missing)).choice(missing, most, replace=False))
    raised = weights[chosen] * len(missing) / most
    weights[missing] = 0
    weights[chosen] = raised
    return with_weights(store, shard, weights), chosen


def add_costly(store: Store, shard: Shard, signal: CostlySignal) -> Shard:
    """The stored column is null wherever a run from scratch would skip it, whatever the cache holds."""
    cache_key = fingerprint(signal.identity, shard.parts["text"].md5, shard.parts["language"].md5)
    key = cache_key + fingerprint(signal.part, shard.parts["verdicts"].md5)[:16]
    if stored := store.recall(key):
        return shard.adding(None, **{signal.part: stored})

    schema = schema_of_part(signal.part)
    row_type = np.dtype([("known", np.bool_), ("values", np.float64, (len(schema),))])
    cached = store.read_cache(cache_key, row_type)
    if len(cached) != shard.rows:
        cached = np.zeros(shard.rows, row_type)
        for earlier in store.recall_all(cache_key):  # in a clone, or after `gc`, the published columns are all there is
            values = np.column_stack([column.to_numpy() for column in read_table(store, earlier).columns])
            present = ~np.isnan(values).any(axis=1)
            cached["values"][present], cached["known"][present] = values[present], True
    wanted = _wanted(store, shard, signal)
    rows = np.flatnonzero(wanted & ~cached["known"])
    if signal.most_in_a_shard is not None:
        shard, rows = _stand_in(store, shard, rows, signal.most_in_a_shard)
    if len(rows):
        languages = read_table(store, shard.parts["language"], ["language"])[0]
        for batch in read_rows(store, shard.parts["text"], rows, ["id", "text"]):
            in_batch, rows = rows[: len(batch)], rows[len(batch) :]
            cached["values"][in_batch] = signal.compute(batch.append_column("language", languages.take(in_batch)))
            cached["known"][in_batch] = True
            store.write_cache(cache_key, cached)

    values = np.where((wanted & cached["known"])[:, None], cached["values"], np.nan)
    table = pa.table([pa.array(column, mask=np.isnan(column)) for column in values.T], schema=schema)
    complete = cached["known"][wanted].all()
    return shard.adding(None, **{signal.part: put_table(store, table, key if complete else None)})
