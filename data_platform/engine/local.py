"""Runs tasks on this machine's cores."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Self, TypeVar

from data_platform.errors import PlatformError

Task = TypeVar("Task")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the driver decides what stops
    threading.Thread(target=_exit_with_driver, daemon=True).start()


def _exit_with_driver() -> None:
    driver = multiprocessing.parent_process()
    assert driver is not None
    driver.join()
    os._exit(1)


class LocalEngine:
    """Worker processes start when first needed, and end with the `with` block or with the driver."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or available_cores()
        self._pool: ProcessPoolExecutor | None = None
        self._others = set(multiprocessing.active_children())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._pool is None:
            return
        if error is not None:
            for worker in set(multiprocessing.active_children()) - self._others:
                worker.kill()
        self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the order of `tasks`, which is consumed only a little ahead of the workers."""
        tasks = iter(tasks)
        first = list(itertools.islice(tasks, 2))
        run = map if self.workers == 1 or len(first) < 2 else self._in_workers
        try:
            yield from run(function, itertools.chain(first, tasks))
        except BrokenProcessPool as error:
            raise PlatformError(
                "A worker process was killed, perhaps for lack of memory. Nothing was published and finished shards "
                "are kept: run again, with fewer `--workers` if it recurs."
            ) from error

    def _in_workers(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(self.workers, multiprocessing.get_context("spawn"), _start_worker)
        queue: deque[Future[Result]] = deque()
        for task in tasks:
            queue.append(self._pool.submit(function, task))
            running = [future for future in queue if not future.done()]
            if len(queue) >= 8 * self.workers:
                wait([queue[0]])
            elif len(running) >= 2 * self.workers:
                wait(running, return_when=FIRST_COMPLETED)
            while queue and queue[0].done():
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
