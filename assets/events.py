"""Tells Dagster about partitions and checks, including those outside the step that is running."""

from collections.abc import Iterable
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as CheckTarget,
)

from data_platform.checks.catalogue import CheckResult, Severity
from data_platform.graph import UNPARTITIONED, Node
from data_platform.refresh import Refresh
from data_platform.store.partition import WHOLE

from .metadata import describe

DATA_VERSION = "dagster/data_version"


def check_fields(result: CheckResult) -> dict[str, Any]:
    return {
        "check_name": result.check.name,
        "passed": result.passed,
        "severity": dg.AssetCheckSeverity.WARN if result.severity is Severity.WARNS else dg.AssetCheckSeverity.ERROR,
        "description": result.message or None,
        "metadata": {name: figure for name, figure in result.observed.items() if figure is not None},
    }


def check_results(refresh: Refresh, node: Node) -> list[CheckResult]:
    """A partition that this run did not build is checked again. Its losses were accepted when it was published."""
    return refresh.results.get(node) or refresh.check(node, accept=True)


def metadata_of(refresh: Refresh, node: Node) -> dict[str, Any]:
    return describe(refresh.store, refresh.current(node), refresh.inputs(node)) | {"version": refresh.version.id}


def log_checks(
    context: dg.OpExecutionContext, node: Node, results: Iterable[CheckResult], target: CheckTarget | None = None
) -> None:
    for result in results:
        context.log_event(
            dg.AssetCheckEvaluation(  # type: ignore[arg-type]  # handled, though left out of the annotation
                dg.AssetKey(node.asset),
                **check_fields(result),
                target_materialization_data=target,
                blocking=result.check.severity is not Severity.WARNS,
                partition=node.key or None,
            )
        )


def log_materialization(context: dg.OpExecutionContext, refresh: Refresh, node: Node) -> None:
    tags = {DATA_VERSION: refresh.graph.fingerprint(node), f"{DATA_VERSION}_is_user_provided": "true"}
    context.log_event(
        dg.AssetMaterialization(node.asset, partition=node.key or None, metadata=metadata_of(refresh, node), tags=tags)
    )
    (record,) = context.instance.fetch_materializations(dg.AssetKey(node.asset), limit=1).records
    target = CheckTarget(storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp)
    log_checks(context, node, check_results(refresh, node), target)


def known_versions(instance: dg.DagsterInstance, asset: str) -> dict[str, str | None]:
    """The data version that Dagster last heard of, for each partition of the asset."""
    key = dg.AssetKey(asset)
    if asset in UNPARTITIONED:
        latest = instance.get_latest_materialization_event(key)
        event = latest.asset_materialization if latest else None
        return {WHOLE: (event.tags or {}).get(DATA_VERSION)} if event else {}
    event_type = dg.DagsterEventType.ASSET_MATERIALIZATION
    tags = instance.event_log_storage.get_latest_tags_by_partition(key, event_type, [DATA_VERSION])
    return {partition: own.get(DATA_VERSION) for partition, own in tags.items()}
