"""LightGBM's objectives, in the engine's terms."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats.lightgbm.objectives import WITH_SQRT
from hornbeam._inputs._arrays import Floats
from hornbeam.compat._matrix_answers import through_link
from hornbeam.compat._metric_forms import labels_of
from hornbeam.compat._plan import Learning
from hornbeam.compat._rows import Rows
from hornbeam.lightgbm import _metrics
from hornbeam.lightgbm._parameter_rows import TABLE

# A name and its aliases, then the engine's objective and link.
_ROWS = {
    "regression regression_l2 mean_squared_error mse l2 l2_root root_mean_squared_error rmse": (
        "squared_error",
        "identity",
    ),
    "regression_l1 mean_absolute_error l1 mae": ("absolute_error", "identity"),
    "huber": ("clipped_error", "identity"),
    "fair": ("fair", "identity"),
    "quantile": ("quantile", "identity"),
    "mape mean_absolute_percentage_error": ("relative_error", "identity"),
    "poisson": ("poisson", "log"),
    "gamma": ("gamma", "log"),
    "tweedie": ("tweedie", "log"),
    "binary": ("logistic", "logit"),
    "cross_entropy xentropy": ("logistic", "logit"),
    "cross_entropy_lambda xentlambda": ("logistic", "softplus"),
    "multiclass softmax": ("softmax", "softmax"),
    "multiclassova multiclass_ova ova ovr": ("one_against_rest", "logit"),
    "lambdarank": ("ndcg", "identity"),
    "rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart": ("listwise", "identity"),
    "custom none null na": ("outside", "identity"),
}
_ALIASES = {alias: names[0] for names in map(str.split, _ROWS) for alias in names}
_OBJECTIVES = {names.split()[0]: row for names, row in _ROWS.items()}

OF_CLASSES = ("multiclass", "multiclassova")
OF_QUERIES = ("lambdarank", "rank_xendcg")
_WITH_SIGMOID = ("binary", "multiclassova")
_AS_GOOD_AS_ZERO = 2.0**-60  # As a share of the largest value.
_USUAL_GAINS = [2.0**relevance - 1 for relevance in range(31)]

NAMES = frozenset(
    {"objective", "num_class", "boost_from_average", "reg_sqrt", "alpha", "fair_c", "sigmoid"}
    | {"scale_pos_weight", "is_unbalance", "poisson_max_delta_step", "tweedie_variance_power"}
    | {"lambdarank_truncation_level", "lambdarank_norm", "label_gain"}
    | {"metric", "eval_at", "multi_error_top_k", "auc_mu_weights"}
)


def canonical_name(objective: Any) -> str:
    """A function, or None, is "custom"."""
    if not isinstance(objective, str):
        return "custom"
    if objective.lower() not in _ALIASES:
        raise ValueError(f"there is no objective named {objective!r}")
    return _ALIASES[objective.lower()]


def learning(params: Mapping[str, Any], training: Rows, custom_objective: bool) -> Learning:
    own = TABLE.defaults | dict(params)
    named = canonical_name(own["objective"])
    name = "custom" if custom_objective else named
    _check_parameters(name, own)
    has_classes = own["num_class"] > 1
    takes_roots = own["reg_sqrt"] and name in WITH_SQRT
    objective, link = _OBJECTIVES[name]
    link = "signed_square" if takes_roots else link
    values = {
        "allows_any_loss": True,
        # Of a custom objective's stand-in only the outputs matter, and how it ranks categories.
        "objective": "softmax" if name == "custom" and has_classes else objective,
        "link": link,
        "relevance_gains": own["label_gain"] or _USUAL_GAINS,
        "ties_keep_order": True,
        **_objective_values(name, own),
    }
    if name == "custom" or training.margins is not None or not own["boost_from_average"]:
        values["intercepts"] = [0]

    names = _metrics.canonical_names(own["metric"] or [named])
    metrics = [metric for each in names for metric in _metrics.metrics(each, own, link)]
    measures_queries = not _metrics.OF_QUERIES.isdisjoint(names)

    def for_engine(rows: Rows, is_learned_from: bool) -> Rows:
        if not (name in OF_QUERIES if is_learned_from else measures_queries):
            rows = replace(rows, groups=None)
        elif rows.groups is None:
            raise ValueError("ranking needs to know the queries: give the Dataset a group")
        return _to_learn_from(rows, name, takes_roots) if is_learned_from else rows

    if has_classes or name == "binary":
        classes = max(own["num_class"], 2)
        return Learning(_core.Task.CLASSIFICATION, classes, values, metrics, for_engine)
    task = _core.Task.RANKING if name in OF_QUERIES else _core.Task.REGRESSION
    return Learning(task, 0, values, metrics, for_engine)


def settings(params: Mapping[str, Any]) -> dict[str, Any]:
    own = TABLE.defaults | dict(params)
    name = canonical_name(own["objective"])
    is_kept = {
        "num_class": name in OF_CLASSES,
        "sigmoid": name in _WITH_SIGMOID,
        "reg_sqrt": name in WITH_SQRT and own["reg_sqrt"],
    }
    return {setting: own[setting] for setting, kept in is_kept.items() if kept}


def respond(objective: str | None, settings: Mapping[str, Any], raw_scores: Floats) -> Floats:
    slope, link = slope_and_link(objective, settings)
    return through_link(link, raw_scores if slope == 1 else raw_scores * slope)


def slope_and_link(objective: str | None, settings: Mapping[str, Any]) -> tuple[float, str]:
    name = canonical_name(objective)
    slope = settings.get("sigmoid", 1) if name in _WITH_SIGMOID else 1
    takes_roots = settings.get("reg_sqrt") and name in WITH_SQRT
    return slope, "signed_square" if takes_roots else _OBJECTIVES[name][1]


def _check_parameters(name: str, own: Mapping[str, Any]) -> None:
    if name in OF_CLASSES and own["num_class"] < 2:
        raise ValueError(
            f"the objective {name} needs a num_class of at least 2; got {own['num_class']}"
        )
    if own["num_class"] > 1 and name not in (*OF_CLASSES, "custom"):
        raise ValueError(f"the objective {name} has no use for num_class={own['num_class']}")
    if name in _WITH_SIGMOID and own["is_unbalance"] and abs(own["scale_pos_weight"] - 1) > 1e-6:
        raise ValueError(
            f"is_unbalance and scale_pos_weight={own['scale_pos_weight']} both weigh the positive "
            "class: drop one"
        )
    positive = ("alpha", "fair_c", "sigmoid", "scale_pos_weight", "poisson_max_delta_step")
    for setting in (*positive, "lambdarank_truncation_level", "multi_error_top_k"):
        if not own[setting] > 0:
            raise ValueError(f"{setting} must be above 0; got {own[setting]}")
    if name == "quantile" and own["alpha"] >= 1:
        raise ValueError(f"alpha must be below 1 for the objective quantile; got {own['alpha']}")
    if not 1 <= own["tweedie_variance_power"] < 2:
        raise ValueError("tweedie_variance_power must be at least 1 and below 2")
    if own["label_gain"] != sorted(own["label_gain"]):
        raise ValueError("label_gain must not fall as the label rises")


def _objective_values(name: str, own: Mapping[str, Any]) -> dict[str, Any]:
    match name:
        case "regression_l1" | "mape":
            return {"interpolates_quantiles": True}
        case "quantile":
            # LightGBM keeps the level in float32, and that decides which row a quantile falls on.
            return {"interpolates_quantiles": True, "quantile": [float(np.float32(own["alpha"]))]}
        case "huber" | "fair":
            return {"huber_delta": own["alpha" if name == "huber" else "fair_c"]}
        case "poisson":
            return {"hessian_factor": math.exp(min(own["poisson_max_delta_step"], 60))}
        case "tweedie":
            return {"tweedie_power": own["tweedie_variance_power"]}
        case "binary" | "multiclassova":
            return {
                "sigmoid_slope": own["sigmoid"],
                "positive_weight": own["scale_pos_weight"],
                "balances_labels": own["is_unbalance"],
            }
        case "cross_entropy_lambda":
            return {"intercept_rule": "mean"}
        case "multiclass":
            # The engine's own factor is two.
            return {"hessian_factor": own["num_class"] / (own["num_class"] - 1) / 2}
        case "lambdarank":
            return {
                "sigmoid_slope": own["sigmoid"],
                "ranking_depth": own["lambdarank_truncation_level"],
                "divides_by_distance": own["lambdarank_norm"],
                "damps_queries": own["lambdarank_norm"],
            }
    return {}


def _to_learn_from(rows: Rows, name: str, takes_roots: bool) -> Rows:
    """NaN stays NaN, for the engine to refuse."""
    if name == "custom":
        return replace(rows, weights=None)
    if name == "cross_entropy_lambda" and rows.weights is not None:
        raise ValueError("hornbeam does not support weights with cross_entropy_lambda")
    if rows.weights is not None and (is_zero := rows.weights == 0).any():
        # The engine would leave these rows out, but they count towards bins and min_data_in_leaf.
        least = rows.weights.max() * _AS_GOOD_AS_ZERO
        rows = replace(rows, weights=np.where(is_zero, least, rows.weights))
    labels = labels_of(rows)
    if name == "gamma" and not labels.all():
        return replace(rows, labels=np.where(labels == 0, labels.max() * _AS_GOOD_AS_ZERO, labels))
    if name == "binary":
        return replace(rows, labels=np.heaviside(labels, 0))
    if takes_roots:
        roots = np.copysign(np.sqrt(np.abs(labels)), labels)
        return replace(rows, labels=roots.astype(np.float32).astype(np.float64))
    return rows
