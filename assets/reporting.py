"""Sends a run's progress to Dagster's log, and to the terminal if the run was started from one."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import dagster as dg

from data_platform.display import describe_partition, describe_tally
from data_platform.graph import Node
from data_platform.stages.context import Reporter
from data_platform.store.partition import Partition

_SECONDS_BETWEEN_LINES = 5


@dataclass
class RunLog:
    log: dg.DagsterLogManager
    terminal: Reporter | None
    _last_line: float = field(default=0.0, init=False)

    def say(self, message: str) -> None:
        self.log.info(message)
        if self.terminal:
            self.terminal.say(message)

    def warn(self, message: str) -> None:
        self.log.warning(message)
        if self.terminal:
            self.terminal.warn(message)

    def progress(self, node: Node, done: int, expected: int, tally: Mapping[str, int]) -> None:
        if done < expected and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self.log.info(f"{node}: {done} of about {expected} shards; {describe_tally(tally)}")
        if self.terminal:
            self.terminal.progress(node, done, expected, tally)

    def finished(self, partition: Partition) -> None:
        self.log.info(f"{partition.name}: {describe_partition(partition)}")
        if self.terminal:
            self.terminal.finished(partition)
