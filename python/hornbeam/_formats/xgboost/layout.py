"""A model's trees in the order, and with the node ids, that XGBoost gives them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._formats.trees import LISTED_GO_RIGHT, THRESHOLD, Trees, numbers_of_leaves
from hornbeam._formats.xgboost.model import XGBoostModel
from hornbeam._inputs._arrays import Array


def node_ids(model: XGBoostModel, leaves: Array) -> NDArray[np.int32]:
    """For the engine's leaves, which are by row and then by tree."""
    ids = numbers_of_leaves(_numbered(model, Trees.of(model.ensemble)), leaves)
    return ids if model.parallel_trees == 1 else ids[:, file_order(model)]


def file_order(model: XGBoostModel) -> Array:
    """The engine's tree for each of the file's."""
    ensemble = model.ensemble
    trees = np.arange(ensemble.rounds * ensemble.outputs)
    return trees.reshape(-1, model.parallel_trees, ensemble.outputs).swapaxes(1, 2).ravel()


def file_trees(model: XGBoostModel, trees: Trees) -> Trees:
    """Nodes keep their places, and their `number` is their id."""
    trees = _numbered(model, trees)
    # XGBoost cannot hold an empty list. A threshold sends every number the same way too.
    is_empty = trees.has_list & (np.diff(trees.list_starts) == 0)
    trees = replace(
        trees,
        test=np.where(is_empty, THRESHOLD, trees.test),
        threshold=np.where(is_empty, np.inf, trees.threshold),
    )
    return trees if model.parallel_trees == 1 else trees.in_order(file_order(model))


def _numbered(model: XGBoostModel, trees: Trees) -> Trees:
    numbering = _core.Numbering.BY_GAIN if model.best_first else _core.Numbering.BY_LEVEL
    return trees.listing(LISTED_GO_RIGHT).numbered(numbering)
