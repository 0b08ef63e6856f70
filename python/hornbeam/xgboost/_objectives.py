"""XGBoost's objectives, in the engine's terms."""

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
        "base_score",
        "boost_from_average",
        "scale_pos_weight",
        "max_delta_step",
        "huber_slope",
        "quantile_alpha",
        "expectile_alpha",
        "tweedie_variance_power",
        "eval_metric",
        "disable_default_eval_metric",
        "lambdarank_pair_method",
        "lambdarank_num_pair_per_sample",
        "lambdarank_normalization",
        "lambdarank_score_normalization",
        "lambdarank_unbiased",
        "ndcg_exp_gain",
    ]
)
_OBJECTIVES = {
    "reg:squarederror": ("squared_error", _core.Link.IDENTITY, "rmse"),
    "binary:logistic": ("logistic", _core.Link.LOGIT, "logloss"),
    "multi:softprob": ("softmax", _core.Link.SOFTMAX, "mlogloss"),
    "count:poisson": ("poisson", _core.Link.LOG, "rmse"),
    "rank:ndcg": ("ndcg", _core.Link.IDENTITY, "ndcg"),
}
_METRICS = {
    "rmse": "rmse",
    "mae": "mae",
    "logloss": "log_loss",
    "mlogloss": "log_loss",
    "error": "error",
    "merror": "error",
    "auc": "auc",
    "ndcg": "ndcg",
}


def learning(params: Mapping[str, Any], training: Rows, custom_objective: bool) -> Learning:
    own, _, metric = _OBJECTIVES[params.get("objective", "reg:squarederror")]
    classes = {"softmax": params.get("num_class", 0), "logistic": 2}.get(own, 0)
    task = _core.Task.CLASSIFICATION if classes else _core.Task.REGRESSION
    names = params.get("eval_metric", [metric])
    names = [names] if isinstance(names, str) else names
    metrics = [Metric(name, _METRICS[name], name == "auc") for name in names]
    task = _core.Task.RANKING if own == "ndcg" else task
    return Learning(task, classes, {"objective": own}, metrics, lambda rows, _: rows)


def settings(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: params[name] for name in ["num_class"] if name in params}


def respond(objective: str, settings: Mapping[str, Any], raw_scores: Floats) -> Floats:
    scores = np.array(raw_scores, np.float64, order="C")
    _core.respond(_OBJECTIVES[objective][1], scores[:1].size or 1, scores)
    return scores
