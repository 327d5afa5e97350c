"""Each partition's state and counts, from the manifest and the fingerprints alone."""

from dataclasses import dataclass
from typing import Literal

from data_platform.graph import ASSETS, Graph, Node
from data_platform.store.manifest import Manifest

State = Literal["fresh", "waiting", "stale", "missing", "removed"]
MEANINGS: dict[State, str] = {
    "waiting": "built, but readers get the asset's last consistent state until its other partitions are rebuilt too",
    "stale": "its recipe, input or code has changed; `run` rebuilds it",
    "missing": "not built yet; `run` builds it",
    "removed": "its files or its source are gone; `run` takes it out of the next version",
}


@dataclass(frozen=True)
class PartitionStatus:
    asset: str
    partition: str | None
    state: State
    records: int | None
    kept: int | None
    dropped: dict[str, int]


def partition_statuses(graph: Graph, manifest: Manifest) -> list[PartitionStatus]:
    statuses = []
    for asset in ASSETS:
        stored, expected = manifest.of(asset), dict.fromkeys(graph.keys(asset))
        latest = stored.latest
        for key in expected | latest:
            entry = latest.get(key)
            state: State
            if entry is None:
                state = "missing"
            elif key not in expected:
                state = "removed"
            elif entry.fingerprint != graph.fingerprint(Node(asset, key)):
                state = "stale"
            else:
                state = "waiting" if key in stored.waiting else "fresh"
            dropped = dict(sorted(entry.tally.items(), key=lambda item: -item[1])) if entry else {}
            counted = entry is not None and asset not in ("crawl_snapshot", "quality_model")
            records, kept = (sum(dropped.values()), dropped.pop("kept", 0)) if counted else (None, None)
            statuses.append(PartitionStatus(asset, key or None, state, records, kept, dropped))
    return statuses
