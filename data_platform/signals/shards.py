"""Adds signal files and verdicts to a shard, computing only what the store does not already hold."""

from collections.abc import Callable, Sequence
from importlib import import_module

import pyarrow as pa

from data_platform.signals.catalogue import GROUPS
from data_platform.signals.rules import Rule
from data_platform.signals.verdicts import judge, tally
from data_platform.store.fingerprint import step_key
from data_platform.store.objects import Blob, Store
from data_platform.store.partition import Shard
from data_platform.store.tables import computed_once, open_table, read_batches, read_table, side_by_side

_MEASURED = ["text", "controls_removed", "garbled_characters"]


def measure_text(store: Store, step: str, text: Blob, measure: Callable[[pa.Table], pa.Table]) -> Blob:
    """Applies `measure` to each batch of a text shard."""

    def compute() -> pa.Table:
        measured = list(map(measure, read_batches(store, text, _MEASURED)))
        return pa.concat_tables(measured) if measured else measure(open_table(store, text).read(_MEASURED))

    return computed_once(store, step_key(step, text.md5), compute)


def _on_demand(module: str) -> Callable[[pa.Table], pa.Table]:
    """Loading the kernels takes a second, which a run that only changes a threshold need not spend."""
    return lambda batch: import_module(module).measure(batch)


def add_signals(store: Store, shard: Shard) -> Shard:
    parts = {
        group.name: measure_text(store, group.name, shard.parts["text"], _on_demand(group.module))
        for group in GROUPS
        if group.module is not None
    }
    return shard.adding(None, **parts)


def read_signals(store: Store, shard: Shard, names: set[str]) -> pa.Table:
    """Those of the named signals that the shard has."""
    wanted = {group.name: [name for name in group.descriptions if name in names] for group in GROUPS}
    return side_by_side(
        *(
            read_table(store, shard.parts[part], columns)
            for part, columns in wanted.items()
            if columns and part in shard.parts
        )
    )


def add_verdicts(store: Store, shard: Shard, rules: Sequence[Rule]) -> Shard:
    """A record that an earlier step dropped keeps its reason. At first, that is the fault that reading gave it."""
    part, column = ("verdicts", "reason") if "verdicts" in shard.parts else ("text", "fault")
    earlier = shard.parts[part]

    def compute() -> pa.Table:
        signals = read_signals(store, shard, {"language", *(rule.signal for rule in rules)})
        return judge(read_table(store, earlier, [column])[column], rules, signals)

    measures = [shard.parts[group.name].md5 for group in GROUPS if group.name in shard.parts]
    return with_verdicts(
        store, shard, computed_once(store, step_key("verdicts", earlier.md5, measures, rules), compute)
    )


def with_verdicts(store: Store, shard: Shard, verdicts: Blob, **parts: Blob) -> Shard:
    return shard.adding(tally(read_table(store, verdicts)), verdicts=verdicts, **parts)
