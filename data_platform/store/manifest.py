"""The project-wide manifest: which build of each partition a version holds."""

import json
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import orjson
from pydantic import TypeAdapter

from data_platform.errors import PlatformError
from data_platform.store.objects import Blob, Store
from data_platform.store.partition import Partition

FORMAT = 1
RECORD_NAME = "partition.json"


@dataclass(frozen=True)
class Entry:
    """`record` is the partition's own description; `folder` is DVC's listing of all of its `files`, of total `size`."""

    fingerprint: str
    record: Blob
    folder: Blob
    files: int
    size: int
    tally: dict[str, int]


@dataclass(frozen=True)
class AssetState:
    """Readers get the `served` partitions. Newer builds are `waiting` until the asset's partitions all agree."""

    served: dict[str, Entry] = field(default_factory=dict)
    waiting: dict[str, Entry] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)  # the served keys, in the order that readers get them

    @property
    def latest(self) -> dict[str, Entry]:
        return self.served | self.waiting


@dataclass(frozen=True)
class Manifest:
    format: int = FORMAT
    assets: dict[str, AssetState] = field(default_factory=dict)

    def of(self, asset: str) -> AssetState:
        return self.assets.get(asset) or AssetState()

    def to_json(self) -> bytes:
        return _readable(self)

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        plain = orjson.loads(content)
        if plain["format"] > FORMAT:
            raise PlatformError(
                f"This project is stored in format {plain['format']}, and this release reads up to {FORMAT}. "
                "Upgrade data-platform."
            )
        return TypeAdapter(cls).validate_python(plain)


def _readable(value: object) -> bytes:
    plain = orjson.loads(orjson.dumps(value))
    return orjson.dumps(plain, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)


@cache
def _partition_reader() -> TypeAdapter[Partition]:
    return TypeAdapter(Partition)


def load_partition(store: Store, entry: Entry) -> Partition:
    return _partition_reader().validate_json(store.get(entry.record))


def save_partition(store: Store, partition: Partition) -> Entry:
    record = store.put(_readable(partition))
    blobs = dict(partition.blobs()) | {RECORD_NAME: record}
    folder = store.put(folder_listing(blobs), suffix=".dir")
    size = sum(blob.size for blob in blobs.values())
    return Entry(partition.fingerprint, record, folder, len(blobs), size, dict(partition.tally))


def folder_listing(blobs: dict[str, Blob]) -> bytes:
    """Byte for byte the `.dir` object that `dvc add` writes, since its hash is the folder's identity."""
    listing = [{"md5": blobs[path].md5, "relpath": path} for path in sorted(blobs)]
    return json.dumps(listing, sort_keys=True).encode()
