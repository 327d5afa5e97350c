"""The `quality` and `perplexity` of each record still alive, and the verdict of the rules on them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from data_platform.graph import Node
from data_platform.quality.scoring import quality_signal
from data_platform.signals.catalogue import UNDETERMINED
from data_platform.signals.costly import CostlySignal, add_costly
from data_platform.signals.rules import Bound, Rule
from data_platform.signals.shards import Judge, read_signals
from data_platform.signals.verdicts import kept
from data_platform.stages.context import Context
from data_platform.stages.judging import judge_for, with_rules
from data_platform.store.objects import Store
from data_platform.store.partition import Partition, Shard
from data_platform.store.tables import read_reasons


def _with_fitted_bounds(rule: Rule, languages: Mapping[str, Mapping[str, float]]) -> Rule:
    if not rule.fitted:
        return rule
    end = rule.name.partition("_")[0]
    fitted = {
        language: Bound(min=figures[rule.name]) if end == "min" else Bound(max=figures[rule.name])
        for language, figures in languages.items()
    }
    return replace(rule, bounds=fitted | rule.bounds, fitted=False)


def _score(store: Store, scores: CostlySignal, task: tuple[Shard, Judge]) -> Shard:
    shard, judge = task
    return judge.apply(store, add_costly(store, shard, scores))


def _unscored_note(store: Store, shards: list[Shard], modelled: Iterable[str]) -> list[str]:
    languages: set[str] = set()
    for shard in shards:
        alive = kept(read_reasons(store, shard.parts["verdicts"]))
        languages.update(read_signals(store, shard, {"language"})["language"].filter(alive).unique().to_pylist())
    if unscored := sorted(languages - {*modelled, UNDETERMINED}):
        return [
            f"`quality` and `perplexity` are null for {', '.join(unscored)}: a model needs a dozen records in its "
            "language from the reference sources, and as many from the others."
        ]
    return []


def build(context: Context, nodes: list[Node]) -> Iterator[Partition]:
    model, sample = context.current(Node("quality_model")), context.sample
    languages = model.summary["languages"]
    shards = {node: context.current(Node("deduped", node.key)).shards for node in nodes}
    expected = {node: len(shards[node]) for node in nodes}
    total, judges = sum(expected.values()), {}
    for node in nodes:
        judge = judge_for(context, node, total)
        judges[node.key] = replace(judge, rules=[_with_fitted_bounds(rule, languages) for rule in judge.rules])
    scores = quality_signal(context.store, model, sample.share_of(sample.scores, total) if sample else None)
    tasks = {node: [(shard, judges[node.key]) for shard in shards[node]] for node in nodes}
    for scored in context.map_shards(partial(_score, context.store, scores), tasks, expected):
        notes = model.notes or _unscored_note(context.store, scored.shards, languages)
        yield replace(with_rules(context, scored, judges[scored.key]), notes=notes)
