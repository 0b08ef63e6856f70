"""From a LightGBMModel to its text."""

import json
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats.lightgbm import header, layout
from hornbeam._formats.lightgbm.model import LightGBMModel
from hornbeam._formats.trees import Trees, positions_within, starts_of
from hornbeam._inputs._arrays import Array

_EXACT, _BRIEF = 17, 6  # Digits.


def write(model: LightGBMModel, importance_type: str = "split", trees: Trees | None = None) -> str:
    """`trees` stand in for those of the ensemble."""
    trees = layout.file_trees(model, trees or Trees.of(model.ensemble))
    blocks = _tree_blocks(model, trees)
    lines = ["tree"]
    lines += [f"{name}={value}" for name, value in header.shape_and_objective(model).items()]
    lines += ["average_output"] * model.average_output
    lists = {
        "feature_names": header.feature_names(model),
        "monotone_constraints": model.monotone_constraints,
        "feature_infos": header.feature_infos(model, trees),
    }
    lines += [f"{name}={' '.join(map(str, items))}" for name, items in lists.items() if len(items)]
    lines += [f"tree_sizes={' '.join(str(len(block)) for block in blocks)}", ""]
    lines += ["".join(blocks) + "end of trees", "", "feature_importances:"]
    totals = header.importances(model, trees, importance_type)
    lines += [f"{name}={totals[name]}" for name in sorted(totals, key=lambda name: -totals[name])]
    if model.parameters:
        lines += ["", "parameters:"]
        lines += [f"[{name}: {value}]" for name, value in model.parameters.items()]
        lines += ["", "end of parameters"]
    lines += ["", f"pandas_categorical:{json.dumps(model.pandas_categorical, default=_plain)}", ""]
    return "\n".join(lines)


def _plain(category: Any) -> Any:
    if isinstance(category, np.generic | np.ndarray):
        return category.tolist()
    raise ValueError(f"a LightGBM file cannot hold the category {category!r}")


class _Nodes:
    """The splits or the leaves, in the order of their numbers."""

    def __init__(self, trees: Trees, is_chosen: Array) -> None:
        self.starts = trees.starts_among(is_chosen)
        self.order = np.zeros(self.starts[-1], np.int64)
        places = trees.by_node(self.starts[:-1]) + trees.number
        self.order[places[is_chosen]] = np.flatnonzero(is_chosen)

    def integers(self, values: Array) -> list[str]:
        return _core.join_integers(values[self.order], self.starts, " ")

    def floats(self, values: Array, digits: int) -> list[str]:
        return _core.join_rounded(values[self.order], self.starts, digits)


def _tree_blocks(model: LightGBMModel, trees: Trees) -> list[str]:
    splits, leaves = _Nodes(trees, trees.is_split), _Nodes(trees, ~trees.is_split)
    left, right = layout.child_numbers(trees)
    lists = splits.order[trees.has_list[splits.order]]
    list_starts = trees.starts_among(trees.has_list)
    thresholds = trees.threshold.copy()
    thresholds[lists] = positions_within(list_starts)
    fields: dict[str, Any] = {
        "Tree": range(trees.count),
        "num_leaves": np.diff(leaves.starts).tolist(),
        "num_cat": np.diff(list_starts).tolist(),
        "split_feature": splits.integers(trees.feature),
        "split_gain": splits.floats(trees.gain, _BRIEF),
        "threshold": splits.floats(thresholds, _EXACT),
        "decision_type": splits.integers(layout.decision_types(model, trees)),
        "left_child": splits.integers(left),
        "right_child": splits.integers(right),
        "leaf_value": leaves.floats(trees.value, _EXACT),
        "leaf_weight": leaves.floats(trees.hessian, _EXACT),
        "leaf_count": leaves.integers(trees.rows),
        "internal_value": splits.floats(trees.value, _BRIEF),
        "internal_weight": splits.floats(trees.hessian, _BRIEF),
        "internal_count": splits.integers(trees.rows),
    }
    template = "".join(f"{name}=%s\n" for name in fields) + "%sis_linear=0\nshrinkage=%g\n\n\n"
    bit_sets = _bit_sets(trees, lists, list_starts)
    rows = zip(*fields.values(), bit_sets, model.every_shrinkage(), strict=True)
    return [template % row for row in rows]


def _bit_sets(trees: Trees, nodes: Array, starts: Array) -> list[str]:
    """Each tree's lines for its lists of categories, which are those of the nodes."""
    if not len(nodes):
        return [""] * trees.count
    owners = trees.listers()
    sizes = np.ones(len(trees.left), np.int64)
    np.maximum.at(sizes, owners, trees.listed.astype(np.int64) // 32 + 1)
    ends = starts_of(sizes[nodes])
    firsts = np.zeros_like(sizes)
    firsts[nodes] = ends[:-1]
    words = np.zeros(ends[-1], np.int64)
    np.add.at(words, firsts[owners] + trees.listed // 32, np.int64(1) << trees.listed % 32)
    within_trees = ends[1:] - np.repeat(ends[starts[:-1]], np.diff(starts))
    return [
        f"cat_boundaries=0 {bounds}\ncat_threshold={bits}\n" if bounds else ""
        for bounds, bits in zip(
            _core.join_integers(within_trees, starts, " "),
            _core.join_integers(words, ends[starts], " "),
            strict=True,
        )
    ]
