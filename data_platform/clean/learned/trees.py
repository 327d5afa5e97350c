"""Evaluates boosted trees that are stored as complete binary trees, so that a descent needs no branch."""

from dataclasses import dataclass

import numpy as np

from data_platform.text.arrays import Bytes, Floats
from data_platform.text.kernel import kernel

_ONE = np.uint64(1)
_BATCH = 64  # rows that stay in the fastest cache while every tree reads them


@dataclass(frozen=True)
class Forest:
    """One row for each tree. Node `n` has the children `2n` and, above its threshold, `2n + 1`; the root is node 1."""

    columns: Bytes
    thresholds: Floats
    leaves: Floats

    def chances(self, rows: Floats) -> Floats:
        depth = self.leaves.shape[1].bit_length() - 1
        return _chances(rows, self.columns, self.thresholds, self.leaves, depth)


@kernel
def _chances(rows: Floats, columns: Bytes, thresholds: Floats, leaves: Floats, depth: int) -> Floats:
    """The logistic function of the sum of each row's leaves."""
    sums = np.zeros(len(rows), np.float32)
    nodes = np.empty(_BATCH, np.uint64)
    first_leaf = np.uint64(leaves.shape[1])
    for start in range(0, len(rows), _BATCH):
        batch, batch_sums = rows[start : start + _BATCH], sums[start : start + _BATCH]
        for tree in range(len(leaves)):
            column_of, threshold_of, leaf_of = columns[tree], thresholds[tree], leaves[tree]
            for row in range(len(batch)):
                nodes[row] = _ONE + _ONE + np.uint64(batch[row, column_of[1]] > threshold_of[1])
            for _ in range(depth - 1):
                for row in range(len(batch)):
                    node = nodes[row]
                    nodes[row] = node + node + np.uint64(batch[row, column_of[node]] > threshold_of[node])
            for row in range(len(batch)):
                batch_sums[row] += leaf_of[nodes[row] - first_leaf]
    for row in range(len(rows)):
        sums[row] = 1 / (1 + np.exp(-np.float64(sums[row])))
    return sums
