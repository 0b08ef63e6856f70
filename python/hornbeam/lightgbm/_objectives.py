"""LightGBM's objectives, in the engine's terms."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._arrays import Floats
from hornbeam.compat._plan import Learning, Metric
from hornbeam.compat._rows import Rows

NAMES = frozenset(
    [
        "objective",
        "num_class",
        "boost_from_average",
        "scale_pos_weight",
        "is_unbalance",
        "sigmoid",
        "reg_sqrt",
        "alpha",
        "fair_c",
        "poisson_max_delta_step",
        "tweedie_variance_power",
        "lambdarank_truncation_level",
        "lambdarank_norm",
        "label_gain",
        "objective_seed",
        "metric",
        "eval_at",
        "multi_error_top_k",
        "auc_mu_weights",
    ]
)
_OBJECTIVES = {
    "regression": ("squared_error", _core.Link.IDENTITY, "l2"),
    "binary": ("logistic", _core.Link.LOGIT, "binary_logloss"),
    "multiclass": ("softmax", _core.Link.SOFTMAX, "multi_logloss"),
    "poisson": ("poisson", _core.Link.LOG, "rmse"),
    "lambdarank": ("ndcg", _core.Link.IDENTITY, "ndcg"),
}
_METRICS = {
    "l2": "rmse",
    "rmse": "rmse",
    "l1": "mae",
    "binary_logloss": "log_loss",
    "multi_logloss": "log_loss",
    "binary_error": "error",
    "multi_error": "error",
    "auc": "auc",
    "ndcg": "ndcg",
}


def learning(params: Mapping[str, Any], training: Rows, custom_objective: bool) -> Learning:
    own, _, metric = _OBJECTIVES[params.get("objective", "regression")]
    classes = {"softmax": params.get("num_class", 0), "logistic": 2}.get(own, 0)
    task = _core.Task.CLASSIFICATION if classes else _core.Task.REGRESSION
    names = params.get("metric", [metric])
    names = [names] if isinstance(names, str) else names
    metrics = [Metric(name, _METRICS[name], name == "auc") for name in names]
    metrics = [
        each._replace(conversion_for=lambda _: lambda root: root**2) if each.name == "l2" else each
        for each in metrics
    ]
    task = _core.Task.RANKING if own == "ndcg" else task
    return Learning(task, classes, {"objective": own}, metrics, lambda rows, _: rows)


def settings(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: params[name] for name in ["num_class"] if name in params}


def respond(objective: str, settings: Mapping[str, Any], raw_scores: Floats) -> Floats:
    scores = np.array(raw_scores, np.float64, order="C")
    _core.respond(_OBJECTIVES[objective][1], scores[:1].size or 1, scores)
    return scores
