"""The line of a file that names its objective."""

import math
from collections.abc import Mapping
from typing import Any

from hornbeam import _core
from hornbeam._formats.reading import Purpose

_REAL = Purpose.regression()
_LABELS = Purpose(_core.Task.CLASSIFICATION, "logistic")
_RANKS = Purpose(_core.Task.RANKING, "ndcg")
PURPOSES: dict[str | None, Purpose] = {
    None: _REAL,
    "regression": _REAL,
    "regression_l1": Purpose.regression("absolute_error"),
    "huber": Purpose.regression("huber"),
    "fair": _REAL,
    "mape": Purpose.regression("absolute_error"),
    "quantile": Purpose.regression("quantile"),
    "poisson": Purpose.regression("poisson"),
    "gamma": Purpose.regression("gamma"),
    "tweedie": Purpose.regression("tweedie"),
    "cross_entropy": Purpose.regression("logistic"),
    "cross_entropy_lambda": _REAL,
    "binary": _LABELS,
    "multiclassova": _LABELS,
    "multiclass": Purpose(_core.Task.CLASSIFICATION, "softmax"),
    "lambdarank": _RANKS,
    "rank_xendcg": _RANKS,
}
_OLDER_NAMES = {"xentropy": "cross_entropy", "xentlambda": "cross_entropy_lambda", "custom": None}
WITH_SQRT = ("regression", "regression_l1", "fair", "mape", "quantile")


def read_objective(line: str, outputs: int) -> tuple[str | None, dict[str, Any]]:
    given, *words = line.split() or ["custom"]
    name = _OLDER_NAMES.get(given, given)
    if name not in PURPOSES:
        raise ValueError(f"the objective {name!r:.40} is unknown")
    settings: dict[str, Any] = {"num_class": outputs} if outputs > 1 else {}
    if "sqrt" in words and name in WITH_SQRT:
        settings["reg_sqrt"] = True
    if PURPOSES[name] is _LABELS:
        texts = [word.removeprefix("sigmoid:") for word in words if word.startswith("sigmoid:")]
        settings["sigmoid"] = float(texts[-1]) if texts else math.nan
        if not 0 < settings["sigmoid"] < math.inf:
            raise ValueError(f"the objective {name} needs a positive sigmoid")
    return name, settings


def objective_line(name: str, settings: Mapping[str, Any], outputs: int) -> str:
    words = [name]
    if name in ("multiclass", "multiclassova"):
        words.append(f"num_class:{outputs}")
    if PURPOSES[name] is _LABELS:
        words.append(f"sigmoid:{float(settings.get('sigmoid', 1))!r}".removesuffix(".0"))
    if settings.get("reg_sqrt") and name in WITH_SQRT:
        words.append("sqrt")
    return " ".join(words)
