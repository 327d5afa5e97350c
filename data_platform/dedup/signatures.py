"""A shard's signatures: for each record, the digest of its normalised text and its MinHash sketch.

They cost less than reading the text again, so every record gets one and no rule change recomputes them.
"""

import pyarrow as pa

from data_platform.signals.shards import measure_text
from data_platform.store.objects import Store
from data_platform.store.partition import Shard


def _measure(batch: pa.Table) -> pa.Table:
    from data_platform.text.sketch import SKETCH_VALUES, sketch

    digests, sketches = sketch(batch["text"])
    column = pa.Array.from_buffers(pa.binary(SKETCH_VALUES), len(batch), [None, pa.py_buffer(sketches.reshape(-1))])
    return pa.table({"digest": digests, "sketch": column})


def add_signatures(store: Store, shard: Shard) -> Shard:
    return shard.adding(signatures=measure_text(store, "signatures", shard.parts["text"], _measure))
