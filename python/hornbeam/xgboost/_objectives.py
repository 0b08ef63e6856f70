"""XGBoost's objectives, in the engine's terms."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Floats
from hornbeam.compat._matrix_answers import through_link
from hornbeam.compat._metric_forms import labels_of
from hornbeam.compat._plan import Learning, Metric
from hornbeam.compat._rows import Rows
from hornbeam.xgboost import _metrics
from hornbeam.xgboost._metrics import ALL_ROWS, TOP_ROWS
from hornbeam.xgboost._parameter_rows import TABLE


class _Objective(NamedTuple):
    engine_name: str
    link: str
    intercept_rule: str
    metric: str
    settings: tuple[str, ...] = ()  # The parameters that a model file keeps with it.


_WEIGHTED = ("scale_pos_weight",)
_OF_PAIRS = (
    *("lambdarank_pair_method", "lambdarank_num_pair_per_sample", "lambdarank_normalization"),
    *("lambdarank_score_normalization", "lambdarank_unbiased", "lambdarank_bias_norm"),
    "ndcg_exp_gain",
)
_SQUARED_ERROR = _Objective("squared_error", "identity", "mean", "rmse", _WEIGHTED)
_SOFTMAX = _Objective("softmax", "softmax", "mean", "mlogloss", ("num_class",))
_OBJECTIVES = {
    "reg:squarederror": _SQUARED_ERROR,
    "reg:linear": _SQUARED_ERROR,
    "reg:squaredlogerror": _Objective("squared_log", "identity", "step_from_zero", "rmsle"),
    "reg:pseudohubererror": _Objective(
        "pseudo_huber", "identity", "step_from_zero", "mphe", ("huber_slope",)
    ),
    "reg:absoluteerror": _Objective("smooth_absolute", "identity", "step_from_mean", "mae"),
    "reg:quantileerror": _Objective(
        "smooth_quantile", "sorted", "ranked_quantile", "quantile", ("quantile_alpha",)
    ),
    "reg:expectileerror": _Objective(
        "expectile", "stacked", "step_from_mean", "expectile", ("expectile_alpha",)
    ),
    "reg:logistic": _Objective("logistic", "logit", "mean", "rmse", _WEIGHTED),
    "binary:logistic": _Objective("logistic", "logit", "mean", "logloss", _WEIGHTED),
    "binary:logitraw": _Objective("logistic", "identity", "mean", "logloss", _WEIGHTED),
    "binary:hinge": _Objective("hinge", "step", "step_from_zero", "error"),
    "count:poisson": _Objective("poisson", "log", "mean", "poisson-nloglik", ("max_delta_step",)),
    "reg:gamma": _Objective("gamma", "log", "mean", "gamma-deviance", _WEIGHTED),
    "reg:tweedie": _Objective(
        "tweedie", "log", "mean", "tweedie-nloglik", ("tweedie_variance_power",)
    ),
    "multi:softmax": _SOFTMAX,
    "multi:softprob": _SOFTMAX,
    "rank:ndcg": _Objective("ndcg", "identity", "auto", "ndcg", _OF_PAIRS),
    "rank:map": _Objective("map", "identity", "auto", "map", _OF_PAIRS),
    "rank:pairwise": _Objective("pairwise", "identity", "auto", "ndcg", _OF_PAIRS),
}

NAMES = frozenset(
    {"objective", "base_score", "boost_from_average", "num_target"}
    | {"eval_metric", "disable_default_eval_metric"}
    | {name for objective in _OBJECTIVES.values() for name in objective.settings}
)

_POISSON_STEP = 0.7


def learning(
    params: Mapping[str, Any], training: Rows, custom_objective: bool, measures: bool = True
) -> Learning:
    """Unless it `measures` some set, the metrics need not suit the objective."""
    own = TABLE.defaults | dict(params)
    objective = _named(own["objective"])
    if own["objective"] == "count:poisson":
        own["max_delta_step"] = params.get("max_delta_step", _POISSON_STEP)
    levels = _levels(own)
    free_outputs = _free_outputs(own, training) if custom_objective and not levels else 0
    classes = 0 if free_outputs else _classes(own, training, custom_objective)
    outputs = classes or len(levels) or free_outputs or _targets(training)
    link = "identity" if len(levels) == 1 else objective.link
    values = {
        "allows_any_loss": True,
        "link": link,
        "quantile": levels,
        "max_delta_step": own["max_delta_step"],
        "linear_gains": not own["ndcg_exp_gain"],
        "ties_keep_order": True,
        **_intercept_values(own, custom_objective),
    }
    if not custom_objective:
        values |= _objective_values(own)
    else:
        # Only its outputs matter, and how it ranks categories at the start.
        stand_in = "softmax" if classes else objective.engine_name if levels else "outside"
        values["objective"] = stand_in

    predictions = _metrics.Predictions(link, outputs, classes > 0, training.groups is not None)
    metrics = _metrics_of(own, predictions, measures)
    if free_outputs and metrics:
        raise ValueError(f"built-in metrics need a column of labels for each of {outputs} outputs")
    measures_queries = any(_metrics.needs_queries(each.name, predictions) for each in metrics)
    ranks = own["objective"].startswith("rank:") and not custom_objective

    def for_engine(rows: Rows, is_learned_from: bool) -> Rows:
        if free_outputs:  # The engine counts its outputs by the labels.
            rows = replace(rows, labels=np.zeros((rows.matrix.rows, outputs)))
        if not is_learned_from:
            return _by_row(rows, measures_queries)
        if custom_objective:
            return replace(rows, weights=None, groups=None)
        return _by_row(_with_query_weights(rows, own) if ranks else rows, ranks)

    task = _core.Task.RANKING if ranks else _core.Task.REGRESSION
    if classes or (own["objective"] == "binary:logistic" and not custom_objective):
        task, classes = _core.Task.CLASSIFICATION, classes or 2
    return Learning(task, classes, values, metrics, for_engine)


def with_implied_objective(params: dict[str, Any]) -> dict[str, Any]:
    return {"objective": "multi:softmax"} | params if params.get("num_class", 0) > 1 else params


def settings(params: Mapping[str, Any]) -> dict[str, Any]:
    objective = _OBJECTIVES.get(params.get("objective", TABLE.defaults["objective"]))
    names = ("num_class", *(objective.settings if objective else ()))
    return {name: params[name] for name in names if name in params}


def respond(objective: str, raw_scores: Floats) -> Floats:
    if (link := link_of(objective)) is None:
        return np.array(raw_scores.argmax(axis=1), np.float64)
    return through_link(link, raw_scores)


def link_of(objective: str) -> str | None:
    """None where the answer is a class."""
    return None if objective == "multi:softmax" else _named(objective).link


def _named(name: str) -> _Objective:
    if name.startswith("survival:"):
        raise ValueError(f"hornbeam does not support the objective {name!r}")
    if name not in _OBJECTIVES:
        raise ValueError(
            f"there is no objective named {name!r}: choose one of {', '.join(_OBJECTIVES)}"
        )
    return _OBJECTIVES[name]


def _targets(rows: Rows) -> int:
    return 1 if rows.labels is None else math.prod(rows.labels.shape[1:])


def _free_outputs(own: Mapping[str, Any], training: Rows) -> int:
    """Of a custom objective with several for one label, such as a distribution's parameters."""
    if _targets(training) > 1:
        return 0
    if (classes := int(own["num_class"])) > 1:
        return 0 if np.isin(labels_of(training), range(classes)).all() else classes
    return int(own["num_target"]) if own["num_target"] > 1 else 0


def _classes(own: Mapping[str, Any], training: Rows, custom_objective: bool) -> int:
    """Zero unless there is an output for each."""
    classes, name, targets = int(own["num_class"]), own["objective"], _targets(training)
    if own["num_target"] not in (1, targets, len(_levels(own))):
        raise ValueError(f"num_target is {own['num_target']}, but labels have {targets} column(s)")
    if name.startswith("multi:") and classes < 2:
        raise ValueError(f"the objective {name!r} needs a num_class of at least 2; got {classes}")
    if classes > 1 and not (name.startswith("multi:") or custom_objective):
        raise ValueError(f"the objective {name!r} has no use for num_class={classes}")
    return classes if classes > 1 and (targets == 1 or not custom_objective) else 0


def _levels(own: Mapping[str, Any]) -> list[float]:
    for name in {"quantile_alpha", "expectile_alpha"} & {*_named(own["objective"]).settings}:
        if not (own[name] and all(0 < level < 1 for level in own[name])):
            raise ValueError(f"{name} must hold levels between 0 and 1; got {own[name]}")
        if own[name] != sorted(set(own[name])):
            raise ValueError(f"each level of {name} must exceed the one before; got {own[name]}")
        return list(own[name])
    return []


def _intercept_values(own: Mapping[str, Any], custom_objective: bool) -> dict[str, Any]:
    objective, given = _named(own["objective"]), own["base_score"]
    if given is None and own["boost_from_average"] and not custom_objective:
        is_weighted = objective.settings == _WEIGHTED and abs(own["scale_pos_weight"] - 1) > 1e-6
        return {"intercept_rule": "step_from_zero" if is_weighted else objective.intercept_rule}
    scores = np.atleast_1d(0.5 if given is None else given).tolist()
    if objective.link == "logit" and not all(0 <= score <= 1 for score in scores):
        raise ValueError(f"{own['objective']} takes a probability as its base_score; got {given}")
    if objective.link == "log" and min(scores) <= 0:
        raise ValueError(f"{own['objective']} takes a base_score above 0; got {given}")
    return {"intercepts" if objective.link == "softmax" else "starting_predictions": scores}


def _objective_values(own: Mapping[str, Any]) -> dict[str, Any]:
    objective = _named(own["objective"])
    values: dict[str, Any] = {"objective": objective.engine_name}
    match objective.settings:
        case ("scale_pos_weight",):
            values["positive_weight"] = own["scale_pos_weight"]
        case ("huber_slope",):
            if own["huber_slope"] == 0:
                raise ValueError("huber_slope cannot be 0")
            values["huber_delta"] = abs(own["huber_slope"])
        case ("max_delta_step",):
            values["hessian_factor"] = math.exp(min(own["max_delta_step"], 60))
        case ("tweedie_variance_power",):
            values["tweedie_power"] = own["tweedie_variance_power"]
        case ("lambdarank_pair_method", *_):
            values |= _pair_values(own)
    return values


def _top_rows(own: Mapping[str, Any]) -> int | None:
    """None where XGBoost draws pairs from the whole query."""
    if (method := own["lambdarank_pair_method"]) not in ("topk", "mean"):
        raise ValueError(f"lambdarank_pair_method must be 'topk' or 'mean'; got {method!r}")
    return (own["lambdarank_num_pair_per_sample"] or TOP_ROWS) if method == "topk" else None


def _pair_values(own: Mapping[str, Any]) -> dict[str, Any]:
    """Where XGBoost draws pairs at random, each gets the weight that it has on average."""
    if own["lambdarank_unbiased"]:
        raise ValueError("hornbeam does not support lambdarank_unbiased")
    top_rows = _top_rows(own)
    return {
        "hessian_factor": 2,
        "ranking_depth": min(top_rows or ALL_ROWS, ALL_ROWS),
        "shares_out_pairs": top_rows is None,
        "damps_queries": own["lambdarank_normalization"] and top_rows is not None,
        "divides_by_distance": own["lambdarank_score_normalization"],
        "map_counts_all_relevant": True,
    }


def _metrics_of(
    own: Mapping[str, Any], predictions: _metrics.Predictions, measures: bool
) -> list[Metric]:
    names = dict.fromkeys(own["eval_metric"] or default_metrics(own))
    metrics = [_metrics.metric(name, own, predictions) for name in names]
    if not measures:
        return []
    for name in names:
        _metrics.check_suits(name, predictions)
    return metrics


def default_metrics(params: Mapping[str, Any]) -> list[str]:
    own = TABLE.defaults | dict(params)
    objective = _named(own["objective"])
    if own["disable_default_eval_metric"]:
        return []
    if objective.settings == _OF_PAIRS and (top_rows := _top_rows(own)):
        return [f"{objective.metric}@{top_rows}"]
    if objective.engine_name == "tweedie":
        return [f"{objective.metric}@{own['tweedie_variance_power']:g}"]
    return [objective.metric]


def _sizes(rows: Rows) -> Any:
    return np.array([rows.matrix.rows]) if rows.groups is None else rows.groups


def _with_query_weights(rows: Rows, own: Mapping[str, Any]) -> Rows:
    """XGBoost scales them to a mean of one."""
    queries = len(_sizes(rows))
    weights = np.ones(queries) if rows.weights is None else np.array(rows.weights, np.float64)
    if len(weights) != queries:
        raise ValueError(
            f"ranking takes one weight for each query; got {len(weights)} for {queries}"
        )
    if _top_rows(own) is None and not own["lambdarank_normalization"]:
        queries *= own["lambdarank_num_pair_per_sample"] or 1
    return replace(rows, weights=weights * (queries / (math.fsum(weights) or 1)))


def _by_row(rows: Rows, has_queries: bool) -> Rows:
    sizes, weights = _sizes(rows), rows.weights
    if weights is not None and len(weights) == len(sizes):
        weights = np.repeat(weights, sizes)
    return replace(rows, weights=weights, groups=sizes if has_queries else None)
