"""How a file names an objective and its settings, and the scale of its base score."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._formats.reading import Purpose
from hornbeam._formats.xgboost.documents import member
from hornbeam._inputs._arrays import Floats

_SECTIONS: dict[str, dict[str, Any]] = {
    "reg_loss_param": {"scale_pos_weight": 1.0},
    "pseudo_huber_param": {"huber_slope": 1.0},
    "quantile_loss_param": {"quantile_alpha": [0.5]},
    "expectile_loss_param": {"expectile_alpha": [0.5]},
    "poisson_regression_param": {"max_delta_step": 0.7},
    "tweedie_regression_param": {"tweedie_variance_power": 1.5},
    "softmax_multiclass_param": {"num_class": 0},
    "lambdarank_param": {
        "lambdarank_bias_norm": 1.0,
        "lambdarank_normalization": True,
        "lambdarank_num_pair_per_sample": 2**32 - 1,
        "lambdarank_pair_method": "topk",
        "lambdarank_score_normalization": True,
        "lambdarank_unbiased": False,
        "ndcg_exp_gain": True,
    },
}
UNSET = str(2**32 - 1)

_REAL = Purpose.regression()
_CLASSES = Purpose(_core.Task.CLASSIFICATION, "softmax")
# Each has its purpose and the section of its settings.
OBJECTIVES: dict[str, tuple[Purpose, str | None]] = {
    "reg:squarederror": (_REAL, "reg_loss_param"),
    "reg:squaredlogerror": (_REAL, None),
    "reg:pseudohubererror": (Purpose.regression("huber"), "pseudo_huber_param"),
    "reg:absoluteerror": (Purpose.regression("absolute_error"), None),
    "reg:quantileerror": (Purpose.regression("quantile"), "quantile_loss_param"),
    "reg:expectileerror": (_REAL, "expectile_loss_param"),
    "reg:logistic": (Purpose.regression("logistic"), "reg_loss_param"),
    "reg:gamma": (Purpose.regression("gamma"), "reg_loss_param"),
    "reg:tweedie": (Purpose.regression("tweedie"), "tweedie_regression_param"),
    "count:poisson": (Purpose.regression("poisson"), "poisson_regression_param"),
    "binary:logistic": (Purpose(_core.Task.CLASSIFICATION, "logistic"), "reg_loss_param"),
    "binary:logitraw": (_REAL, "reg_loss_param"),
    "binary:hinge": (_REAL, None),
    "multi:softprob": (_CLASSES, "softmax_multiclass_param"),
    "multi:softmax": (_CLASSES, "softmax_multiclass_param"),
    "rank:ndcg": (Purpose(_core.Task.RANKING, "ndcg"), "lambdarank_param"),
    "rank:map": (Purpose(_core.Task.RANKING, "map"), "lambdarank_param"),
    "rank:pairwise": (Purpose(_core.Task.RANKING, "pairwise"), "lambdarank_param"),
}

_LEAST_CHANCE = 1e-6
_LEAST_MEAN = float(np.finfo(np.float32).tiny)  # Stands in for that of labels that are all zero.
_LEAST_EXPECTILE_STEP = 1e-6


def read_objective(saved: Any) -> tuple[str, dict[str, Any]]:
    name = member(saved, "name", str).replace("reg:linear", "reg:squarederror")
    if name not in OBJECTIVES:
        raise ValueError(f"the objective {name!r:.40} is not supported")
    if (section := OBJECTIVES[name][1]) is None:
        return name, {}
    texts = member(saved, section, dict, {})
    return name, {
        setting: _parsed(member(texts, setting, str), setting, type(default))
        for setting, default in _SECTIONS[section].items()
        if setting in texts and member(texts, setting, str) != UNSET
    }


def floats_in(text: str, name: str) -> list[float]:
    try:
        return [float(word) for word in text.strip("[]() ").split(",") if word.strip()]
    except ValueError:
        raise ValueError(f"{name} must hold numbers; got {text!r:.40}") from None


def _parsed(text: str, name: str, kind: type) -> Any:
    if kind is str:
        return text
    values = floats_in(text, name)
    if kind is list:
        return values
    if len(values) != 1 or not np.isfinite(values[0]):
        raise ValueError(f"{name} must be a number; got {text!r:.40}")
    return kind(values[0])


def float_list(values: Any) -> str:
    floats = np.atleast_1d(np.asarray(values, np.float32))
    return f"[{_core.join_json_floats(floats, np.array([0, len(floats)]))[0]}]"


def objective_document(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    if (section := OBJECTIVES[name][1]) is None:
        return {"name": name}
    texts = {
        setting: _text(default if settings.get(setting) is None else settings[setting], default)
        for setting, default in _SECTIONS[section].items()
    }
    return {"name": name, section: texts}


def _text(value: Any, default: Any) -> str:
    if isinstance(default, list):
        return float_list(json.loads(value) if isinstance(value, str) else value)
    if isinstance(default, float):
        return f"{np.float32(value):.9g}"
    return str(int(value) if isinstance(default, int) else value)


def margins_of(objective: str, base_scores: Floats) -> Floats:
    engine_objective = OBJECTIVES[objective][0].objective
    with np.errstate(all="ignore"):
        if engine_objective == "logistic":
            if not ((base_scores >= 0) & (base_scores <= 1)).all():
                raise ValueError("base_score must be a probability")
            chances = base_scores.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
            log_odds: Floats = np.log(chances / (1 - chances))
            return log_odds
        if engine_objective in ("poisson", "gamma", "tweedie"):
            return np.log(np.where(base_scores == 0, _LEAST_MEAN, base_scores))
        if objective == "reg:expectileerror":
            steps = (np.diff(base_scores) - _LEAST_EXPECTILE_STEP).clip(_LEAST_EXPECTILE_STEP)
            return np.concatenate([base_scores[:1], steps + np.log(-np.expm1(-steps))])
    return base_scores


def base_scores_of(objective: str, margins: Floats) -> Floats:
    """They are rounded as the file rounds them."""
    engine_objective, scores = OBJECTIVES[objective][0].objective, margins.copy()
    if engine_objective == "logistic":
        _core.respond(_core.Link.LOGIT, 1, scores)
    elif engine_objective in ("poisson", "gamma", "tweedie"):
        _core.respond(_core.Link.LOG, 1, scores)
    elif objective == "reg:expectileerror":
        scores[1:] = np.logaddexp(0, scores[1:]) + _LEAST_EXPECTILE_STEP
        scores = scores.cumsum()
    return scores.astype(np.float32).astype(np.float64)
