"""Summaries of a model's trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats.lightgbm import LightGBMModel
from hornbeam._inputs._arrays import Array
from hornbeam.lightgbm._messages import LightGBMError

Node = dict[str, Any]  # As dump_model gives it.


def children(node: Node) -> tuple[Node, ...]:
    return (node["left_child"], node["right_child"]) if "split_index" in node else ()


def check_importance_type(importance_type: str) -> None:
    if importance_type not in ("split", "gain"):
        raise KeyError(f'importance_type must be "split" or "gain"; got {importance_type!r}')


def importances(ensemble: _core.Ensemble, importance_type: str) -> Array:
    check_importance_type(importance_type)
    nodes = ensemble.node_arrays()
    counted = (nodes["feature"] >= 0) & (nodes["gain"] > 0)
    gains = nodes["gain"][counted] if importance_type == "gain" else None
    totals = np.bincount(nodes["feature"][counted], gains, ensemble.features)
    return totals.astype(np.int32 if gains is None else np.float64)


def leaf_factor(model: LightGBMModel) -> int:
    """From the ensemble's leaves to LightGBM's."""
    return model.ensemble.rounds if model.average_output else 1


def bound(model: LightGBMModel, choose: np.ufunc) -> float:
    """The sum of each tree's extreme leaf. `choose` is np.fmin or np.fmax."""
    nodes = model.ensemble.node_arrays()
    leaves = np.where(nodes["feature"] < 0, nodes["value"], np.nan)
    starts = np.array(model.ensemble.tree_starts[:-1], np.intp)
    return float(choose.reduceat(leaves, starts).sum() * leaf_factor(model))


def split_histogram(ensemble: _core.Ensemble, column: int, bins: Any, xgboost_style: bool) -> Any:
    nodes = ensemble.node_arrays()
    splits = (nodes["feature"] == column) & (column >= 0)
    if nodes["categorical"][splits].any():
        raise LightGBMError(f"feature {column} is categorical, so its splits have no values")
    thresholds = np.clip(nodes["threshold"][splits], -1e300, 1e300)
    distinct = len(np.unique(thresholds))
    if bins is None or (xgboost_style and isinstance(bins, int)):
        bins = max(distinct if bins is None else min(distinct, bins), 1)
    counts, edges = np.histogram(thresholds, bins)
    if not xgboost_style:
        return counts, edges
    import pandas as pd  # type: ignore[import-untyped]

    filled = counts > 0
    return pd.DataFrame({"SplitValue": edges[1:][filled], "Count": counts[filled]}, dtype=float)


def node_table(dump: dict[str, Any]) -> Any:
    import pandas as pd

    if not dump["tree_info"]:
        raise LightGBMError("this Booster has no trees to list: train it first")
    names = dump["feature_names"]
    return pd.DataFrame([row for tree in dump["tree_info"] for row in _rows(tree, names)])


def _rows(tree: dict[str, Any], names: list[str]) -> Iterator[dict[str, Any]]:
    """Depth first."""
    index = tree["tree_index"]

    def label(node: Node) -> str:
        if "split_index" in node:
            return f"{index}-S{node['split_index']}"
        return f"{index}-L{node.get('leaf_index', 0)}"

    waiting: list[tuple[Node, int, str | None]] = [(tree["tree_structure"], 1, None)]
    while waiting:
        node, depth, parent = waiting.pop()
        below = children(node)
        waiting += [(child, depth + 1, label(node)) for child in reversed(below)]
        left, right = map(label, below) if below else (None, None)
        kind = "internal" if below else "leaf"
        yield {
            "tree_index": index,
            "node_depth": depth,
            "node_index": label(node),
            "left_child": left,
            "right_child": right,
            "parent_index": parent,
            "split_feature": names[node["split_feature"]] if below else None,
            **{key: node.get(key) for key in ("split_gain", "threshold", "decision_type")},
            "missing_direction": ("left" if node["default_left"] else "right") if below else None,
            "missing_type": node.get("missing_type"),
            "value": node[f"{kind}_value"],
            "weight": node.get(f"{kind}_weight"),
            "count": node[f"{kind}_count"] if below or parent else None,
        }
