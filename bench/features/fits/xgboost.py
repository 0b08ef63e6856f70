"""XGBoost, through its native interface, or its drop-in as the `library`."""

from functools import partial
from types import ModuleType
from typing import Any

import xgboost

from bench.features.fits import Options, fit_on_categories
from bench.features.fits.xgboost_style import train_booster
from bench.libraries import Predictor, Routes
from bench.settings import Settings
from bench.tasks import Part, Task


def routes(
    task: Task, options: Options, settings: Settings, library: ModuleType = xgboost
) -> Routes:
    def labelled(part: Part) -> Options:
        rows = {"data": part.X, "label": part.y, "weight": part.weight, "qid": part.qid}
        return rows | {"enable_categorical": True, "nthread": settings.n_jobs}

    def from_values(part: Part, _: Any) -> xgboost.DMatrix:
        return library.DMatrix(**labelled(part))

    def from_bins(part: Part, training: Any) -> xgboost.DMatrix:
        if training is not None:  # Values are scored faster than bins.
            return from_values(part, training)
        return library.QuantileDMatrix(**labelled(part), max_bin=settings.max_bin)

    def fit(make_matrix: Any, train: Part) -> Predictor:
        return train_booster(library, make_matrix, task, options, settings, train).inplace_predict

    return {
        name: partial(fit_on_categories, partial(fit, make_matrix), task.train)
        for name, make_matrix in {"QuantileDMatrix": from_bins, "DMatrix": from_values}.items()
    }
