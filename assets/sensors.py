"""Sensors that watch the sources' folders."""

import dagster as dg

from data_platform.errors import PlatformError
from data_platform.graph import find_inputs
from data_platform.store.fingerprint import fingerprint

from .jobs import refresh
from .liveness import fail_dead_runs
from .project import ProjectFolder, register_partitions


@dg.sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def find_snapshots(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SkipReason:
    """Adds a partition for each new source and snapshot, and removes those whose files are gone."""
    try:
        opened = project.open()
        fail_dead_runs(opened, context.instance)
        keys = list(find_inputs(opened, opened.recipe()))
    except PlatformError as error:
        return dg.SkipReason(str(error))
    register_partitions(context.instance, keys)
    return dg.SkipReason(f"The project has {len(keys)} partitions.")


@dg.sensor(job=refresh, minimum_interval_seconds=60)
def build_new_snapshots(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.RunRequest | dg.SkipReason:
    """Launches `refresh` when a snapshot has never been built and its files have stopped growing."""
    try:
        opened = project.open()
        inputs, built = find_inputs(opened, opened.recipe()), opened.version().manifest.of("cleaned").latest
    except PlatformError as error:
        return dg.SkipReason(str(error))
    new = {key: [(file.path, file.size) for file in files] for key, files in inputs.items() if key not in built}
    if not new:
        return dg.SkipReason("Every snapshot has been built.")
    if (listing := fingerprint(new)) != context.cursor:
        context.update_cursor(listing)
        return dg.SkipReason(f"Waiting to see that the files of {', '.join(new)} are complete.")
    return dg.RunRequest(run_key=listing)
