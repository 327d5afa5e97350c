"""Finds the records that share a band of their sketches, in memory that does not grow with the corpus.

Records are numbered by rank across all shards. A *bucket* is the records with one value of one band, or with one
digest. A *link* says that a record is in a bucket that has other members; most records have none.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from data_platform.engine.spill import DiskArray, HashSpill, Spill
from data_platform.store.ids import id_numbers
from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import read_table
from data_platform.text.arrays import Integers, Table
from data_platform.text.hashing import first_occurrences, scramble
from data_platform.text.kernel import kernel
from data_platform.text.sketch import SKETCH_VALUES, sketch

# A bucket remembers this many kept records. Without a limit, pages made from one template would each be compared with
# all the others; a true pair among them still meets in the bands that only they share.
BUCKET_CAPACITY = 32
_RECALL_AT_THRESHOLD = 0.995

RECORD = np.dtype([("digest", np.uint64), ("id", np.uint64, 2), ("sketch", np.uint8, SKETCH_VALUES)])
LINK = np.dtype([("record", np.int64), ("bucket", np.int64), ("capacity", np.int64)])
_ENTRY = np.dtype([("key", np.uint64), ("record", np.int64)])


def band_width(threshold: float) -> int:
    """The widest band that still pairs 99.5% of the records at the threshold.

    With b bands of r values, texts of similarity s share one with probability 1 - (1 - s^r)^b. At 0.8 this gives 24
    bands of 6, which pair 99.9% at 0.8, 31% at 0.5 and 2% at 0.3.
    """
    widths = (8, 6, 4, 3, 2)
    return next(r for r in widths if 1 - math.pow(1 - threshold**r, SKETCH_VALUES // r) >= _RECALL_AT_THRESHOLD)


@dataclass(frozen=True)
class Index:
    """A folder with every record's `RECORD`, and each shard's links in order of record."""

    folder: Path
    starts: Integers  # the number of each shard's first record, and then the total
    member_slots: int  # a bucket takes one for its count, then room for its kept records

    @classmethod
    def open(cls, folder: Path) -> Self:
        sizes = np.load(folder / "sizes.npy")
        return cls(folder, sizes[:-1], int(sizes[-1]))

    def records(self) -> Table:
        """Dropping the array gives its pages back, so hold it only for a batch."""
        return np.asarray(np.memmap(self.folder / "records", RECORD, "r"))

    def links(self, shard: int) -> Table:
        return np.fromfile(self.folder / f"links-{shard}", LINK)

    def shard_of(self, records: Integers) -> Integers:
        return np.searchsorted(self.starts, records, side="right") - 1


@kernel
def _entries(records: Table, alive: Integers, first: int, width: int) -> Table:
    bands = SKETCH_VALUES // width
    entries = np.empty((len(alive), bands + 1), _ENTRY)
    for number, row in enumerate(alive):
        values = records[row]["sketch"]
        for band in range(bands + 1):
            key = records[row]["digest"]
            if band < bands:
                key = scramble(np.uint64(band + 1))
                for value in range(width):
                    key ^= np.uint64(values[band * width + value]) << np.uint64(8 * value)
            entries[number, band]["key"], entries[number, band]["record"] = scramble(key), first + row
    return entries.reshape(-1)


@kernel
def _link(entries: Table, next_bucket: int) -> tuple[Table, int]:
    """Gives each shared key a bucket, from `next_bucket` on. Returns the links, and where the next bucket starts."""
    first = first_occurrences(np.ascontiguousarray(entries["key"]), len(entries))
    sizes = np.zeros(len(entries), np.int32)
    for entry in first:
        sizes[entry] += 1
    buckets, links, count = np.empty(len(entries), np.int64), np.empty(len(entries), LINK), 0
    for entry in range(len(entries)):
        if sizes[first[entry]] > 1:
            capacity = min(sizes[first[entry]] - 1, BUCKET_CAPACITY)
            if first[entry] == entry:
                buckets[entry] = next_bucket
                next_bucket += 1 + capacity
            link = links[count]
            link["record"], link["bucket"], link["capacity"] = entries[entry]["record"], buckets[first[entry]], capacity
            count += 1
    return links[:count], next_bucket


def _read_records(store: Store, shard: Shard) -> Table:
    signatures = read_table(store, shard.parts["signatures"])
    records = np.empty(shard.rows, RECORD)
    records["digest"] = signatures["digest"].to_numpy()
    records["id"] = id_numbers(read_table(store, shard.parts["text"], ["id"])["id"])
    sketches = signatures["sketch"].combine_chunks().buffers()[1] or b""
    records["sketch"] = np.frombuffer(sketches, np.uint8, shard.rows * SKETCH_VALUES).reshape(-1, SKETCH_VALUES)
    return records


def write_index(store: Store, shards: list[Shard], width: int, scratch: Path) -> None:
    """Indexes every record that has text, whatever its verdict, into the folder `scratch / "index"`."""
    (folder := scratch / "index").mkdir()
    starts = np.cumsum([0, *(shard.rows for shard in shards)])
    entries = HashSpill(scratch / "entries", _ENTRY, int(starts[-1]) * (SKETCH_VALUES // width + 1))
    records = DiskArray(folder / "records", RECORD, 0)
    (blank,), _ = sketch(pa.array([""]))  # always dropped, and in a crawl they would make one huge bucket
    for shard, first in zip(shards, starts.tolist(), strict=False):
        own = _read_records(store, shard)
        records.write(first, own)
        entries.add_keyed(_entries(own, np.flatnonzero(own["digest"] != blank), first, width))

    links, size = Spill(scratch / "links", LINK, len(shards)), 0
    for group in entries.grouped():
        found, size = _link(group, size)
        links.add(found, np.searchsorted(starts, found["record"], side="right") - 1)
    for number in range(len(shards)):
        own = links.take(number)
        own.take(np.argsort(own["record"], kind="stable")).tofile(folder / f"links-{number}")
    np.save(folder / "sizes.npy", np.append(starts, size))
