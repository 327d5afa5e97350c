"""What every benchmark needs: scratch folders, fresh projects, a measured command and a printed table."""

import contextlib
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

MB = 1_000_000
HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
DATA = Path(os.environ.get("DATA_PLATFORM_TEST_DATA") or HERE.parents[1] / "shared" / "data")
CLI = Path(sys.executable).with_name("data-platform")
_POLL_SECONDS = 0.01
_POLLS_FOR_EACH_CENSUS = 20  # listing a process's children reads all of /proc


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    """User and system seconds of the command and of every descendant that was waited for."""
    driver_mb: float
    worker_mb: float | None
    """Peak resident memory of the largest worker; None if the command started none."""


def measure(*command: str | Path, env: Mapping[str, str] | None = None) -> Usage:
    """Runs a command to its end. If it fails, so does the benchmark, with the command's output."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **(env or {})})
        peaks, polls = {process.pid: 0.0}, 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            polls += 1
            if polls % _POLLS_FOR_EACH_CENSUS == 0:
                peaks = dict.fromkeys(_workers(process.pid), 0.0) | peaks
            time.sleep(_POLL_SECONDS)
            peaks = {pid: max(peak, _peak_mb(pid)) for pid, peak in peaks.items()}
        wall = time.perf_counter() - started
        _, status, used = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{log.read()[-4000:]}\n{' '.join(map(str, command))} exited with {process.returncode}.")
    return Usage(wall, used.ru_utime + used.ru_stime, peaks.pop(process.pid), max(peaks.values(), default=None))


def _workers(driver: int) -> list[int]:
    found = []
    for child in psutil.Process(driver).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "--multiprocessing-fork" in child.cmdline():
                found.append(child.pid)
    return found


def _peak_mb(pid: int) -> float:
    """Linux's own high-water mark, so a spike between polls counts. `ru_maxrss` would include this script's peak."""
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / MB
    return 0.0


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    # Not under WORK: a project made inside the checkout would join its git repository.
    with tempfile.TemporaryDirectory(prefix="data-platform-benchmark-") as folder:
        yield Path(folder)


def fresh_project(folder: Path, recipe: Mapping[str, object]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    measure(CLI, "init", folder)
    (folder / "recipe.yaml").write_text(json.dumps(recipe, default=str))  # JSON is YAML
    return folder


def verdicts(project: Path, asset: str, source: str) -> dict[str, int]:
    """How many of the source's records were `kept`, and how many dropped for each reason."""
    status = subprocess.run([CLI, "status", "--json", "--project", project], capture_output=True, check=True)
    partitions = json.loads(status.stdout)["partitions"]
    (own,) = (row for row in partitions if (row["asset"], row["partition"]) == (asset, f"{source}/all"))
    return {"kept": own["kept"], **own["dropped"]}


def spread(values: Sequence[float], digits: int = 1) -> str:
    """The median, then the least and the greatest."""
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f}–{max(values):.{digits}f})"


def print_machine() -> None:
    names = [line.split(": ")[1] for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    processor = names[0] if names else platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB, Python {platform.python_version()}\n", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for README.md."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
