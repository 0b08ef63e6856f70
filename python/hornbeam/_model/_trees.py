"""A model's trees as plain arrays, and sums over their splits."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Floats, NDArray
from hornbeam._inputs._schema import Schema

_NODE_FIELD_OF_IMPORTANCE = {"gain": "gain", "splits": None, "cover": "hessian"}


class Tree(NamedTuple):
    """One tree, as arrays with an element for each node, in breadth-first order from the root."""

    feature: NDArray[np.int32]  # The column that a split reads; -1 at a leaf.
    threshold: NDArray[np.float64]  # Values up to and including this go left. NaN if categorical.
    missing_left: NDArray[np.bool_]
    left: NDArray[np.int32]  # A child's index; -1 at a leaf.
    right: NDArray[np.int32]
    value: NDArray[np.float64]  # What a leaf adds to the raw score, or a split would have added.
    gain: NDArray[np.float64]
    hessian: NDArray[np.float64]  # The weighted sum over the node's training rows.
    rows: NDArray[np.int64]  # Training rows that were in the round's sample and had weight.
    categorical: NDArray[np.bool_]
    left_categories: Mapping[int, list[Any]]  # By categorical node: the values that go left.


class _LeftCategories(Mapping[int, list[Any]]):
    """Looks a node up on demand, as each may list tens of thousands of values."""

    def __init__(
        self, ensemble: _core.Ensemble, schema: Schema, root: int, columns: dict[int, int]
    ) -> None:
        self._ensemble = ensemble
        self._schema = schema
        self._root = root
        self._columns = columns

    def __getitem__(self, node: int) -> list[Any]:
        categories = self._schema.categories(self._columns[node])
        if categories is None:
            raise ValueError("this model was trained from C++, and does not list its categories")
        numbers, _ = self._ensemble.left_categories(self._root + node, len(categories))
        return list(categories[numbers])

    def __iter__(self) -> Iterator[int]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<left categories of nodes {list(self)}>"


def read_trees(ensemble: _core.Ensemble, schema: Schema) -> list[Tree]:
    arrays = ensemble.node_arrays()
    is_leaf = arrays["feature"] < 0
    arrays["right"] = np.where(is_leaf, -1, arrays["left"] + 1)
    arrays["left"][is_leaf] = -1
    categorical = np.flatnonzero(arrays["categorical"]).tolist()
    arrays["threshold"][categorical] = np.nan
    arrays["missing_left"][categorical] = [
        ensemble.left_categories(node, 0)[1] for node in categorical
    ]
    trees = []
    for start, end in itertools.pairwise(ensemble.tree_starts):
        fields = {field: array[start:end] for field, array in arrays.items()}
        nodes = np.flatnonzero(fields["categorical"])
        columns = dict(zip(nodes.tolist(), fields["feature"][nodes].tolist(), strict=True))
        categories = _LeftCategories(ensemble, schema, start, columns)
        trees.append(Tree(**fields, left_categories=categories))
    return trees


def sum_over_splits(ensemble: _core.Ensemble, kind: str) -> Floats:
    if kind not in _NODE_FIELD_OF_IMPORTANCE:
        raise ValueError(f'kind must be "gain", "splits" or "cover"; got {kind!r}')
    arrays, field = ensemble.node_arrays(), _NODE_FIELD_OF_IMPORTANCE[kind]
    is_split = arrays["feature"] >= 0
    amounts = None if field is None else arrays[field][is_split]
    return np.bincount(arrays["feature"][is_split], amounts, ensemble.features).astype(np.float64)
