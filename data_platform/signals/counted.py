"""Counts a batch of stored text once, and evaluates every heuristic signal on those counts."""

import numpy as np
import pyarrow as pa

from data_platform.signals.catalogue import DECIMALS
from data_platform.signals.heuristics import HEURISTICS
from data_platform.store.schemas import SCHEMAS
from data_platform.text import characters as kind
from data_platform.text.arrays import Integers
from data_platform.text.counts import count


class Counted:
    """A column for each count. `counted["words"]` gives any field of `text.counts.COUNTS`."""

    def __init__(self, batch: pa.Table) -> None:
        self._counts = count(batch["text"])
        self.controls_removed: Integers = batch["controls_removed"].to_numpy()
        self.garbled: Integers = batch["garbled_characters"].to_numpy()
        self.characters = self._of_kinds(*range(kind.KINDS))
        self.visible = self.characters - self._of_kinds(kind.SPACE, kind.NEWLINE, kind.INVISIBLE)
        self.letters = self._of_kinds(kind.LETTER, kind.MARK, kind.HAN, kind.KANA, kind.UNSPACED)
        self.digits = self._of_kinds(kind.DIGIT)
        self.han = self._of_kinds(kind.HAN)
        self.punctuation = self._of_kinds(kind.PUNCTUATION)
        self.unprintable = self._of_kinds(kind.UNPRINTABLE)

    def __getitem__(self, name: str) -> Integers:
        return np.asarray(self._counts[name], np.int64)

    def _of_kinds(self, *kinds: int) -> Integers:
        return np.asarray(self["census"][:, kinds].sum(axis=1))


def measure(batch: pa.Table) -> pa.Table:
    """Counts are integers. Ratios are rounded, and null where they would divide by zero."""
    counted = Counted(batch)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = [formula(counted) for formula in HEURISTICS.values()]
    arrays = [pa.array(values.round(DECIMALS), mask=~np.isfinite(values)) for values in columns]
    return pa.table(arrays, schema=SCHEMAS["heuristics"])
