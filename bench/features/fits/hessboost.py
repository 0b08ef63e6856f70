"""hessboost, reading arrays in place."""

from functools import partial
from typing import Any

import hessboost
import numpy as np

from bench.features.fits import Options, fit_on_categories
from bench.features.fits.xgboost_style import train_booster
from bench.libraries import Predictor, Routes
from bench.settings import Settings
from bench.tasks import Part, Task


def routes(task: Task, options: Options, settings: Settings) -> Routes:
    def make_matrix(part: Part, training: Any) -> hessboost.DMatrix:
        in_place = training is None and isinstance(part.X, np.ndarray) and part.X.flags.c_contiguous
        return hessboost.DMatrix(
            part.X, part.y, weight=part.weight, qid=part.qid, copy=not in_place
        )

    def fit(train: Part) -> Predictor:
        return train_booster(hessboost, make_matrix, task, options, settings, train).predict

    return {"DMatrix": partial(fit_on_categories, fit, task.train)}
