"""LightGBM, through its native interface, or its drop-in as the `library`.

Several outputs share one binned Dataset.
"""

from functools import partial
from types import ModuleType
from typing import Any

import lightgbm
import numpy as np
import scipy.sparse

from bench.features import fits
from bench.features.fits import Dictionary, Options
from bench.libraries import Predictor, Routes
from bench.libraries.lightgbm import MOST_COLUMNS_FOR_ROW_WISE, lightgbm_parameters
from bench.settings import Settings
from bench.tasks import Part, Task

OBJECTIVES = {
    **{name: name for name in ("huber", "quantile", "poisson", "gamma", "tweedie")},
    "squared_error": "l2",
    "absolute_error": "l1",
    "logistic": "binary",
    "softmax": "multiclass",
    "ndcg": "lambdarank",
}
DICTIONARY: Dictionary = {
    "huber_delta": "alpha",
    "quantile": lambda _: {},
    "tweedie_power": "tweedie_variance_power",
    "ranking_depth": "lambdarank_truncation_level",
    "monotone_constraints": "monotone_constraints",
    "interaction_constraints": "interaction_constraints",
    "colsample_bynode": "feature_fraction_bynode",
    "sampling_method": lambda _: {"data_sample_strategy": "goss"},
    "subsample": lambda share: {"top_rate": share * 2 / 3, "other_rate": share / 3},
    "eval_metric": lambda name: {"metric": name or ""},
    "early_stopping_rounds": "early_stopping_round",
    "drop_rate": lambda rate: {"boosting": "dart", "drop_rate": rate, "skip_drop": 0.5},
    "quantised": "use_quantized_grad",
}


def booster_parameters(task: Task, options: Options, settings: Settings) -> Options:
    common = lightgbm_parameters(fits.classes_of(task, options), settings)
    return common | fits.translate(options, OBJECTIVES, DICTIONARY)


def single_model_parameters(task: Task, options: Options, settings: Settings) -> Options:
    """With the likelier layout, and the first quantile if there is one."""
    level = {"alpha": options["quantile"][0]} if "quantile" in options else {}
    return booster_parameters(task, options, settings) | level | {layouts(task.train.X)[0]: True}


def layouts(X: Any) -> list[str]:
    """With the one that is expected to be faster first."""
    is_wide = X.shape[1] > MOST_COLUMNS_FOR_ROW_WISE and not scipy.sparse.issparse(X)
    return ["force_row_wise", "force_col_wise"][:: -1 if is_wide else 1]


def query_sizes(part: Part) -> np.ndarray | None:
    return None if part.qid is None else np.bincount(part.qid - part.qid[0])


def routes(
    task: Task, options: Options, settings: Settings, library: ModuleType = lightgbm
) -> Routes:
    common = booster_parameters(task, options, settings)
    objective = common["objective"]
    if callable(objective):
        common["objective"] = lambda scores, _: objective(task.train.y, scores)
    elif objective == "binary" and task.kind == "regression":
        common["objective"] = "cross_entropy"

    def fit(layout: str, train: Part) -> Predictor:
        dataset = library.Dataset(train.X, weight=train.weight, group=query_sizes(train))
        extras: Options = {}
        if "eval_metric" in options:
            extras["valid_sets"] = [dataset.create_valid(task.test.X, group=query_sizes(task.test))]
        predictors: list[Predictor] = []
        pairs = zip(fits.outputs(train, options), fits.outputs(task.test, options), strict=True)
        for (y, level), (held_out_y, _) in pairs:
            parameters = common | {layout: True} | ({"alpha": level} if level else {})
            dataset.set_label(np.ascontiguousarray(y))
            for watched in extras.get("valid_sets", []):
                watched.set_label(np.ascontiguousarray(held_out_y))
            booster = library.train(parameters, dataset, settings.n_estimators, **extras)
            predictors.append(booster.predict)
        return fits.side_by_side(predictors)

    return {
        layout: partial(fits.fit_on_categories, partial(fit, layout), task.train)
        for layout in layouts(task.train.X)
    }
