"""The job that brings a project up to date in one run and one version. `data-platform run` executes it too."""

import dagster as dg
from pydantic import Field

from data_platform.graph import ASSETS, assets_named

from .asset_factory import RESOURCES
from .events import known_versions, log_materialization
from .materializing import RunOptions, refreshed


class RefreshOptions(RunOptions):
    asset: str | None = Field(None, description="Build only this asset and its upstream. Default: all.")


@dg.op(required_resource_keys=RESOURCES)
def build_stale(context: dg.OpExecutionContext, config: RefreshOptions) -> list[str]:
    """Builds, checks and publishes each partition that is missing or stale."""
    with refreshed(context, config, lambda graph: graph.nodes(assets_named(config.asset))) as (refresh, nodes):
        # Dagster may also lack partitions that are fresh: in a clone, or after a crash just after publishing.
        known = {asset: known_versions(context.instance, asset) for asset in ASSETS}
        for node in nodes:
            if node in refresh.built or known[node.asset].get(node.key) != refresh.graph.fingerprint(node):
                log_materialization(context, refresh, node)
        return list(map(str, refresh.built))


@dg.job(description="Builds what is missing or stale, and nothing else, and publishes it as one version.")
def refresh() -> None:
    build_stale()
