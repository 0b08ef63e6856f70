"""XGBoost's metrics, in the engine's terms."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hornbeam.compat import _metric_forms as forms
from hornbeam.compat._parameter_table import LARGEST_COUNT
from hornbeam.compat._plan import Conversion, Metric
from hornbeam.compat._rows import Rows

TOP_ROWS = 32
ALL_ROWS = LARGEST_COUNT

_LEAST_CHANCE = 1e-16
_OF_QUERIES = {"ndcg": "ndcg", "map": "map", "pre": "precision"}
_AREAS = {"auc": "auc", "aucpr": "precision_area"}
_OF_CLASSES = {"mlogloss", "merror"}
_SAME = {"rmse": "rmse", "rmsle": "rmsle", "mae": "mae", "gamma-deviance": "gamma_deviance"}
_OF_SURVIVAL = {"cox-nloglik", "aft-nloglik", "interval-regression-accuracy"}


class Predictions(NamedTuple):
    """What the metrics are given."""

    link: str
    outputs: int
    are_of_classes: bool
    are_grouped: bool


def needs_queries(name: str, predictions: Predictions) -> bool:
    kind, _ = _parts(name)
    return kind in _OF_QUERIES or (kind in _AREAS and predictions.are_grouped)


def metric(name: str, params: Mapping[str, Any], predictions: Predictions) -> Metric:
    """`params` hold the defaults too."""
    kind, suffix = _parts(name)
    if kind in _OF_SURVIVAL or kind == "ams":
        raise ValueError(f"hornbeam does not support the eval_metric {name!r}")
    if kind in _AREAS:
        return _area(kind, predictions)
    if kind in _OF_QUERIES:
        # A name without a cut-off has one all the same, unless a ranker chose it as its default.
        is_whole = kind == "ndcg" and not params["eval_metric"]
        return _of_queries(name, kind, suffix, ALL_ROWS if is_whole else TOP_ROWS)
    return _of_rows(kind, suffix, params, predictions.link)


def check_suits(name: str, predictions: Predictions) -> None:
    if (kind := _parts(name)[0]) in _AREAS:
        return
    if predictions.are_of_classes and kind not in _OF_CLASSES:
        raise ValueError(f"{name} cannot measure a multi-class objective; use mlogloss or merror")
    if kind in _OF_CLASSES and not predictions.are_of_classes:
        raise ValueError(f"{name} is only for multi-class objectives; use logloss or error")


def _parts(name: str) -> tuple[str, str]:
    kind, _, suffix = name.partition("@")
    return (kind[:-1], "-") if kind.endswith("-") else (kind, suffix)


def _number(kind: str, suffix: str) -> float:
    try:
        return float(suffix)
    except ValueError:
        raise ValueError(
            f"{kind} needs a number after it, written {kind}@number; got {suffix!r}"
        ) from None


def _of_rows(kind: str, suffix: str, params: Mapping[str, Any], link: str) -> Metric:
    if kind in _SAME:
        return forms.plain(kind, _SAME[kind])
    match kind:
        case "logloss" | "mlogloss":
            as_chances = forms.engine_name("cross_entropy", floor=_LEAST_CHANCE)
            return forms.plain(kind, "log_loss" if link in ("logit", "softmax") else as_chances)
        case "merror":
            return forms.plain(kind, "error")
        case "error":
            return _error(_number(kind, suffix or "0.5"), link)
        case "mape":
            return Metric(kind, ("mape",), False, _infinite_beside_zeros)
        case "mphe":
            slope = abs(params["huber_slope"])
            return forms.plain(kind, forms.engine_name("pseudo_huber", parameter=slope))
        case "quantile" | "expectile":
            if not (levels := params[f"{kind}_alpha"]):
                raise ValueError(f"the eval_metric {kind!r} needs {kind}_alpha")
            own = "pinball" if kind == "quantile" else kind
            return forms.plain(kind, forms.engine_name(own, parameter=levels[0]))
        case "poisson-nloglik":
            return forms.likelihood(kind, 1, _LEAST_CHANCE, with_factorial=True)
        case "gamma-nloglik":
            return forms.likelihood(kind, 2, 1e-6)
        case "tweedie-nloglik":
            if not 1 <= (power := _number(kind, suffix)) < 2:
                raise ValueError(f"the power of {kind} must be at least 1 and below 2; got {power}")
            return forms.likelihood(f"{kind}@{power:g}", power, 0)
    raise ValueError(f"there is no eval_metric named {kind!r}")


def _error(threshold: float, link: str) -> Metric:
    at_threshold = forms.engine_name("error_at", parameter=threshold)
    if threshold != 0.5:
        return forms.plain(f"error@{threshold:g}", at_threshold)
    return forms.plain("error", "error" if link == "logit" else at_threshold)


def _infinite_beside_zeros(rows: Rows) -> Conversion:
    return float if forms.labels_of(rows).all() else lambda _: math.inf


def _of_queries(name: str, kind: str, suffix: str, usual_cutoff: int) -> Metric:
    if not re.fullmatch(r"([1-9]\d*)?-?", suffix):
        raise ValueError(f"the eval_metric {name!r} needs a cut-off as in {kind}@10 or {kind}@10-")
    own = f"{_OF_QUERIES[kind]}@{min(int(suffix.rstrip('-') or usual_cutoff), ALL_ROWS)}"
    if kind != "pre" and suffix.endswith("-"):
        return forms.without_empty_queries(name, own)
    return forms.ndcg(name, own) if kind == "ndcg" else forms.plain(name, own, rises=True)


def _area(kind: str, predictions: Predictions) -> Metric:
    own, outputs = _AREAS[kind], predictions.outputs
    if predictions.are_grouped:
        return forms.plain(kind, f"query_{own}", rises=True)
    if outputs == 1:
        return forms.plain(kind, own, rises=True)

    def conversion_for(rows: Rows) -> Conversion:
        if kind == "aucpr" or not predictions.are_of_classes:
            return forms.mean_of
        sizes = np.bincount(forms.labels_of(rows).ravel().astype(int), rows.weights, outputs)
        return lambda *areas: float(np.average(areas, weights=sizes))

    return Metric(kind, tuple(f"{own}[{k}]" for k in range(outputs)), True, conversion_for)
