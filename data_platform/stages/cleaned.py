"""Every record's main text, repaired, with its language, its heuristic signals and the verdict of the rules on them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from data_platform.clean.shards import Stretch, group_pieces, write_text
from data_platform.graph import Node, split_key, text_fingerprint
from data_platform.recipe.rules import rules_for
from data_platform.signals.rules import Rule
from data_platform.signals.shards import add_signals, add_verdicts
from data_platform.stages.context import Context
from data_platform.store.objects import Blob, Store
from data_platform.store.partition import Partition, Shard
from data_platform.store.tables import open_table

_TYPICAL_COMPRESSION = 3  # of JSONL; for the progress bar alone


def _clean(store: Store, task: tuple[str, Stretch | Blob, list[Rule]]) -> Shard:
    key, origin, rules = task
    text = write_text(store, origin) if isinstance(origin, Stretch) else origin
    shard = Shard(*split_key(key), open_table(store, text).metadata.num_rows, {"text": text})
    return add_verdicts(store, add_signals(store, shard), rules)


def _stored_text(context: Context, node: Node) -> list[Blob] | None:
    """The last build's text, if only rules or signals have changed since: the inputs need not even be opened."""
    previous = context.previous(node)
    if previous is None or text_fingerprint(previous.basis) != text_fingerprint(context.graph.basis(node)):
        return None
    texts = [shard.parts["text"] for shard in previous.shards]
    return texts if all(map(context.store.has, texts)) else None


def _shard_bytes(context: Context, node: Node) -> int:
    return max(int(context.graph.source(node.key).shard_mb * (1 << 20)), 1)


def _origins(context: Context, node: Node) -> Iterator[Stretch | Blob]:
    text_field = context.graph.source(node.key).text_field
    for pieces in group_pieces(context.graph.files[node.key], _shard_bytes(context, node)):
        stretch = Stretch(*split_key(node.key), text_field, pieces)
        yield context.store.recall(stretch.key) or stretch


def _expected_shards(context: Context, node: Node) -> int:
    files = [pinned.file for pinned in context.graph.files[node.key]]
    packed = [file.size for file in files if ".json" in file.path and file.path.endswith((".gz", ".zst"))]
    weight = sum(file.size for file in files) + (_TYPICAL_COMPRESSION - 1) * sum(packed)
    return weight // _shard_bytes(context, node) + 1


def build(context: Context, nodes: list[Node]) -> Iterator[Partition]:
    stored = {node: _stored_text(context, node) for node in nodes}
    rules = {node.key: rules_for(context.graph.recipe, split_key(node.key)[0], node.asset) for node in nodes}

    def tasks(node: Node) -> Iterator[tuple[str, Stretch | Blob, list[Rule]]]:
        return ((node.key, origin, rules[node.key]) for origin in stored[node] or _origins(context, node))

    expected = {node: len(stored[node] or ()) or _expected_shards(context, node) for node in nodes}
    for cleaned in context.map_shards(partial(_clean, context.store), {node: tasks(node) for node in nodes}, expected):
        yield replace(cleaned, rules=rules[cleaned.key])
