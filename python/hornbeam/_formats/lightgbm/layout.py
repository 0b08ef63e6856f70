"""A model's trees with the numbers, values and kinds of split that LightGBM gives them."""

import weakref
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._formats import thresholds
from hornbeam._formats.lightgbm.model import LightGBMModel
from hornbeam._formats.trees import LISTED_GO_LEFT, ZERO_IS_MISSING, Trees, numbers_of_leaves
from hornbeam._inputs._arrays import Array

# The bits of a decision type.
BY_CATEGORY, DEFAULT_LEFT, MISSING_SHIFT = 1, 2, 2
MISSING_TYPES = ("None", "Zero", "NaN")
NO_MISSING, ZERO_MISSING, NAN_MISSING = range(3)

# Leaves are asked for a row at a time, or one by one.
_known_numbers: weakref.WeakKeyDictionary[LightGBMModel, Trees] = weakref.WeakKeyDictionary()


def leaf_ordinals(model: LightGBMModel, leaves: Array) -> NDArray[np.int32]:
    """For the engine's leaves, which are by row and then by tree."""
    return numbers_of_leaves(_numbered_trees_of(model), leaves)


def leaf_node(model: LightGBMModel, tree: int, leaf: int) -> int:
    """Its position among all of the ensemble's nodes."""
    trees = _numbered_trees_of(model)
    if not 0 <= tree < trees.count:
        raise ValueError(f"the model has {trees.count} trees, and so no tree {tree}")
    own = slice(trees.starts[tree], trees.starts[tree + 1])
    found = np.flatnonzero(~trees.is_split[own] & (trees.number[own] == leaf))
    if not len(found):
        raise ValueError(f"tree {tree} has no leaf {leaf}")
    return int(own.start + found[0])


def _numbered_trees_of(model: LightGBMModel) -> Trees:
    if (trees := _known_numbers.get(model)) is None:
        trees = _known_numbers[model] = _numbered(Trees.of(model.ensemble))
    return trees


def _numbered(trees: Trees) -> Trees:
    return trees.listing(LISTED_GO_LEFT).numbered(_core.Numbering.LEAVES_APART)


def file_trees(model: LightGBMModel, trees: Trees) -> Trees:
    """Nodes keep their places. Their `number` counts the tree's splits, or its leaves."""
    trees, ensemble = _numbered(trees), model.ensemble
    shares = ensemble.rounds if model.average_output else 1
    trees = replace(
        trees, value=trees.value * shares, threshold=thresholds.to_lightgbm(trees.threshold)
    )
    return trees.with_offsets(np.tile(ensemble.intercepts, shares))


def child_numbers(trees: Trees) -> tuple[Array, Array]:
    """A leaf's is the complement of its number."""
    signed = np.where(trees.is_split, trees.number, ~trees.number)
    left, right = trees.children()
    return signed[left], signed[right]


def decision_types(model: LightGBMModel, trees: Trees) -> Array:
    known = model.nan_features
    may_lack_nan = False if known is None else ~np.isin(trees.feature, list(known))
    # With no missing type, NaN goes where zero does.
    lacks_nan = may_lack_nan & (trees.has_list | (trees.missing_left == (trees.threshold >= 0)))
    missing = np.where(lacks_nan, NO_MISSING, NAN_MISSING)
    is_zero = (trees.test == ZERO_IS_MISSING) | (model.zero_as_missing & ~trees.has_list)
    missing[is_zero] = ZERO_MISSING
    default_left = (trees.missing_left != 0) | (missing == NO_MISSING)
    kinds = np.where(trees.has_list, BY_CATEGORY, default_left * DEFAULT_LEFT)
    return np.array(kinds | missing << MISSING_SHIFT)
