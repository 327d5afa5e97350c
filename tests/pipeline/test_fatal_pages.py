"""A page that kills its worker costs that page. A worker killed from outside costs none."""

import os

import pytest
from workshop import english

from data_platform.errors import PlatformError

# Runs in each worker as it starts, and stands in for a parser with bugs.
FAULTY_PARSER = """
import ctypes, os, signal, sys

if "--multiprocessing-fork" in sys.orig_argv:
    from data_platform.clean import extraction, guard

    read_page = extraction.read_page

    def faulty(html):
        if "CRASH" in html:
            ctypes.string_at(0)
        if "KILL" in html:
            os.kill(os.getpid(), signal.SIGKILL)
        if "HANG" in html:
            assert 0 < signal.setitimer(signal.ITIMER_PROF, 0.05)[0] <= guard.CPU_SECONDS + 1
            while True:
                pass
        return read_page(html)

    extraction.read_page = faulty
"""


@pytest.fixture
def shop(shop, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(FAULTY_PARSER)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])))
    for number in range(7):
        shop.write(f"pages/{number}.html", f"<p>{english(number)}</p>")
    return shop.recipe(sources={"web": {"path": "pages"}})


def test_a_crash_a_hang_and_deep_nesting_each_cost_one_page(shop):
    for name, html in ("1a", "<p>CRASH</p>"), ("2a", "<p>HANG</p>"), ("3a", "<div>" * 50_000 + "x"):
        shop.write(f"pages/{name}.html", html)
    shop.run("cleaned")
    reasons = [reason and reason.split(":")[0] for reason in shop.reasons("cleaned")]
    assert reasons == [
        None,
        None,
        "extraction_failed",
        None,
        "extraction_failed",
        None,
        "page_too_deep",
        None,
        None,
        None,
    ]


def test_a_kill_blames_no_page(shop):
    with pytest.raises(PlatformError, match="worker process was killed"):
        shop.write("pages/1a.html", "<p>KILL</p>").run("cleaned")
    assert not (shop.project.store.work / "fatal-pages").exists()
