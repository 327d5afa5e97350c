"""`quality` and `perplexity`, as one costly signal."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from data_platform.signals.costly import CostlySignal
from data_platform.store.fingerprint import step_key
from data_platform.store.objects import Blob, Store
from data_platform.store.partition import Partition


def _score_batch(store: Store, files: Mapping[str, Blob], batch: pa.Table) -> NDArray[np.float64]:
    from data_platform.quality.model import score

    scores, spoken = np.empty((len(batch), 2)), batch["language"].to_numpy()
    for language in set(spoken):
        chosen = spoken == language
        scores[chosen] = score(store, files, language, batch["text"].filter(chosen))
    return scores


def quality_signal(store: Store, model: Partition, most_in_a_shard: int | None) -> CostlySignal:
    identity = step_key("scores", {name: blob.md5 for name, blob in model.files.items()})
    languages = tuple(sorted(model.summary["languages"]))
    return CostlySignal("scores", identity, partial(_score_batch, store, model.files), languages, most_in_a_shard)
