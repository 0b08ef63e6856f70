"""From the text of a file to a LightGBMModel."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats import reading, thresholds
from hornbeam._formats.lightgbm import layout, objectives
from hornbeam._formats.lightgbm.model import LightGBMModel
from hornbeam._formats.reading import LARGEST_INT32, count, require_sizes, whole
from hornbeam._formats.trees import (
    LISTED_GO_LEFT,
    ZERO_IS_MISSING,
    Trees,
    positions_within,
    spans,
    starts_of,
)
from hornbeam._inputs._arrays import Array

START = re.compile(rb"(\xef\xbb\xbf)?tree\r?\n")
_PARAMETER = re.compile(r"^\[(\w+): (.*)\]$", re.MULTILINE)

_Fields = dict[str, str]


def read(text: str | bytes) -> LightGBMModel:
    with reading.naming_the_file("LightGBM"):
        data = text.encode() if isinstance(text, str) else text
        body, end, rest = data.decode("utf-8-sig").replace("\r\n", "\n").partition("\nend of trees")
        first, *blocks = body.split("\nTree=")
        head = _fields(first)
        if "max_feature_idx" not in head:
            raise ValueError("it lacks max_feature_idx, and so is no model")
        if not end or len(head.get("tree_sizes", "").split()) > len(blocks):
            raise ValueError("it is truncated")
        return _read_model(head, list(map(_fields, blocks)), rest)


def _fields(block: str) -> _Fields:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _read_model(head: _Fields, saved: list[_Fields], rest: str) -> LightGBMModel:
    features = 1 + count(head["max_feature_idx"], "max_feature_idx", 0, reading.MOST_FEATURES - 1)
    outputs = count(
        head.get("num_tree_per_iteration", head.get("num_class")),
        "the number of trees in a round",
        1,
        reading.MOST_OUTPUTS,
    )
    objective, settings = objectives.read_objective(head.get("objective", ""), outputs)
    trees, nan_features = _TreeReader(saved).read()
    average_output = "average_output" in head
    if average_output:
        trees = replace(trees, value=trees.value / max(1, trees.count // outputs))
    purpose = objectives.PURPOSES[objective]
    shrinkages, starts = _numbers([tree.get("shrinkage", "1") for tree in saved], "shrinkage")
    require_sizes(starts, np.ones(len(saved), int), "shrinkage")
    constraints, _ = _numbers([head.get("monotone_constraints", "")], "monotone_constraints")
    lookup = _core.Lookup.TRUNCATED
    ensemble = _core.build_ensemble(trees.arrays(), lookup, *purpose, features, [0] * outputs)
    if ensemble.tree_starts[-1] != len(trees.left):
        raise ValueError("a tree has nodes that its root does not reach")
    return LightGBMModel(
        ensemble,
        objective,
        settings,
        _for_each_column(head, "feature_names", features),
        _for_each_column(head, "feature_infos", features),
        average_output,
        nan_features=nan_features,
        shrinkages=shrinkages.tolist(),
        monotone_constraints=whole(constraints, "monotone_constraints", -1, 1).tolist(),
        parameters=dict(_PARAMETER.findall(rest.partition("\nparameters:")[2])),
        pandas_categorical=_pandas_categorical(rest),
    )


def _for_each_column(head: _Fields, name: str, features: int) -> list[str]:
    words = list(filter(None, head.get(name, "").split(" ")))
    if len(words) != features:
        raise ValueError(f"{name} has {len(words)} entries for {features} columns")
    return words


def _pandas_categorical(rest: str) -> list[list[Any]] | None:
    _, found, text = rest.rpartition("\npandas_categorical:")
    try:
        lists: list[list[Any]] | None = json.loads(text) if found else None
    except ValueError as error:
        raise ValueError(f"pandas_categorical is not JSON: {error}") from None
    if lists is not None and not (
        type(lists) is list
        and all(type(own) is list and not {list, dict} & set(map(type, own)) for own in lists)
    ):
        raise ValueError("pandas_categorical must be a list of lists of categories")
    return lists


def _numbers(texts: list[str], name: str) -> tuple[Array, Array]:
    try:
        return _core.split_numbers(texts)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


class _TreeReader:
    """A tree's nodes are its splits and then its leaves."""

    def __init__(self, saved: list[_Fields]) -> None:
        if any(tree.get("is_linear", "0") != "0" for tree in saved):
            raise ValueError("linear trees are not supported")
        self._saved = saved
        leaves = [count(tree.get("num_leaves"), "num_leaves", 1, LARGEST_INT32) for tree in saved]
        self._leaves = np.array(leaves, np.int64)
        self._splits = self._leaves - 1
        # This shows that the counts are true, before anything of their size is made.
        self._leaf_values = self._column("leaf_value", self._leaves)
        self._starts = starts_of(self._leaves + self._splits)
        self._split_places, _ = spans(self._starts[:-1], self._splits)
        self._leaf_places, _ = spans(self._starts[:-1] + self._splits, self._leaves)

    def _column(self, name: str, sizes: Array, is_needed: bool = True) -> Array:
        texts = [tree.get(name, "") for tree in self._saved]
        if not is_needed:
            texts = [text or "0 " * size for text, size in zip(texts, sizes.tolist(), strict=True)]
        values, starts = _numbers(texts, name)
        require_sizes(starts, sizes, name)
        return values

    def _placed(self, of_splits: Array, of_leaves: Any = 0) -> Array:
        values = np.empty(self._starts[-1], of_splits.dtype)
        values[self._split_places], values[self._leaf_places] = of_splits, of_leaves
        return values

    def _children(self, name: str) -> Array:
        children = whole(self._column(name, self._splits), name, -(2**30), 2**30)
        splits = np.repeat(self._splits, self._splits)
        if (children >= splits).any():
            raise ValueError(f"{name} has a child that is out of range")
        return self._placed(np.where(children < 0, splits + ~children, children), -1)

    def _cover(self, name: str) -> Array:
        return self._placed(
            self._column(f"internal_{name}", self._splits, is_needed=False),
            self._column(f"leaf_{name}", self._leaves, is_needed=False),
        )

    def read(self) -> tuple[Trees, frozenset[int]]:
        """With the columns that a split says may be NaN."""
        splits, placed = self._splits, self._placed
        feature = whole(self._column("split_feature", splits), "split_feature", 0, LARGEST_INT32)
        kinds = whole(self._column("decision_type", splits, False), "decision_type", 0, 11)
        bounds = self._column("threshold", splits)
        has_list, missing = kinds & layout.BY_CATEGORY != 0, kinds >> layout.MISSING_SHIFT
        default_left = kinds & layout.DEFAULT_LEFT != 0
        missing_left = np.where(missing == layout.NO_MISSING, bounds >= 0, default_left)
        tests = np.where(
            has_list, LISTED_GO_LEFT, (missing == layout.ZERO_MISSING) * ZERO_IS_MISSING
        )
        trees = Trees(
            self._starts,
            left=self._children("left_child"),
            right=self._children("right_child"),
            feature=placed(feature, -1),
            number=placed(*(positions_within(starts_of(own)) for own in (splits, self._leaves))),
            test=placed(tests),
            missing_left=placed(missing_left & ~has_list),
            threshold=placed(thresholds.from_lightgbm(bounds)),
            value=placed(self._column("internal_value", splits, False), self._leaf_values),
            gain=placed(self._column("split_gain", splits, False)),
            hessian=self._cover("weight"),
            rows=whole(self._cover("count"), "the counts of rows", 0, 2**53),
            **self._lists(has_list, bounds),
        )
        return trees, frozenset(np.unique(feature[missing == layout.NAN_MISSING]).tolist())

    def _lists(self, has_list: Array, indices: Array) -> dict[str, Array]:
        bounds, bound_starts = _numbers(
            [tree.get("cat_boundaries", "") for tree in self._saved], "cat_boundaries"
        )
        words, word_starts = _numbers(
            [tree.get("cat_threshold", "") for tree in self._saved], "cat_threshold"
        )
        bounds = whole(bounds, "cat_boundaries", 0, 2**26).astype(np.int64)
        tree = np.repeat(np.arange(len(self._saved)), self._splits)[has_list]
        at = bound_starts[tree] + whole(indices[has_list], "categorical thresholds", 0, 2**30)
        if (at + 1 >= bound_starts[tree + 1]).any():
            raise ValueError("a categorical split has no entry in cat_boundaries")
        sizes = bounds[at + 1] - bounds[at]
        is_inside = (sizes >= 0) & (bounds[at + 1] <= np.diff(word_starts)[tree])
        if not is_inside.all() or sizes.sum() > len(words):
            raise ValueError("cat_boundaries does not fit cat_threshold")
        positions, starts = spans(word_starts[tree] + bounds[at], sizes)
        own = whole(words, "cat_threshold", 0, 2**32 - 1)[positions].astype("<u4")
        bits = np.flatnonzero(np.unpackbits(own.view(np.uint8), bitorder="little"))
        counts = np.diff(np.searchsorted(bits, 32 * starts))
        node_counts = np.zeros(self._starts[-1], np.int64)
        node_counts[self._split_places[has_list]] = counts
        listed = bits - np.repeat(32 * starts[:-1], counts)
        return {"list_starts": starts_of(node_counts), "listed": listed}
