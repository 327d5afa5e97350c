"""One worker process, and the pipe on which it takes tasks and returns results.

The standard pools share one pipe among their workers, and wait for ever if a worker is killed partway through writing
a result. A pipe that only one worker holds closes when that worker dies.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar, cast

from data_platform.engine.startup import start_quickly
from data_platform.errors import PlatformError

Task = TypeVar("Task")
Result = TypeVar("Result")
_NAME = "data-platform-worker"


class WorkerError(Exception):
    """Carries a task's traceback, as text, to the driver."""


class WorkerDiedError(PlatformError):
    pass


def is_worker() -> bool:
    return multiprocessing.current_process().name == _NAME


def _exit_with_driver() -> None:
    driver = multiprocessing.parent_process()
    assert driver is not None
    driver.join()
    os._exit(1)


def _portable(error: BaseException) -> BaseException:
    """An error whose constructor takes other arguments than it stores cannot be rebuilt in the driver."""
    try:
        return cast(BaseException, pickle.loads(pickle.dumps(error)))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


def _answer(request: bytes) -> bytes:
    try:
        function, task = pickle.loads(request)
        return pickle.dumps((function(task), None))
    except BaseException as error:
        return pickle.dumps((_portable(error), traceback.format_exc()))


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the driver decides what stops
    start_quickly()
    threading.Thread(target=_exit_with_driver, daemon=True).start()
    try:
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))
    except (EOFError, OSError):  # the driver has closed its end
        return


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), name=_NAME, daemon=True)
        with far_end:
            self._process.start()

    def run(self, function: Callable[[Task], Result], task: Task) -> Result:
        request = pickle.dumps((function, task))
        try:
            self._pipe.send_bytes(request)
            answer = self._pipe.recv_bytes()
        except (EOFError, OSError) as error:
            raise WorkerDiedError(
                "A worker process was killed, perhaps for lack of memory. Nothing was published and finished shards "
                "are kept: run again, with fewer `--workers` if it recurs."
            ) from error
        outcome, trace = pickle.loads(answer)
        if trace is not None:
            raise outcome from WorkerError(trace)
        return cast(Result, outcome)

    def kill(self) -> None:
        self._process.kill()

    def dismiss(self) -> None:
        """An idle worker ends when its pipe closes."""
        self._pipe.close()

    def join(self) -> None:
        self._process.join()
