"""A model as the nested dicts of LightGBM's dump_model."""

from typing import Any

import numpy as np

from hornbeam._formats.lightgbm import header, layout
from hornbeam._formats.lightgbm.model import LightGBMModel
from hornbeam._formats.trees import Trees

_STANDS_FOR_INFINITY = 1e300


def dump(model: LightGBMModel, importance_type: str = "split") -> dict[str, Any]:
    trees, names = layout.file_trees(model, Trees.of(model.ensemble)), header.feature_names(model)
    infos = zip(names, header.feature_infos(model, trees), strict=True)
    nodes = _nodes(model, trees)
    facts = zip(
        trees.starts[:-1].tolist(),
        np.diff(trees.starts_among(~trees.is_split)).tolist(),
        np.diff(trees.starts_among(trees.has_list)).tolist(),
        model.every_shrinkage(),
        strict=True,
    )
    return {
        "name": "tree",
        **header.shape_and_objective(model),
        "average_output": model.average_output,
        "feature_names": names,
        "monotone_constraints": list(model.monotone_constraints),
        "feature_infos": {name: _range_of(info) for name, info in infos if info != "none"},
        "tree_info": [
            {
                "tree_index": index,
                "num_leaves": leaves,
                "num_cat": lists,
                "shrinkage": shrinkage,
                "tree_structure": nodes[root]
                if leaves > 1
                else {name: nodes[root][name] for name in ("leaf_value", "leaf_count")},
            }
            for index, (root, leaves, lists, shrinkage) in enumerate(facts)
        ],
        "feature_importances": header.importances(model, trees, importance_type),
        "pandas_categorical": model.pandas_categorical,
    }


def _range_of(info: str) -> dict[str, Any]:
    words = info.strip("[]").split(":")
    if info.startswith("["):
        low, high = np.clip(list(map(float, words)), -_STANDS_FOR_INFINITY, _STANDS_FOR_INFINITY)
        return {"min_value": float(low), "max_value": float(high), "values": []}
    codes = list(map(int, words))
    return {"min_value": min(codes), "max_value": max(codes), "values": codes}


def _nodes(model: LightGBMModel, trees: Trees) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = [{} for _ in trees.left]
    with np.errstate(over="ignore"):
        gains = trees.gain.astype(np.float32)
    columns = (
        *(trees.number, trees.feature, gains, layout.decision_types(model, trees)),
        trees.threshold.clip(-_STANDS_FOR_INFINITY, _STANDS_FOR_INFINITY),
        *(trees.value, trees.hessian, trees.rows, *trees.children()),
    )
    for node, row in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        number, feature, gain, kind, threshold, value, weight, rows, left, right = row
        if feature < 0:
            nodes[node].update(
                leaf_index=number, leaf_value=value, leaf_weight=weight, leaf_count=rows
            )
            continue
        has_list = kind & layout.BY_CATEGORY
        nodes[node].update(
            split_index=number,
            split_feature=feature,
            split_gain=gain,
            threshold="||".join(map(str, trees.categories(node))) if has_list else threshold,
            decision_type="==" if has_list else "<=",
            default_left=bool(kind & layout.DEFAULT_LEFT),
            missing_type=layout.MISSING_TYPES[kind >> layout.MISSING_SHIFT],
            internal_value=value,
            internal_weight=weight,
            internal_count=rows,
            left_child=nodes[left],
            right_child=nodes[right],
        )
    return nodes
