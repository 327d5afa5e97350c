"""Tasks for worker processes, in a module that is quick to import. Run as a script, it is a driver that never ends."""

import os
import signal
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

from data_platform.engine.local import LocalEngine


class TwoPartError(Exception):
    def __init__(self, left, right):
        super().__init__(f"{left} and {right}")


def square_first_slowly(number):
    time.sleep(0.2 if number == 0 else 0)
    return number * number


def process_id(_):
    return os.getpid()


def call(function):
    return function()


def refuse():
    raise ValueError("no such shard")


def refuse_in_two_parts():
    raise TwoPartError("this", "that")


def return_a_lambda():
    return lambda: None


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_while_answering():
    send = Connection._send

    def send_half(pipe, data):
        if len(data) > 1000:
            send(pipe, data[: len(data) // 2])
            die()
        send(pipe, data)

    Connection._send = send_half
    return bytes(1 << 20)


def sleep():
    time.sleep(600)


def sign_in_and_sleep(folder):
    (folder / str(os.getpid())).touch()
    sleep()


if __name__ == "__main__":
    with LocalEngine(2) as engine:
        list(engine.map(sign_in_and_sleep, [Path(sys.argv[1])] * 2))
