"""Fits boosted trees with LightGBM and stores them as the plain arrays of a `Forest`."""

from typing import Any, NamedTuple

import lightgbm
import numpy as np

from data_platform.clean.learned.trees import Forest
from data_platform.text.arrays import Floats

_SETTINGS = {
    "objective": "cross_entropy",
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 1.0,
    "lambda_l2": 5.0,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "seed": 0,
    "verbosity": -1,
}


class Size(NamedTuple):
    trees: int
    depth: int
    rate: float


def settings(depth: int, rate: float) -> dict[str, Any]:
    return _SETTINGS | {"max_depth": depth, "num_leaves": 1 << depth, "learning_rate": rate}


def fit_forest(rows: Floats, labels: Floats, weights: Floats, size: Size) -> Forest:
    booster = lightgbm.train(
        settings(size.depth, size.rate), lightgbm.Dataset(rows, labels, weight=weights), size.trees
    )
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    shape = (len(roots), 1 << size.depth)
    forest = Forest(np.zeros(shape, np.uint8), np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    for tree, root in enumerate(roots):
        _store(root, forest, tree, 1)
    return forest


def _store(node: dict[str, Any], forest: Forest, tree: int, place: int) -> None:
    """A leaf above the last level is copied to all the places below it."""
    first_leaf = forest.leaves.shape[1]
    if place >= first_leaf:
        forest.leaves[tree, place - first_leaf] = node["leaf_value"]
        return
    forest.columns[tree, place] = node.get("split_feature", 0)
    forest.thresholds[tree, place] = node.get("threshold", 0)
    _store(node.get("left_child", node), forest, tree, 2 * place)
    _store(node.get("right_child", node), forest, tree, 2 * place + 1)
