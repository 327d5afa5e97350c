"""Runs tasks on this machine's cores."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from queue import SimpleQueue
from typing import Self

from data_platform.engine.worker import Result, Task, Worker, WorkerDiedError


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalEngine:
    """Worker processes start when first needed, and end with the `with` block or with the driver."""

    def __init__(self, workers: int | None = None, light: bool = False) -> None:
        """`light` tasks spend milliseconds each, mostly in Arrow, and run in threads: a process would cost more."""
        self._light = light
        self.workers = workers or available_cores()
        self._started: list[Worker] = []
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._threads = ThreadPoolExecutor(self.workers)  # each only waits on a worker's pipe

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:
            for worker in self._started:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._started:
            worker.dismiss()
        for worker in self._started:
            worker.join()

    def map(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], survive: Callable[[Task], bool] | None = None
    ) -> Iterator[Result]:
        """Results in the order of `tasks`, which is consumed only a little ahead of the workers.

        With `survive`, no task runs in this process, and one whose worker dies is tried again if `survive` says so.
        """
        tasks = iter(tasks)
        first = list(itertools.islice(tasks, 2))
        tasks = itertools.chain(first, tasks)
        if survive is None and (self.workers == 1 or len(first) < 2):
            yield from map(function, tasks)
        else:
            yield from self._in_workers(partial(self._in_idle_worker, function, survive), tasks)

    def _in_idle_worker(
        self, function: Callable[[Task], Result], survive: Callable[[Task], bool] | None, task: Task
    ) -> Result:
        if self._light:
            return function(task)
        worker = self._idle.get()
        try:
            while True:
                try:
                    return worker.run(function, task)
                except WorkerDiedError:
                    if survive is None or not survive(task):
                        raise
                    place, worker = self._started.index(worker), Worker()
                    self._started[place] = worker
        finally:
            self._idle.put(worker)

    def _in_workers(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        queue: deque[Future[Result]] = deque()
        for number, task in enumerate(tasks):
            if not self._light and len(self._started) < min(number + 1, self.workers):
                self._started.append(Worker())
                self._idle.put(self._started[-1])
            queue.append(self._threads.submit(function, task))
            running = [future for future in queue if not future.done()]
            if len(queue) >= 8 * self.workers:
                wait([queue[0]])
            elif len(running) >= 2 * self.workers:
                wait(running, return_when=FIRST_COMPLETED)
            while queue and queue[0].done():
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()
