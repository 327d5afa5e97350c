"""Shows a run on standard error: a live bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterable, Mapping
from typing import Self

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from data_platform.display import describe_partition, describe_tally, inert
from data_platform.graph import Node
from data_platform.store.partition import Partition

_SECONDS_BETWEEN_LINES = 10


class _Bars(Progress):
    def get_renderables(self) -> Iterable[RenderableType]:
        yield from super().get_renderables()
        yield from (Text(task.fields["counts"], "dim") for task in self.tasks)


class Terminal:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._bars = _Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=24),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._bar = self._bars.add_task("", total=None, counts="")
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.live.stop()

    def _print(self, message: str, style: str | None = None) -> None:
        self._last_line = time.monotonic()
        self._console.print(inert(message), style=style, soft_wrap=True)

    def say(self, message: str) -> None:
        self._print(message)

    def warn(self, message: str) -> None:
        self._print(f"Warning: {message}", "yellow")

    def progress(self, node: Node, done: int, expected: int, tally: Mapping[str, int]) -> None:
        counts = describe_tally(tally) if tally else ""
        self._bars.update(self._bar, description=str(node), completed=done, total=expected, counts=counts)
        if self._bars.disable and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._print(f"{node}: {done} of about {expected} shards; {counts}")

    def finished(self, partition: Partition) -> None:
        self._print(f"{partition.name}: {describe_partition(partition)}")
        self._bars.remove_task(self._bar)
        self._bar = self._bars.add_task("", total=None, counts="")
