"""A hornbeam model's trees as the peers' models, with the rows of each node as its cover."""

import importlib
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._formats import exporting, lightgbm, thresholds, xgboost
from hornbeam._formats.xgboost.layout import file_trees


def plain_trees(model: Any) -> list[Any]:
    """With the intercepts added to the first round's leaves."""
    trees = model.get_trees()
    for output, intercept in enumerate(model.intercept_):
        trees[output] = trees[output]._replace(value=trees[output].value + intercept)
    return trees


def next_float32(threshold: float) -> float:
    """For libraries in which a float32 goes right if it is at least the threshold."""
    return float(thresholds.to_float32_bounds(np.array(threshold)))


def lightgbm_text(model: Any) -> str:
    described, trees = exporting.lightgbm_model(model._fitted, categories=True)
    return lightgbm.write(described, trees=trees)


def xgboost_json(model: Any, is_sparse: bool, one_base_score: bool) -> bytes:
    described, trees = exporting.xgboost_model(model._fitted, is_sparse, categories=False)
    trees = file_trees(described, trees)  # This turns an empty list into an infinite threshold.
    finite = np.clip(trees.threshold, -3e38, 3e38)  # hessboost refuses an infinite one.
    trees = replace(trees, hessian=trees.rows.astype(float), threshold=finite)
    return xgboost.write(replace(described, feature_names=None), False, trees, one_base_score)


def to_xgboost(model: Any, threads: int, is_sparse: bool = False, library: str = "xgboost") -> Any:
    data = bytearray(xgboost_json(model, is_sparse, one_base_score=True))
    return importlib.import_module(library).Booster({"nthread": threads}, model_file=data)


def to_lightgbm(model: Any, library: str = "lightgbm") -> Any:
    return importlib.import_module(library).Booster(model_str=lightgbm_text(model))


def to_hessboost(model: Any, is_sparse: bool = False) -> Any:
    data = xgboost_json(model, is_sparse, one_base_score=False)
    return importlib.import_module("hessboost").Booster(data)
