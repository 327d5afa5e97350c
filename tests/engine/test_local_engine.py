"""The local engine keeps order, reads its tasks lazily, and neither hangs nor leaves workers behind."""

import itertools
import os
import signal
import subprocess
import sys
import time

import engine_tasks
import psutil
import pytest
from engine_tasks import call, process_id, square_first_slowly

from data_platform.engine.local import LocalEngine
from data_platform.errors import PlatformError


@pytest.fixture(autouse=True)
def _fail_a_hang():
    previous = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the engine hangs"))
    signal.alarm(60)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, previous)


def wait_until(condition):
    while not condition():
        time.sleep(0.01)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("workers", [1, 3])
def test_results_keep_the_order_of_their_tasks(workers):
    with LocalEngine(workers) as engine:
        for count in (0, 1, 2, 100):
            assert list(engine.map(square_first_slowly, range(count))) == [n * n for n in range(count)]


@pytest.mark.parametrize("workers", [1, 2])
def test_tasks_are_drawn_only_a_little_ahead(workers):
    tasks = itertools.count()
    with LocalEngine(workers) as engine:
        assert list(itertools.islice(engine.map(square_first_slowly, tasks), 3)) == [0, 1, 4]
    assert next(tasks) <= 3 + 8 * workers


def test_one_map_can_feed_another():
    with LocalEngine(2) as engine:
        assert list(engine.map(str, engine.map(abs, range(0, -50, -1)))) == list(map(str, range(50)))


def test_a_lone_task_or_worker_needs_no_process():
    with LocalEngine(1) as one, LocalEngine(2) as two:
        assert {*one.map(process_id, range(5)), *two.map(process_id, [0])} == {os.getpid()}


def test_workers_are_reused_and_end_with_the_block():
    with LocalEngine(2) as engine:
        pids = {*engine.map(process_id, range(20)), *engine.map(process_id, range(20))}
    assert len(pids - {os.getpid()}) == 2
    assert not any(map(is_running, pids))


@pytest.mark.parametrize("workers", [1, 2])
def test_an_exception_follows_the_results_before_it(workers):
    with LocalEngine(workers) as engine:
        results = engine.map(call, [int, engine_tasks.refuse, int])
        assert next(results) == 0
        with pytest.raises(ValueError, match="no such shard") as caught:
            next(results)
        assert "in refuse" in str(caught.getrepr(style="native"))
        assert list(engine.map(call, [int, str])) == [0, ""]


def test_what_cannot_be_pickled_is_an_error_that_says_so():
    with LocalEngine(2) as engine:
        with pytest.raises(RuntimeError, match="TwoPartError: this and that"):
            list(engine.map(call, [int, engine_tasks.refuse_in_two_parts]))
        for task in (engine_tasks.return_a_lambda, lambda: None):
            with pytest.raises(Exception, match="local object"):
                list(engine.map(call, [int, task]))


@pytest.mark.parametrize("death", [engine_tasks.die, engine_tasks.die_while_answering])
def test_a_killed_worker_is_a_clear_error_and_stops_the_others(death):
    with pytest.raises(PlatformError, match=r"worker process was killed.*--workers"), LocalEngine(2) as engine:
        list(engine.map(call, [death, engine_tasks.sleep]))


def test_a_worker_killed_between_tasks_is_the_same_error():
    with LocalEngine(2) as engine:
        pid = next(iter(list(engine.map(process_id, range(2)))))
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid))
        with pytest.raises(PlatformError, match="worker process was killed"):
            list(engine.map(process_id, range(10)))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_busy_workers_end_with_their_driver(tmp_path, ending):
    def heed_interrupts():  # a background job inherits "ignore"
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, engine_tasks.__file__, tmp_path]
    driver = subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=heed_interrupts)
    try:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
        workers = [int(path.name) for path in tmp_path.iterdir()]
        assert all(map(is_running, workers))
        driver.send_signal(ending)
        assert driver.wait() == -ending
        wait_until(lambda: not any(map(is_running, workers)))
    finally:
        driver.kill()
