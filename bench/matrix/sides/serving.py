"""Predictions and SHAP values in this process, on the same trees, with the answers checked."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import hornbeam
from bench import explainers
from bench.libraries.hornbeam import hornbeam_parameters
from bench.matrix.cell import Cell
from bench.matrix.data import contained
from bench.matrix.sides import DROP_INS, OURS, Done, Routes, Stage
from bench.predict import engines

CHECKED_ROWS = 20
# In the words of bench.predict.
DATA = {"dense": "complete", "missing": "missing", "categorical": "few", "sparse": "sparse"}


def peers(cell: Cell) -> list[str]:
    libraries = ["XGBoost", "LightGBM", "hessboost"]
    if cell.job == "shap":
        return libraries + ["Woodelf"] * (cell.data != "categorical")
    if cell.interface == "cpp" and cell.job == "row":
        return ["LightGBM", *engines.COMPILERS]
    if cell.container not in ("C", "F"):
        return libraries
    # The compilers take seconds to start, and are far behind the other two on a batch.
    return libraries + (list(engines.COMPILERS) if cell.job == "row" else ["oneDAL", "YDF"])


def train_model(stage: Stage) -> None:
    cell, train = stage.cell, stage.task.train
    model = hornbeam.Classifier(**hornbeam_parameters(replace(cell.settings, n_jobs=2)))
    is_categorical = cell.data == "categorical"
    model.fit(contained(cell, train.X) if is_categorical else train.X, train.y)
    stage.model_path.write_bytes(pickle.dumps(model))


def routes(stage: Stage, name: str) -> Routes:
    cell, X, call = stage.cell, stage.task.test.X, _engine(stage, name)
    check(stage, call(contained(cell, X[:CHECKED_ROWS])))
    # Beside C++, a peer that goes row by row gets all the rows at once, to spare it Python's cost.
    if cell.job == "row" and cell.interface != "cpp":
        batches = [contained(cell, X[row : row + 1]) for row in range(cell.rows)]
    else:
        batches = [contained(cell, X)]

    def run() -> Done:
        for batch in batches:
            call(batch)
        return Done()

    return {cell.job: run}


def _engine(stage: Stage, name: str) -> Callable[[Any], Any]:
    cell, extras = stage.cell, {}
    # A second thread only slows a peer's call for one row.
    threads = 1 if cell.job == "row" and name != OURS else cell.threads
    if name == OURS and cell.interface in DROP_INS:
        name, extras = DROP_INS[cell.interface], {"library": stage.library(name).__name__}
    if cell.job == "shap":
        return explainers.ENGINES[name](stage.model(), threads, **extras)
    return engines.ENGINES[name](stage.model(), DATA[cell.data], threads, **extras)


def check(stage: Stage, answers: Any) -> None:
    """Compares the first rows with the native model's: SHAP values, or the last probability."""
    cell, model = stage.cell, stage.model()
    X = stage.task.test.X[:CHECKED_ROWS]
    found = np.asarray(answers)[:CHECKED_ROWS].reshape(X.shape[0], -1)
    if cell.job == "shap":
        found, expected = found[:, : cell.features], model.shap_values(X)[:, :-1]
    else:
        found, expected = found[:, -1], model.predict_proba(X)[:, -1]
    np.testing.assert_allclose(found, expected, atol=1e-3)
