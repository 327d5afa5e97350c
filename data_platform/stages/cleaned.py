"""Each record's main text, repaired, with its language, its heuristic signals and the verdict of the rules on them."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from data_platform.clean.shards import Stretch, group_pieces, write_text
from data_platform.graph import Node, split_key, text_fingerprint
from data_platform.signals.language_models import LanguageModel
from data_platform.signals.shards import Judge, add_signals
from data_platform.sources.sampling import sample_pieces
from data_platform.stages.context import Context
from data_platform.stages.judging import judge_for, with_rules
from data_platform.store.objects import Blob, Store
from data_platform.store.partition import Partition, Shard
from data_platform.store.tables import open_table
from data_platform.store.weights import with_weights

_TYPICAL_COMPRESSION = 3  # of JSONL; for the progress bar alone


class _Task(NamedTuple):
    key: str
    origin: Stretch | Blob
    judge: Judge
    weight: float = 1


def _clean(store: Store, model: LanguageModel, task: _Task) -> Shard:
    text = write_text(store, task.origin) if isinstance(task.origin, Stretch) else task.origin
    shard = Shard(*split_key(task.key), open_table(store, text).metadata.num_rows, {"text": text})
    if task.weight != 1:
        shard = with_weights(store, shard, np.full(shard.rows, task.weight))
    return task.judge.apply(store, add_signals(store, shard, model))


def _stored_text(context: Context, node: Node) -> list[Blob] | None:
    """The last build's text, if only rules or signals have changed since: the inputs need not even be opened."""
    previous = context.previous(node)
    if previous is None or text_fingerprint(previous.basis) != text_fingerprint(context.graph.basis(node)):
        return None
    texts = [shard.parts["text"] for shard in previous.shards]
    return texts if all(map(context.store.has, texts)) else None


def _shard_bytes(context: Context, node: Node) -> int:
    return max(int(context.graph.source(node.key).shard_mb * (1 << 20)), 1)


def _input_bytes(context: Context, node: Node) -> int:
    files = [pinned.file for pinned in context.graph.files[node.key]]
    packed = [file.size for file in files if ".json" in file.path and file.path.endswith((".gz", ".zst"))]
    return sum(file.size for file in files) + (_TYPICAL_COMPRESSION - 1) * sum(packed)


def _from_input(context: Context, node: Node, judge: Judge, most_bytes: int | None) -> Iterator[_Task]:
    files = context.graph.files[node.key]
    source = context.graph.source(node.key)
    stretch_of = partial(Stretch, *split_key(node.key), source.text_field, source.extractor, source.convert_chinese)
    if most_bytes is not None:
        pieces, weight = sample_pieces(files, most_bytes)
        yield _Task(node.key, stretch_of(pieces), judge, weight)
        return
    for stretch in map(stretch_of, group_pieces(files, _shard_bytes(context, node))):
        yield _Task(node.key, context.store.recall(stretch.key) or stretch, judge)


def build(context: Context, nodes: list[Node]) -> Iterator[Partition]:
    stored = {node: _stored_text(context, node) for node in nodes}
    unread = {node: _input_bytes(context, node) for node in nodes if stored[node] is None}
    expected = {node: len(stored[node] or ()) or unread[node] // _shard_bytes(context, node) + 1 for node in nodes}
    most_bytes, shards = None, sum(expected.values())
    if context.sample and sum(unread.values()) > context.sample.input_bytes:
        most_bytes = context.sample.share_of(context.sample.input_bytes // 2, len(unread))
        shards -= sum(expected[node] - 1 for node in unread)
    judges = {node.key: judge_for(context, node, shards) for node in nodes}
    tasks = {
        node: _from_input(context, node, judges[node.key], most_bytes)
        if node in unread
        else [_Task(node.key, text, judges[node.key]) for text in stored[node] or ()]
        for node in nodes
    }
    for cleaned in context.map_shards(partial(_clean, context.store, context.graph.language_model), tasks, expected):
        yield with_rules(context, cleaned, judges[cleaned.key])
