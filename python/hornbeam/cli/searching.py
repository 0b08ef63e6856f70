"""The search of `tune`."""

import argparse
import functools
import itertools
import math
import random
from typing import Any

import numpy as np

import hornbeam
from hornbeam.cli.errors import CommandError
from hornbeam.cli.parameter_flags import (
    as_flags,
    flag_of,
    parameter_names,
    seed_of,
    with_flag_names,
)
from hornbeam.cli.problem import ESTIMATORS, Problem, Rows
from hornbeam.cli.scores import measure
from hornbeam.cli.text import Report, counted, format_number, format_table, status_line
from hornbeam.cli.training import STOPPING_SHARE

Setting = dict[str, Any]

TRIALS = 12
# The shorter runs are read off the longest, so these cost no more than it does.
ROUNDS = [50, 100, 200, 400, 800]
SPACE: dict[str, list[Any]] = {
    "learning_rate": [0.02, 0.05, 0.1],
    "max_depth": [3, 4, 6, 8, 10],
    "min_samples_leaf": [1, 5, 20],
    "subsample": [0.6, 0.8, 1],
    "colsample_bynode": [0.3, 0.6, 1],
    "reg_lambda": [1, 5, 30],
}
_MOST_SHOWN = 5
_METRICS = {
    "regression": ("rmse", "mae", "mape", "pinball", "poisson_deviance", "gamma_deviance"),
    "classification": ("log_loss", "error", "auc"),
    "ranking": ("ndcg",),
}
_RISING = ("auc", "ndcg")
_METRICS_OF_OBJECTIVES = {
    "absolute_error": "mae",
    "quantile": "pinball",
    "poisson": "poisson_deviance",
    "gamma": "gamma_deviance",
}


def search(
    options: argparse.Namespace, problem: Problem, fixed: dict[str, Any], report: Report
) -> dict[str, Any]:
    settings = _settings(options, fixed, problem.task)
    splits = _splits(problem, options.folds, seed_of(fixed))
    parameters = fixed | {"verbose": False}
    if fixed.get("early_stopping_rounds"):  # A fold must not stop on --valid.
        parameters.setdefault("validation_fraction", STOPPING_SHARE)
    metric = _metric(problem, fixed)
    report.add(
        f"\nTrying {counted(len(settings), 'setting')} and the defaults on "
        f"{options.folds} folds of {counted(problem.rows, 'row')}:"
    )
    try:
        tried = _cross_validate(problem.numbered(), parameters, [{}, *settings], splits, metric)
    except ValueError as error:
        raise CommandError(with_flag_names(str(error), parameter_names())) from error
    tried.sort(key=lambda trial: trial[1], reverse=metric in _RISING)
    shown = [trial for place, trial in enumerate(tried) if place < _MOST_SHOWN or not trial[0]]
    names = list(dict.fromkeys(name for setting, _ in tried for name in setting))
    lines = [
        [format_number(value), *(setting.get(name, "default") for name in names)]
        for setting, value in shown
    ]
    best = tried[0][0]
    report.add(
        f"{format_table([[metric, *names], *lines], '>' * (1 + len(names)))}\n"
        f"Best: {as_flags(best) or 'the defaults'}",
        metric=metric,
        trials=[{"parameters": setting, "score": value} for setting, value in tried],
        best_parameters=best,
    )
    return best


def _settings(options: argparse.Namespace, fixed: dict[str, Any], task: str) -> list[Setting]:
    """Each of those that are drawn comes with every number of rounds."""
    space = dict(options.grid or ())
    if not space:
        usual = SPACE | {"n_estimators": ROUNDS}
        space = {name: values for name, values in usual.items() if name not in fixed}
    if strange := space.keys() - ESTIMATORS[task]().get_params().keys():
        raise CommandError(f"{flag_of(min(strange))} does not apply to {task}")
    rounds = [{"n_estimators": count} for count in space.pop("n_estimators", ())] or [{}]
    size = math.prod(map(len, space.values()))
    trials = options.trials or (size if options.grid else TRIALS)
    drawn = random.Random(seed_of(fixed)).sample(range(size), trials) if trials < size else None
    return [_point(space, index) | each for index in drawn or range(size) for each in rounds]


def _point(space: dict[str, list[Any]], index: int) -> Setting:
    """The last parameter changes fastest."""
    point = {}
    for name, values in reversed(space.items()):
        index, place = divmod(index, len(values))
        point[name] = values[place]
    return dict(sorted(point.items()))


def _splits(problem: Problem, folds: int, seed: int) -> list[tuple[Rows, Rows]]:
    """A class's only row is never tested, so that every model knows every class."""
    places = np.ceil(problem.deal(seed) * folds)
    if problem.classes is not None:
        places[np.bincount(problem.targets)[problem.targets] == 1] = 0
    tested = [places == fold + 1 for fold in range(folds)]
    if not all(rows.any() for rows in tested):
        raise CommandError(f"there are too few rows or queries for {folds} folds")
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]


def _metric(problem: Problem, fixed: dict[str, Any]) -> str:
    """The last --eval-metric, or that of the objective."""
    usual = {"ranking": "ndcg", "classification": "log_loss"}.get(problem.task)
    usual = usual or _METRICS_OF_OBJECTIVES.get(str(fixed.get("objective")), "rmse")
    name = str(np.ravel(fixed.get("eval_metric") or usual)[-1])
    if name not in _METRICS[problem.task]:
        raise CommandError(
            f"a search for {problem.task} judges by {', '.join(_METRICS[problem.task])}, not {name}"
        )
    if np.size(fixed.get("quantile") or 0.5) > 1:
        raise CommandError("a search takes one --quantile")
    return name


def _cross_validate(
    problem: Problem,
    parameters: dict[str, Any],
    settings: list[Setting],
    splits: list[tuple[Rows, Rows]],
    metric: str,
) -> list[tuple[Setting, float]]:
    estimators = [problem.estimator(**parameters | setting) for setting in settings]
    tested = functools.cache(lambda fold: problem.take(splits[fold][1]))
    finished = itertools.count(1)
    with status_line("searching") as show:

        def judge(model: Any, fold: int) -> float:
            show(f"searching: {next(finished):,} of {len(settings) * len(splits):,} fits")
            return measure(metric, model, tested(fold))

        datasets = (problem.take(learned).dataset() for learned, _ in splits)
        scores = hornbeam.fit_each(estimators, datasets, judge)
    return list(zip(settings, np.mean(scores, axis=1).tolist(), strict=True))
