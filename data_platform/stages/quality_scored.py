"""The `quality` and `perplexity` of each record still alive, and the verdict of the rules on them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from data_platform.graph import Node, split_key
from data_platform.quality.scoring import Models, score_shard
from data_platform.recipe.rules import rules_for
from data_platform.signals.catalogue import UNDETERMINED
from data_platform.signals.rules import Bound, Rule
from data_platform.signals.shards import add_verdicts, read_signals
from data_platform.signals.verdicts import kept
from data_platform.stages.context import Context
from data_platform.store.objects import Store
from data_platform.store.partition import Partition, Shard
from data_platform.store.tables import read_table


def _with_fitted_bounds(rule: Rule, languages: Mapping[str, Mapping[str, float]]) -> Rule:
    if not rule.fitted:
        return rule
    end = rule.name.partition("_")[0]
    fitted = {
        language: Bound(min=figures[rule.name]) if end == "min" else Bound(max=figures[rule.name])
        for language, figures in languages.items()
    }
    return replace(rule, bounds=fitted | rule.bounds, fitted=False)


def _score(store: Store, models: Models, task: tuple[Shard, list[Rule]]) -> Shard:
    shard, rules = task
    return add_verdicts(store, shard.adding(scores=score_shard(store, models, shard)), rules)


def _unscored_note(store: Store, shards: list[Shard], models: Models) -> list[str]:
    languages: set[str] = set()
    for shard in shards:
        alive = kept(read_table(store, shard.parts["verdicts"]))
        languages.update(read_signals(store, shard, {"language"})["language"].filter(alive).unique().to_pylist())
    if unscored := sorted(languages - {*models.languages, UNDETERMINED}):
        return [
            f"`quality` and `perplexity` are null for {', '.join(unscored)}: a model needs about 20 records in its "
            "language from the reference sources, and as many from the others."
        ]
    return []


def build(context: Context, nodes: list[Node]) -> Iterator[Partition]:
    recipe, trained = context.graph.recipe, context.current(Node("quality_model"))
    languages = trained.summary["languages"]
    models = Models(tuple(sorted(languages)), trained.files)
    rules = {
        node.key: [
            _with_fitted_bounds(rule, languages) for rule in rules_for(recipe, split_key(node.key)[0], node.asset)
        ]
        for node in nodes
    }
    tasks = {
        node: [(shard, rules[node.key]) for shard in context.current(Node("deduped", node.key)).shards]
        for node in nodes
    }
    expected = {node: len(tasks[node]) for node in nodes}
    for scored in context.map_shards(partial(_score, context.store, models), tasks, expected):
        notes = trained.notes or _unscored_note(context.store, scored.shards, models)
        yield replace(scored, rules=rules[scored.key], notes=notes)
