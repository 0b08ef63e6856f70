"""A fit in this process, through the native estimators, a drop-in or a peer."""

import importlib
from collections.abc import Callable
from functools import partial

from bench.libraries import Predictor
from bench.matrix.cell import Cell
from bench.matrix.sides import TRAINERS, Done, Routes, Stage, phases_of


def peers(cell: Cell) -> list[str]:
    return TRAINERS


def routes(stage: Stage, name: str) -> Routes:
    task, dialect = stage.held_by(name), stage.dialect(name)
    make = importlib.import_module(f"bench.features.fits.{dialect}").routes
    if dialect != "hessboost":
        make = partial(make, library=stage.library(name))

    def run(fit: Callable[[], Predictor]) -> Done:
        predictor = fit()
        return Done(lambda: stage.loss_of(predictor(task.judged.X)), phases_of(predictor))

    fits = make(task, stage.options(name), stage.settings(name))
    return {route: partial(run, fit) for route, fit in fits.items()}
