"""hornbeam, through its estimators, or those of hornbeam.dask as the `library`."""

from types import ModuleType

import hornbeam
from bench.features.fits import Options
from bench.libraries import Predictor, Routes
from bench.libraries.hornbeam import hornbeam_parameters
from bench.settings import Settings
from bench.tasks import Task


def estimator_parameters(task: Task, options: Options, settings: Settings) -> Options:
    parameters = hornbeam_parameters(settings) | options
    if task.kind == "counts":  # The peers keep their limits on such steps too.
        parameters["max_delta_step"] = "auto"
    return parameters


def routes(
    task: Task, options: Options, settings: Settings, library: ModuleType = hornbeam
) -> Routes:
    train, parameters = task.train, estimator_parameters(task, options, settings)
    extras: Options = {"sample_weight": train.weight}
    if task.kind == "ranking":
        extras["qid"] = train.qid
    if "eval_metric" in options:
        extras["eval_set"] = [(task.test.X, task.test.y)]
        if task.kind == "ranking":
            extras["eval_qid"] = [task.test.qid]

    def fit() -> Predictor:
        if task.kind == "classes":
            return library.Classifier(**parameters).fit(train.X, train.y, **extras).predict_proba
        estimator = library.Ranker if task.kind == "ranking" else library.Regressor
        return estimator(**parameters).fit(train.X, train.y, **extras).predict

    return {"estimator": fit}
