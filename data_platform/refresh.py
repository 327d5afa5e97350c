"""Builds what is missing or stale, checks it, and publishes all of it as one version or none of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from itertools import groupby

from data_platform.checks.catalogue import CheckResult, Severity
from data_platform.checks.evidence import Staged
from data_platform.checks.run import run_checks
from data_platform.display import describe_tally
from data_platform.engine.local import LocalEngine
from data_platform.errors import PlatformError
from data_platform.graph import ASSETS, RECORD_ASSETS, Graph, Node
from data_platform.signals.rules import KEPT
from data_platform.stages.context import Context, Reporter
from data_platform.store.manifest import AssetState, Entry, Manifest, load_partition, save_partition
from data_platform.store.partition import Partition
from data_platform.store.publish import check_out, publish


class ChecksFailedError(PlatformError):
    def __init__(self, failed: dict[Node, list[CheckResult]]) -> None:
        self.failed = failed
        blocking = [(node, result) for node, results in failed.items() for result in results if result.blocks]
        lines = [f"{node} failed its check `{result.check.name}`. {result.message}" for node, result in blocking]
        lines.append("Nothing was published: readers still get the last version.")
        if all(result.severity is Severity.BLOCKS_UNTIL_ACCEPTED for _, result in blocking):
            lines.append("Change the recipe, or publish this result with `run --accept`.")
        super().__init__("\n".join(lines))


def _summarize(partition: Partition, inputs: list[Partition]) -> str:
    summary = partition.summary
    match partition.asset:
        case "crawl_snapshot":
            return f"{summary['files']:,} file{'s' * (summary['files'] != 1)}, {summary['bytes'] / 1e6:,.2f} MB"
        case "quality_model":
            return f"trained for {', '.join(summary['languages']) or 'no language'}"
        case "mixture":
            shares = (
                f"{name} {row['achieved_share']:.1%} (asked {row['asked_share']:.1%})"
                for name, row in summary["categories"].items()
            )
            return f"{partition.tally[KEPT]:,} records, {summary['tokens']:,} tokens: {', '.join(shares)}"
    return describe_tally({KEPT: partition.tally[KEPT], **partition.dropped_since(inputs)})


@dataclass
class Refresh:
    """One run. The caller holds the project's lock."""

    graph: Graph
    reporter: Reporter
    workers: int | None = None
    accept: bool = False
    built: dict[Node, Partition] = field(default_factory=dict)
    results: dict[Node, list[CheckResult]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.store = self.graph.project.store
        self.version = self.graph.project.version()
        self._published = {asset: self.version.manifest.of(asset).latest for asset in ASSETS}
        self._notes: set[str] = set()
        self._loaded: dict[Node, Partition] = {}

    def previous(self, node: Node) -> Partition | None:
        """The last published build. Loading it reminds the store of its steps, which a fresh clone has no memos of."""
        entry = self._published[node.asset].get(node.key)
        if node not in self._loaded and entry is not None and self.store.has(entry.record):
            self._loaded[node] = load_partition(self.store, entry)
            for _, blob in self._loaded[node].blobs():
                self.store.remember(blob)
        return self._loaded.get(node)

    def current(self, node: Node) -> Partition:
        partition = self.built.get(node) or self.previous(node)
        assert partition is not None, f"{node} is needed before it is built"
        return partition

    def is_fresh(self, node: Node) -> bool:
        entry = self._published[node.asset].get(node.key)
        if entry is None or entry.fingerprint != self.graph.fingerprint(node) or not self.store.has(entry.record):
            return False
        return all(self.store.has(blob) for _, blob in load_partition(self.store, entry).blobs())

    def stale(self, targets: Iterable[Node]) -> list[Node]:
        return [node for node in self.graph.with_upstream(targets) if not self.is_fresh(node)]

    def inputs(self, node: Node) -> list[Partition]:
        """The partitions whose records reach this one."""
        above = self.graph.upstream(node)
        return [self.current(up) for up in above if up.asset in RECORD_ASSETS and up.asset != node.asset]

    def check(self, node: Node, accept: bool) -> list[CheckResult]:
        return run_checks(Staged(self.store, self.graph.recipe, self.current(node), self.inputs(node)), accept)

    def run(self, targets: Iterable[Node]) -> None:
        check_out(self.version)
        with LocalEngine(self.workers) as engine:
            context = Context(self.graph, self.store, engine, self.reporter, self.current, self.previous)
            for asset, nodes in groupby(self.stale(targets), lambda node: node.asset):
                self._build(context, asset, list(nodes))
        self._publish()

    def _build(self, context: Context, asset: str, nodes: list[Node]) -> None:
        for node in nodes:
            self.previous(node)
        for partition in import_module(f"data_platform.stages.{asset}").build(context, nodes):
            node = Node(asset, partition.key)
            self.built[node] = partition
            self.reporter.finished(node, _summarize(partition, self.inputs(node)))
            for note in partition.notes:
                if note not in self._notes:
                    self._notes.add(note)
                    self.reporter.warn(note)
        for node in nodes:
            self.results[node] = self.check(node, self.accept)
            for result in self.results[node]:
                if not result.passed and not result.blocks:
                    self.reporter.warn(f"{node}, check `{result.check.name}`: {result.message}")
        if failed := {node: self.results[node] for node in nodes if any(r.blocks for r in self.results[node])}:
            raise ChecksFailedError(failed)

    def _publish(self) -> None:
        entries = {node: save_partition(self.store, partition) for node, partition in self.built.items()}
        states = {
            asset: self._state(asset, {node.key: entry for node, entry in entries.items() if node.asset == asset})
            for asset in ASSETS
        }
        manifest = Manifest(assets={asset: state for asset, state in states.items() if state.latest})
        if manifest != self.version.manifest:
            message = "Build " + (", ".join(dict.fromkeys(node.asset for node in self.built)) or "nothing new")
            self.version = publish(self.version, manifest, self.graph.recipe_file.content, message)
        else:
            check_out(self.version)

    def _state(self, asset: str, new: dict[str, Entry]) -> AssetState:
        """New builds are served only once none of the asset's partitions is stale, so that they all agree."""
        old, keys = self.version.manifest.of(asset), self.graph.keys(asset)
        latest = {key: entry for key in keys if (entry := new.get(key) or self._published[asset].get(key))}
        agree = all(entry.fingerprint == self.graph.fingerprint(Node(asset, key)) for key, entry in latest.items())
        if latest and agree:
            return AssetState(served=latest, order=list(latest))
        waiting = {key: entry for key, entry in latest.items() if entry != old.served.get(key)}
        return AssetState(old.served, waiting, old.order)
