"""Keeps the last index on disk. No verdict affects it, so a rule change only walks it again."""

import shutil

import orjson

from data_platform.dedup.buckets import Index, band_width, write_index
from data_platform.store.fingerprint import fingerprint, step_key
from data_platform.store.objects import Store
from data_platform.store.partition import Shard

_CONTENTS = "contents.json"


def index_for(store: Store, shards: list[Shard], threshold: float) -> Index:
    """An index of more shards serves too, as long as it starts with these."""
    width = band_width(threshold)
    slot = step_key("duplicates", "index")
    contents = [width, *(shard.parts["text"].md5 + shard.parts["signatures"].md5 for shard in shards)]
    for layer in store.layers:
        for listing in layer.cache_file(slot).glob(f"*/{_CONTENTS}"):
            if orjson.loads(listing.read_bytes())[: len(contents)] == contents:
                return Index.open(listing.parent)
    shutil.rmtree(store.cache_file(slot), ignore_errors=True)
    folder = store.cache_file(slot) / fingerprint(contents)
    with store.scratch_folder() as scratch:
        write_index(store, shards, width, scratch)
        (scratch / "index" / _CONTENTS).write_bytes(orjson.dumps(contents))
        folder.parent.mkdir(parents=True)
        (scratch / "index").rename(folder)
    return Index.open(folder)
