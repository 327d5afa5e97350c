"""Spills and disk arrays against the same work done in memory."""

import numpy as np
import pytest

from data_platform.engine import spill
from data_platform.engine.spill import DiskArray, HashSpill, Spill

ROW = np.dtype([("key", np.uint64), ("place", np.int64)])


@pytest.fixture(params=[1, 2000, 1 << 30], ids=["unbuffered", "small buffer", "large buffer"])
def rows(request, monkeypatch):
    """Rows whose keys repeat, and reach both ends of the range."""
    monkeypatch.setattr(spill, "_BUFFER_BYTES", request.param)
    monkeypatch.setattr(spill, "ROWS_IN_A_BIN", 150)
    random = np.random.default_rng(0)
    keys = np.append(random.integers(2**64, size=200, dtype=np.uint64), np.array([0, 2**64 - 1], np.uint64))
    return np.array(list(zip(random.choice(keys, 1000).tolist(), range(1000), strict=True)), ROW)


def batches(rows):
    return np.split(rows, [0, 1, 40, 40, 300, 990])


def test_each_bin_returns_its_rows_once_in_the_order_added(tmp_path, rows):
    held = Spill(tmp_path / "spill", ROW, 7)
    for batch in batches(rows):
        held.add(batch, (batch["key"] % 5).astype(np.int64))
    for number in (3, 6, 0, 1, 5, 4, 2):
        assert held.take(number).tolist() == [row for row in rows.tolist() if row[0] % 5 == number]
        assert len(held.take(number)) == 0
    assert list(held.folder.iterdir()) == []


@pytest.mark.parametrize("expected_rows", [0, 1000, 5000])
def test_key_order_is_a_stable_sort(tmp_path, rows, expected_rows):
    held = HashSpill(tmp_path / "spill", ROW, expected_rows)
    for batch in batches(rows):
        held.add_keyed(batch)
    assert np.concatenate(list(held.in_key_order())).tolist() == sorted(rows.tolist())


def test_groups_are_small_and_never_divide_a_key(tmp_path, rows):
    held = HashSpill(tmp_path / "spill", ROW, len(rows))
    held.add_keyed(rows)
    groups = list(held.grouped())
    assert sum(map(len, groups)) == len(rows)
    assert max(map(len, groups)) < 2 * spill.ROWS_IN_A_BIN
    assert sum(len(set(group["key"])) for group in groups) == len(set(rows["key"]))


def test_rows_go_to_disk_once_the_buffer_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "_BUFFER_BYTES", 1000)
    held = Spill(tmp_path / "spill", ROW, 1)
    for _ in range(100):
        held.add(np.zeros(10, ROW), np.zeros(10, np.int64))
    assert sum(path.stat().st_size for path in held.folder.iterdir()) >= 1000 * ROW.itemsize - 1000


def test_a_disk_array_starts_as_zeros_keeps_writes_and_grows(tmp_path):
    array = DiskArray(tmp_path / "array", np.dtype(np.int64), 3)
    array.view()[1] = 7
    array.write(4, np.arange(1, 5)[::2])
    array.write(0, np.empty(0, np.int64))
    assert array.view().tolist() == [0, 7, 0, 0, 1, 3]
