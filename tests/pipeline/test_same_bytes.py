"""The same input and recipe give the same bytes, however the work was divided, interrupted or ordered."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from workshop import ANY_LOSS, BIN, SAMPLE, Workshop, english

from data_platform.clean import shards

SOURCES = {
    "web": {"path": "web/{snapshot}/*.jsonl", "shard_mb": 0.008},
    "wiki": {"path": "wiki.jsonl", "profile": "prose", "priority": 1, "reference": True},
}


@pytest.fixture
def shop(shop):
    for month in range(3):
        texts = [
            english(seed, 60 + seed) + " So it goes." * (seed % 3 == month)
            for seed in range(month * 20, month * 20 + 40)
        ]
        shop.texts(f"web/2026-0{month + 1}/a.jsonl", texts)
    shutil.copyfile(SAMPLE / "encyclopedia.jsonl", shop.root / "wiki.jsonl")
    return shop.recipe(sources=SOURCES)


def test_one_worker_and_two(shop):
    shop.run(workers=2)
    assert {"near_duplicate", "exact_duplicate"} <= set(shop.reasons("mixture"))
    assert any(record["quality"] for record in shop.records("mixture"))
    assert shop.manifest() == shop.from_scratch(workers=1).manifest()


def test_snapshots_built_in_reverse_order(shop):
    for asset in ("cleaned", "deduped", "quality_scored"):
        for key in reversed(shop.graph().ranked):
            shop.run(asset, key)
    shop.run()
    assert shop.manifest() == shop.from_scratch().manifest()


def test_snapshots_that_arrive_in_reverse_order(shop):
    expected = shop.from_scratch().manifest()
    for month in ("2026-01", "2026-02"):
        (shop.root / "web" / month).rename(shop.root / f".{month}")
    for month in ("2026-02", "2026-01"):
        shop.run()
        (shop.root / f".{month}").rename(shop.root / "web" / month)
    shop.run()
    assert shop.manifest() == expected


def test_a_second_run_computes_nothing_even_if_a_file_is_touched(shop):
    version = shop.run().version.id
    (shop.root / "wiki.jsonl").touch()
    again = shop.run()
    assert (again.built, again.version.id) == ({}, version)


def test_a_file_added_changed_or_removed(shop):
    shop.run()
    edits = [
        lambda: shop.texts("web/2026-02/b.jsonl", [english(500), english(70, 130)]),
        lambda: shop.texts("web/2026-02/b.jsonl", [english(501), english(70, 130)]),
        lambda: (shop.root / "web/2026-02/a.jsonl").unlink(),
    ]
    for edit in edits:
        edit()
        assert shop.states("cleaned") == dict.fromkeys(shop.graph().ranked, "fresh") | {"web/2026-02": "stale"}
        assert list(shop.states("deduped").values()) == ["fresh", "fresh", "stale", "stale"]
        assert ("quality_model", "") not in shop.run().built
        assert shop.manifest() == shop.from_scratch().manifest()
    shutil.rmtree(shop.root / "web/2026-03")
    assert shop.states("cleaned")["web/2026-03"] == "removed"
    shop.run()
    assert shop.manifest() == shop.from_scratch().manifest()
    assert not (shop.root / "data/cleaned/web/2026-03").exists()


def test_a_changed_rule_reads_no_input_and_its_victims_return(shop, monkeypatch):
    shop.run()
    original = shop.manifest()
    shop.recipe(sources=SOURCES, checks=ANY_LOSS, rules={"longer": {"signal": "words", "min": 90}})
    expected = shop.from_scratch().manifest()
    monkeypatch.delattr(shards.formats, "cut")
    assert ("quality_model", "") not in shop.run().built
    assert "longer" in shop.reasons("mixture")
    assert all(record["quality"] is None for record in shop.records("mixture") if record["reason"] == "longer")
    assert shop.manifest() == expected
    shop.recipe(sources=SOURCES).run()
    assert shop.manifest() == original


def test_killed_and_resumed_with_another_worker_count(tmp_path):
    shop = Workshop(tmp_path / "project").texts("a.jsonl", map(english, range(6000)))
    shop.recipe(sources={"s": {"path": "a.jsonl", "shard_mb": 0.03}})
    objects = shop.project.store.objects
    with subprocess.Popen(
        [BIN / "data-platform", "run", "--workers", "1"], cwd=shop.root, start_new_session=True
    ) as run:
        while len(list(objects.glob("*/*"))) < 12:
            assert run.poll() is None
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGKILL)
    assert shop.project.version().id is None
    memos = {path: path.stat().st_mtime_ns for path in shop.project.store.work.glob("memos/*/[!.]*")}

    shop.cli("run", "--workers", "2")
    assert shop.manifest() == shop.from_scratch().manifest()
    assert memos == {path: path.stat().st_mtime_ns for path in memos}
    from dagster import DagsterInstance

    with DagsterInstance.from_config(str(shop.project.dagster_home)) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS", "FAILURE"]


def test_a_resumed_run_does_not_read_finished_shards_again(shop, monkeypatch):
    written, write = [], shards._table

    def stop_at_the_third(stretch, batch):
        written.append(stretch.key)
        if len(written) == 3:
            raise KeyboardInterrupt
        return write(stretch, batch)

    monkeypatch.setattr(shards, "_table", stop_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        shop.run()
    shop.run()
    assert [key for key in set(written) if written.count(key) > 1] == [written[2]]
