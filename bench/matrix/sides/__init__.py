"""How each entrant does a cell's work. A module here has `peers(cell)` and `routes(stage, name)`.

A route is one honest way to do the whole job, from what the user holds. Calling `routes` does
what is not timed.
"""

import importlib
import math
import pickle
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bench.features.fits import Options
from bench.features.losses import held_out_loss
from bench.matrix.cell import Cell
from bench.matrix.data import CellTask, contained
from bench.settings import Settings
from bench.tasks import Part

OURS = "hornbeam"
DROP_INS = {"xgboost": "XGBoost", "lightgbm": "LightGBM"}
PEERS_POISSON_STEP = 0.7  # They add it to the score from which they take the hessian.
# The two named in the geometric mean come first, as the faster of them must finish.
TRAINERS = ["LightGBM", "XGBoost", "LightGBM quantised", "hessboost quantised", "hessboost"]


@dataclass(frozen=True)
class Done:
    loss: Callable[[], float | None] = lambda: None  # Is called outside the time.
    phases: dict[str, float] | None = None
    seconds: float | None = None  # Where the work has a clock of its own.


Routes = dict[str, Callable[[], Done]]


@dataclass(frozen=True)
class Stage:
    """What all of a cell's entrants share."""

    cell: Cell
    task: CellTask
    folder: Path
    program: Path | str  # The C++ one, or why there is none.

    @property
    def model_path(self) -> Path:
        return self.folder / "model.pickle"

    def model(self) -> Any:
        """The one whose trees every entrant serves."""
        return pickle.loads(self.model_path.read_bytes())

    def held_by(self, name: str) -> CellTask:
        """In the cell's container. LightGBM aborts on polars' categories, so it gets pandas."""
        cell, task = self.cell, self.task
        if library_of(name) == "lightgbm" and cell.data == "categorical":
            cell = replace(cell, container="pandas")

        def held(part: Part) -> Part:
            return replace(part, X=contained(cell, part.X))

        test = held(task.test)
        judged = test if task.judged is task.test else held(task.judged)
        return replace(task, train=held(task.train), test=test, judged=judged)

    def loss_of(self, predicted: Any) -> float:
        """From predictions for the judged rows, or for the watched ones with which they start."""
        task, predicted = self.task, np.asarray(predicted, np.float64)
        if len(predicted) == len(task.judged.y):
            task = replace(task, test=task.judged)
        with warnings.catch_warnings(action="ignore"):  # Of float32 shares that do not add up to 1.
            return held_out_loss(task, self.cell.options, predicted)

    def options(self, name: str) -> Options:
        return self.cell.options | ({"quantised": True} if name.endswith("quantised") else {})

    def settings(self, name: str) -> Settings:
        """For steps of the same length, where a library's hessian is less than XGBoost's."""
        cell, dialect, ratio = self.cell, self.dialect(name), 1.0
        if (cell.objective, dialect) == ("softmax", "lightgbm"):
            ratio = cell.classes / (cell.classes - 1) / 2
        elif (cell.objective, dialect) == ("poisson", OURS):
            ratio = math.exp(-PEERS_POISSON_STEP)
        scaled = ("learning_rate", "reg_lambda", "min_child_weight")
        given = cell.settings
        return replace(given, **{key: ratio * getattr(given, key) for key in scaled})

    def dialect(self, name: str) -> str:
        """The library whose calls the entrant makes."""
        if name == OURS and self.cell.interface in DROP_INS:
            return self.cell.interface
        return library_of(name)

    def library(self, name: str) -> ModuleType:
        dialect = self.dialect(name)
        is_drop_in = name == OURS and dialect in DROP_INS
        return importlib.import_module(f"hornbeam.{dialect}" if is_drop_in else dialect)


def library_of(name: str) -> str:
    return name.split()[0].lower()


def phases_of(predictor: Any) -> dict[str, float] | None:
    """Only the bound method of a native estimator leads to any."""
    report = getattr(getattr(predictor, "__self__", None), "fit_report_", None)
    return report and report.seconds
