"""Makes a page that crashes a parser's native code, or never finishes, cost that page alone.

A worker notes which page it is on. If it dies of a fault, or of its CPU timer, Python's fault handler adds to that
note, and the shard is tried again without the page. A kill from outside adds nothing, and so blames no page.
"""

import faulthandler
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from data_platform.store.files import write_whole
from data_platform.store.objects import Store

CPU_SECONDS = 120  # the limits on content keep a page to seconds; this also leaves room to compile a kernel
_NO_PAGE = b"-" * 32


@dataclass(frozen=True)
class Watch:
    """`fatal` has the ids of the pages that an earlier attempt died on."""

    fatal: frozenset[str]
    _note: int | None = None

    @contextmanager
    def over(self, record_id: str) -> Iterator[None]:
        if self._note is None:
            yield
            return
        os.pwrite(self._note, record_id.encode(), 0)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            os.pwrite(self._note, _NO_PAGE, 0)


def _files(store: Store, shard_key: str) -> tuple[Path, Path]:
    return store.scratch / f"{shard_key}.page", store.work / "fatal-pages" / shard_key


def blame_page(store: Store, shard_key: str) -> bool:
    """After a worker's death: whether a page caused it. That is recorded, so later runs give the same verdict."""
    note, record = _files(store, shard_key)
    content = note.read_bytes() if note.exists() else b""
    page, trace = content[: len(_NO_PAGE)], content[len(_NO_PAGE) :]
    if page == _NO_PAGE or not trace:
        return False
    write_whole(record, (record.read_bytes() if record.exists() else b"") + page + b"\n")
    note.unlink()
    return True


@contextmanager
def watching(store: Store, shard_key: str, armed: bool) -> Iterator[Watch]:
    """Arm it only in a worker: it takes over the process's fault handler."""
    note, record = _files(store, shard_key)
    fatal = frozenset(record.read_text().split()) if record.exists() else frozenset()
    if not armed:
        yield Watch(fatal)
        return
    note.parent.mkdir(parents=True, exist_ok=True)
    with note.open("wb", buffering=0) as file:
        file.write(_NO_PAGE)
        faulthandler.enable(file)
        faulthandler.register(signal.SIGPROF, file, chain=True)  # and then the default action ends the process
        try:
            yield Watch(fatal, file.fileno())
        finally:
            faulthandler.unregister(signal.SIGPROF)
            faulthandler.disable()
            note.unlink()
