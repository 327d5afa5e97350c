"""In a preview that samples, how many records each record stands for. A published shard has no weights."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from data_platform.store.objects import Store
from data_platform.store.partition import Shard
from data_platform.store.tables import put_table, read_table

WEIGHTS = "weights"


def read_weights(store: Store, shard: Shard) -> NDArray[np.float64]:
    return np.array(read_table(store, shard.parts[WEIGHTS])[0]) if WEIGHTS in shard.parts else np.ones(shard.rows)


def with_weights(store: Store, shard: Shard, weights: NDArray[np.float64]) -> Shard:
    return shard.adding(weights=put_table(store, pa.table({"weight": weights})))
