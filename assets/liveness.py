"""Notices runs whose process was killed. Dagster would show them as running for ever, blocking its queue."""

from pathlib import Path

import dagster as dg
from filelock import BaseFileLock, FileLock, Timeout

from data_platform.project import Project

_held: dict[str, BaseFileLock] = {}


def _folder(project: Project) -> Path:
    return project.state_folder(project.store.work) / "runs"


def mark_alive(project: Project, run_id: str) -> None:
    """Holds a lock for the rest of this process's life."""
    if run_id not in _held:
        _held[run_id] = FileLock(_folder(project) / run_id, thread_local=False)
        _held[run_id].acquire()


def fail_dead_runs(project: Project, instance: dg.DagsterInstance) -> None:
    for mark in _folder(project).glob("*"):
        try:
            with FileLock(mark, blocking=False):
                run = instance.get_run_by_id(mark.name)
                if run is not None and not run.is_finished:
                    instance.report_run_failed(run, "The run's process was killed. Its finished shards are kept.")
                mark.unlink(missing_ok=True)
        except Timeout:
            continue
