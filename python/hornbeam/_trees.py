"""A model's trees as plain arrays."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core


class Tree(NamedTuple):
    """One tree, as arrays with an element for each node, in breadth-first order from the root."""

    feature: NDArray[np.int32]  # The column that a split reads; -1 at a leaf.
    threshold: NDArray[np.float64]  # Values up to and including this go left.
    missing_left: NDArray[np.bool_]
    left: NDArray[np.int32]  # A child's index; -1 at a leaf.
    right: NDArray[np.int32]
    value: NDArray[np.float64]  # What a leaf adds to the raw score, or a split would have added.
    gain: NDArray[np.float64]
    hessian: NDArray[np.float64]  # The weighted sum over the node's training rows.
    rows: NDArray[np.int64]  # Training rows that were in the round's sample and had weight.


def read_trees(ensemble: _core.Ensemble) -> list[Tree]:
    arrays = ensemble.node_arrays()
    is_leaf = arrays["feature"] < 0
    arrays["right"] = np.where(is_leaf, -1, arrays["left"] + 1)
    arrays["left"][is_leaf] = -1
    return [
        Tree(**{field: array[start:end] for field, array in arrays.items()})
        for start, end in itertools.pairwise(ensemble.tree_starts)
    ]
