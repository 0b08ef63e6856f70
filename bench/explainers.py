"""Each library's SHAP values for the trees of a hornbeam model. The bias is the last column."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from bench import peer_models

Explain = Callable[[Any], Any]


def woodelf_on(booster: Any) -> Explain:
    """It gives no bias."""
    from woodelf import WoodelfExplainer

    explainer = WoodelfExplainer(booster)
    return lambda X: explainer.shap_values(pd.DataFrame(X).add_prefix("x"), verbose=False)


def _xgboost(model: Any, threads: int, library: str = "xgboost") -> Explain:
    booster = peer_models.to_xgboost(model, threads, library=library)
    matrix = partial(importlib.import_module(library).DMatrix, nthread=threads)
    return lambda X: booster.predict(matrix(X), pred_contribs=True, validate_features=False)


def _lightgbm(model: Any, threads: int, library: str = "lightgbm") -> Explain:
    booster = peer_models.to_lightgbm(model, library)
    return partial(booster.predict, pred_contrib=True, num_threads=threads)


def _hessboost(model: Any, threads: int) -> Explain:
    booster = peer_models.to_hessboost(model)
    return partial(booster.predict, pred_contribs=True, validate_features=False)


ENGINES: dict[str, Callable[..., Explain]] = {
    "hornbeam": lambda model, threads: model.set_params(n_jobs=threads).shap_values,
    "XGBoost": _xgboost,
    "LightGBM": _lightgbm,
    "hessboost": _hessboost,
    "Woodelf": lambda model, _: woodelf_on(peer_models.to_xgboost(model, 1)),
}
