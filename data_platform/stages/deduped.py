"""Drops each record that copies, or nearly copies, a kept record of higher rank in any source or snapshot."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import pyarrow as pa

from data_platform.engine.local import LocalEngine
from data_platform.graph import Node
from data_platform.signals.shards import with_verdicts
from data_platform.stages.context import Context
from data_platform.store.fingerprint import step_key
from data_platform.store.objects import Store
from data_platform.store.partition import Partition, Shard
from data_platform.store.tables import put_table

_PARTS = ("verdicts", "duplicates")


def _keys(shards: list[Shard], threshold: float) -> Iterator[list[str]]:
    """A shard's result depends on every shard up to it, so the keys form a chain."""
    chain = step_key("duplicates", threshold)
    for shard in shards:
        chain = step_key("duplicates", chain, [shard.parts[part].md5 for part in ("text", "signatures", "verdicts")])
        yield [step_key("duplicates", chain, part) for part in _PARTS]


def _store(store: Store, result: tuple[tuple[pa.Table, pa.Table], Shard, list[str]]) -> Shard:
    tables, shard, keys = result
    verdicts, duplicates = (put_table(store, table, key) for table, key in zip(tables, keys, strict=True))
    return with_verdicts(store, shard, verdicts, duplicates=duplicates)


def _deduplicate(context: Context, shards: list[Shard]) -> Iterator[Shard]:
    store, threshold = context.store, context.graph.recipe.dedup.threshold
    keys, settled = list(_keys(shards, threshold)), []
    for shard, own_keys in zip(shards, keys, strict=True):
        verdicts, duplicates = map(store.recall, own_keys)
        if verdicts is None or duplicates is None:
            break
        settled.append(with_verdicts(store, shard, verdicts, duplicates=duplicates))
        yield settled[-1]
    if rest := shards[len(settled) :]:
        from data_platform.dedup.sweep import sweep

        results = sweep(store, context.engine, settled + rest, len(settled), threshold)
        # Writing a shard's files overlaps with the walk over the next, which holds no interpreter lock.
        with LocalEngine(2, light=True) as writers:
            yield from writers.map(partial(_store, store), zip(results, rest, keys[len(settled) :], strict=True))


def build(context: Context, nodes: list[Node]) -> Iterator[Partition]:
    ranked = context.graph.ranked
    inputs = {key: context.current(Node("signatures", key)).shards for key in ranked[: ranked.index(nodes[-1].key) + 1]}
    results, wanted = _deduplicate(context, [shard for shards in inputs.values() for shard in shards]), set(nodes)
    for key, shards in inputs.items():
        node, own = Node("deduped", key), islice(results, len(shards))
        if node in wanted:
            yield context.partition(node, shards=context.collect(node, own, len(shards)))
        else:
            list(own)
    list(results)  # lets the sweep remove its scratch files
