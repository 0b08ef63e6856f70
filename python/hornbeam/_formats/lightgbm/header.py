"""What a text and a dump both say of the model as a whole."""

from typing import Any

import numpy as np

from hornbeam._formats.lightgbm.model import LightGBMModel
from hornbeam._formats.lightgbm.objectives import objective_line
from hornbeam._formats.trees import Trees


def shape_and_objective(model: LightGBMModel) -> dict[str, Any]:
    outputs = model.ensemble.outputs
    fields = {
        "version": "v4",
        "num_class": outputs,
        "num_tree_per_iteration": outputs,
        "label_index": 0,
        "max_feature_idx": model.ensemble.features - 1,
    }
    if model.objective is not None:
        fields["objective"] = objective_line(model.objective, model.settings, outputs)
    return fields


def default_names(features: int) -> list[str]:
    return [f"Column_{column}" for column in range(features)]


def feature_names(model: LightGBMModel) -> list[str]:
    return list(model.feature_names or default_names(model.ensemble.features))


def feature_infos(model: LightGBMModel, trees: Trees) -> list[str]:
    if model.feature_infos is not None:
        return list(model.feature_infos)
    features = model.ensemble.features
    is_bounded = trees.is_split & ~trees.has_list
    columns, bounds = trees.feature[is_bounded], trees.threshold[is_bounded].clip(-1e300, 1e300)
    lows, highs = np.full(features, np.inf), np.full(features, -np.inf)
    np.minimum.at(lows, columns, bounds)
    np.maximum.at(highs, columns, bounds)
    infos = [
        f"[{low:.17g}:{high:.17g}]" if low <= high else "none"
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    ]
    for column, codes in trees.listed_by_column().items():
        infos[column] = ":".join(map(str, [-1, *codes.tolist()]))
    return infos


def importances(model: LightGBMModel, trees: Trees, kind: str) -> dict[str, int]:
    """Those that are not zero, in the order of the columns."""
    if kind not in ("split", "gain"):
        raise ValueError(f'importance_type must be "split" or "gain"; got {kind!r}')
    counts = trees.is_split & (trees.gain > 0)
    amounts = trees.gain[counts] if kind == "gain" else None
    totals = np.bincount(trees.feature[counts], amounts, model.ensemble.features).clip(0, 2**62)
    pairs = zip(feature_names(model), totals.astype(np.int64).tolist(), strict=True)
    return {name: total for name, total in pairs if total}
