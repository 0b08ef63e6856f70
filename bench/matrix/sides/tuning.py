"""Cross-validation, and a grid search with its refit, for two classes."""

import importlib
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
from sklearn.model_selection import GridSearchCV

import hornbeam
from bench.features.fits import lightgbm as lightgbm_fits
from bench.features.fits.xgboost_style import booster_parameters
from bench.libraries.hornbeam import hornbeam_parameters
from bench.matrix.cell import FOLDS, Cell
from bench.matrix.sides import TRAINERS, Done, Routes, Stage
from bench.tasks import Task

SCORING = {"cv": FOLDS, "scoring": "neg_log_loss", "error_score": "raise"}


def peers(cell: Cell) -> list[str]:
    return TRAINERS


def routes(stage: Stage, name: str) -> Routes:
    task, threads = stage.held_by(name), stage.cell.threads
    if stage.cell.job == "cv":
        return {"cv": partial(_cross_validate, stage, name, task)}
    if stage.dialect(name) == "hornbeam":
        return {"search": partial(_search, stage, name, task, hornbeam.GridSearchCV, threads)}
    return {
        f"{at_once} at once": partial(
            _search, stage, name, task, partial(GridSearchCV, n_jobs=at_once), threads // at_once
        )
        for at_once in (threads, 1)
    }


def _cross_validate(stage: Stage, name: str, task: Task) -> Done:
    """The loss is the mean over each library's own folds."""
    library, dialect, settings = stage.library(name), stage.dialect(name), stage.cell.settings
    X, y, rounds = task.train.X, task.train.y, settings.n_estimators
    if dialect == "hornbeam":
        scores = library.cross_validate(classifier(stage, name, settings.n_jobs), X, y, **SCORING)
        return Done(lambda: -float(scores["test_score"].mean()))
    if dialect == "lightgbm":
        parameters = lightgbm_fits.single_model_parameters(task, stage.options(name), settings)
        parameters["metric"] = "binary_logloss"
        curves = library.cv(parameters, library.Dataset(X, y), rounds, nfold=FOLDS)
        return Done(lambda: float(curves["valid binary_logloss-mean"][-1]))
    parameters = booster_parameters(task, stage.options(name), settings)
    extras = {"enable_categorical": True} if dialect == "xgboost" else {}
    curves = library.cv(parameters, library.DMatrix(X, y, **extras), rounds, nfold=FOLDS)
    return Done(lambda: float(list(curves["test-logloss-mean"])[-1]))


def _search(stage: Stage, name: str, task: Task, searcher: Any, threads: int) -> Done:
    search = searcher(classifier(stage, name, threads), stage.cell.grid, **SCORING)
    with joblib.parallel_config("threading"):  # Every library lets go of the GIL.
        search.fit(task.train.X, task.train.y)
    return Done(lambda: stage.loss_of(search.predict_proba(task.test.X)))


def classifier(stage: Stage, name: str, threads: int) -> Any:
    library, dialect = stage.library(name), stage.dialect(name)
    settings, options = replace(stage.cell.settings, n_jobs=threads), stage.options(name)
    if dialect == "hornbeam":
        return library.Classifier(**hornbeam_parameters(settings))
    if dialect == "lightgbm":
        parameters = lightgbm_fits.single_model_parameters(stage.task, options, settings)
        return library.LGBMClassifier(**parameters, n_estimators=settings.n_estimators)
    parameters = booster_parameters(stage.task, options, settings)
    shared = {key: parameters[key] for key in ("max_depth", "max_leaves", "grow_policy")}
    shared |= {"n_estimators": settings.n_estimators, "learning_rate": settings.learning_rate}
    if dialect == "xgboost":
        return library.XGBClassifier(**shared, n_jobs=threads, enable_categorical=True)
    return importlib.import_module("hessboost.sklearn").HessboostClassifier(
        **shared, n_jobs=threads, params={"use_quantized_grad": "quantised" in options}
    )
