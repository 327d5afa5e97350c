"""Scores the records of a shard that are still alive, reading text only for those never scored before."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_platform.signals.verdicts import kept
from data_platform.store.files import replacing
from data_platform.store.fingerprint import step_key
from data_platform.store.objects import Blob, Store
from data_platform.store.partition import Shard
from data_platform.store.schemas import SCHEMAS
from data_platform.store.tables import computed_once, read_rows, read_table

_CACHED = np.dtype([("known", np.bool_), ("scores", np.float64, 2)])


@dataclass(frozen=True)
class Models:
    languages: tuple[str, ...]
    files: Mapping[str, Blob]


def score_shard(store: Store, models: Models, shard: Shard) -> Blob:
    cache_key = step_key("scores", shard.parts["text"].md5, shard.parts["language"].md5, models)
    key = step_key("scores", cache_key, shard.parts["verdicts"].md5)
    return computed_once(store, key, lambda: _scores(store, models, shard, cache_key))


def _scores(store: Store, models: Models, shard: Shard, cache_key: str) -> pa.Table:
    languages = read_table(store, shard.parts["language"], ["language"])["language"]
    modelled = pc.is_in(languages, pa.array(models.languages, pa.string())).to_numpy(zero_copy_only=False)
    wanted = kept(read_table(store, shard.parts["verdicts"])) & modelled
    cache = store.cache_file(cache_key)
    cached = np.fromfile(cache, _CACHED) if cache.exists() else np.zeros(0, _CACHED)
    if len(cached) != shard.rows:
        cached = np.zeros(shard.rows, _CACHED)

    if len(rows := np.flatnonzero(wanted & ~cached["known"])):
        from data_platform.quality.model import score

        for batch in read_rows(store, shard.parts["text"], rows, ["text"]):
            in_batch, rows = rows[: len(batch)], rows[len(batch) :]
            spoken = languages.take(in_batch).to_numpy(zero_copy_only=False)
            for language in set(spoken):
                chosen = spoken == language
                cached["scores"][in_batch[chosen]] = score(store, models.files, language, batch["text"].filter(chosen))
        cached["known"] |= wanted
        with replacing(cache) as draft:
            cached.tofile(draft)

    scores = np.where(wanted[:, None], cached["scores"], np.nan)
    return pa.table([pa.array(column, mask=np.isnan(column)) for column in scores.T], schema=SCHEMAS["scores"])
