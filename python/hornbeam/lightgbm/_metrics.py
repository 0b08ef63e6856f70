"""LightGBM's metrics, in the engine's terms."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hornbeam._inputs._arrays import Floats
from hornbeam.compat import _metric_forms as forms
from hornbeam.compat._plan import Conversion, Metric
from hornbeam.compat._rows import Rows

_SPELLINGS = [
    "l2 regression regression_l2 mean_squared_error mse",
    "rmse l2_root root_mean_squared_error",
    "l1 regression_l1 mean_absolute_error mae",
    "mape mean_absolute_percentage_error",
    "binary_logloss binary",
    "multi_logloss multiclass softmax multiclassova multiclass_ova ova ovr",
    "cross_entropy xentropy",
    "cross_entropy_lambda xentlambda",
    "kullback_leibler kldiv",
    "ndcg lambdarank rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart",
    "map mean_average_precision",
]
_ALIASES = {alias: names[0] for names in map(str.split, _SPELLINGS) for alias in names}
_OF_CLASSES = {"multi_logloss", "multi_error", "auc_mu"}
OF_QUERIES = {"ndcg", "map"}

_LEAST_CHANCE = 1e-15
_LEAST_SOFT_CHANCE = 1e-12
_LEAST_MEAN = 1e-10
_ZERO = 1e-35


def canonical_names(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(_ALIASES.get(name, name) for name in map(str.lower, names)))


def metrics(name: str, params: Mapping[str, Any], link: str) -> list[Metric]:
    """`params` hold the defaults too. As in LightGBM, a name that is unknown, such as "None", asks
    for nothing."""
    if name in OF_QUERIES:
        found = _of_queries(name, sorted(params["eval_at"]) or range(1, 6))
    else:
        one = _of_classes(name, params, link) or _of_labels(name, link) or _of_amounts(name, params)
        found = [one] if one else []
    if found and (name in _OF_CLASSES) != (params["num_class"] > 1):
        raise ValueError(
            f"the metric {name} does not suit an objective with num_class={params['num_class']}"
        )
    return found


def _of_queries(name: str, cutoffs: Iterable[int]) -> list[Metric]:
    names = [f"{name}@{cutoff}" for cutoff in cutoffs]
    if name == "map":
        return [forms.plain(each, each, rises=True) for each in names]
    return [forms.ndcg(each, each) for each in names]


def _of_classes(name: str, params: Mapping[str, Any], link: str) -> Metric | None:
    match name:
        case "multi_logloss":
            as_chances = forms.engine_name("cross_entropy", floor=_LEAST_CHANCE)
            return forms.plain(name, "log_loss" if link == "softmax" else as_chances)
        case "multi_error":
            top = params["multi_error_top_k"]
            own = forms.engine_name("misses", parameter=top)
            return forms.plain(name if top == 1 else f"{name}@{top}", own)
        case "auc_mu":
            classes = params["num_class"]
            costs = np.multiply(params["auc_mu_weights"] or 1, np.ones(classes**2))
            if np.ptp(costs[~np.eye(classes, dtype=bool).ravel()] if classes > 1 else 0):
                raise ValueError("hornbeam does not support unequal auc_mu_weights")
            pairs = itertools.combinations(range(classes), 2)
            areas = tuple(f"auc[{own}] rival={rival}" for own, rival in pairs)
            return Metric(name, areas, True, lambda _: forms.mean_of)
    return None


def _of_labels(name: str, link: str) -> Metric | None:
    def log_loss(floor: float) -> str:
        return "log_loss" if link == "logit" else forms.engine_name("cross_entropy", floor=floor)

    match name:
        case "binary_logloss":
            return forms.plain(name, f"{log_loss(_LEAST_CHANCE)} binary")
        case "binary_error":
            return forms.plain(name, "error binary" if link == "logit" else "error_at binary")
        case "auc" | "average_precision":
            return Metric(name, (f"{name} binary",), True, lambda _: _one_if_undefined)
        case "cross_entropy":
            return forms.plain(name, log_loss(_LEAST_SOFT_CHANCE))
        case "kullback_leibler":
            return forms.shifted(name, log_loss(_LEAST_SOFT_CHANCE), 1, _negative_entropy)
        case "cross_entropy_lambda":
            if link not in ("softplus", "identity"):
                raise ValueError(f"the metric {name} needs the objective {name}")
            return Metric(name, ("log_loss",), False, _without_weights)
    return None


def _of_amounts(name: str, params: Mapping[str, Any]) -> Metric | None:
    match name:
        case "l2":
            return Metric(name, ("rmse",), False, lambda _: lambda root: root * root)
        case "rmse" | "l1":
            return forms.plain(name, "mae" if name == "l1" else name)
        case "r2":
            return Metric(name, ("rmse",), True, _explained_share)
        case "mape":
            return forms.plain(name, forms.engine_name(name, floor=1))
        case "quantile" | "huber":
            own = "pinball" if name == "quantile" else name
            return forms.plain(name, forms.engine_name(own, parameter=params["alpha"]))
        case "fair":
            return forms.plain(name, forms.engine_name(name, parameter=params["fair_c"]))
        case "poisson" | "gamma" | "tweedie":
            power = {"poisson": 1, "gamma": 2}.get(name, params["tweedie_variance_power"])
            return forms.likelihood(name, power, _LEAST_MEAN)
        case "gamma_deviance":
            return Metric(name, (name,), False, _as_a_sum)
    return None


def _one_if_undefined(value: float) -> float:
    return 1.0 if math.isnan(value) else value


def _negative_entropy(chances: Floats) -> Floats:
    return forms.x_log_x(chances) + forms.x_log_x(1 - chances)


def _without_weights(rows: Rows) -> Conversion:
    if rows.weights is not None:
        raise ValueError("hornbeam does not support weights with the metric cross_entropy_lambda")
    return float


def _explained_share(rows: Rows) -> Conversion:
    labels = forms.labels_of(rows)
    variance = forms.mean_over(rows, (labels - forms.mean_over(rows, labels)) ** 2)
    return lambda root: 1 - root**2 / variance if variance > _ZERO else float(root**2 <= _ZERO)


def _as_a_sum(rows: Rows) -> Conversion:
    total = rows.matrix.rows if rows.weights is None else math.fsum(rows.weights)
    return lambda mean: mean * total
