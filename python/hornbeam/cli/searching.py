"""The search of `tune`."""

import argparse
import sys
from typing import Any

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.model_selection import ParameterGrid, ParameterSampler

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
from hornbeam.cli.text import Report, counted, format_number, format_table
from hornbeam.cli.training import STOPPING_SHARE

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
_METRICS: dict[str, dict[str, Any]] = {
    "regression": {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "mape": metrics.mean_absolute_percentage_error,
        "pinball": metrics.mean_pinball_loss,
        "poisson_deviance": metrics.mean_poisson_deviance,
        "gamma_deviance": metrics.mean_gamma_deviance,
    },
    "classification": {
        "log_loss": metrics.log_loss,
        "error": metrics.zero_one_loss,
        "auc": metrics.roc_auc_score,
    },
    "ranking": {"ndcg": None},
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
    metric, scorer = _scorer(problem, fixed)
    report.add(
        f"\nTrying {counted(len(ParameterGrid(settings)), 'setting')} and the defaults on "
        f"{options.folds} folds of {counted(problem.rows, 'row')}:"
    )
    try:
        tried = _cross_validate(problem.numbered(), parameters, [{}, *settings], splits, scorer)
    except ValueError as error:
        raise CommandError(with_flag_names(str(error), parameter_names())) from error
    sign = 1 if metric in _RISING else -1
    tried.sort(key=lambda trial: -trial[1])
    shown = [trial for place, trial in enumerate(tried) if place < _MOST_SHOWN or not trial[0]]
    names = list(dict.fromkeys(name for setting, _ in tried for name in setting))
    lines = [
        [format_number(sign * value), *(setting.get(name, "default") for name in names)]
        for setting, value in shown
    ]
    best = tried[0][0]
    report.add(
        f"{format_table([[metric, *names], *lines], '>' * (1 + len(names)))}\n"
        f"Best: {as_flags(best) or 'the defaults'}",
        metric=metric,
        trials=[{"parameters": setting, "score": sign * value} for setting, value in tried],
        best_parameters=best,
    )
    return best


def _settings(
    options: argparse.Namespace, fixed: dict[str, Any], task: str
) -> list[dict[str, list[Any]]]:
    """Each is a grid with one value of every parameter but the rounds."""
    space = dict(options.grid or ())
    if not space:
        usual = SPACE | {"n_estimators": ROUNDS}
        space = {name: values for name, values in usual.items() if name not in fixed}
    if strange := space.keys() - ESTIMATORS[task]().get_params().keys():
        raise CommandError(f"{flag_of(min(strange))} does not apply to {task}")
    rounds = {"n_estimators": space.pop("n_estimators")} if "n_estimators" in space else {}
    points = ParameterGrid(space)
    trials = options.trials or (len(points) if options.grid else TRIALS)
    if trials < len(points):
        points = ParameterSampler(space, trials, random_state=seed_of(fixed) % 2**32)
    return [{name: [value] for name, value in point.items()} | rounds for point in points]


def _splits(problem: Problem, folds: int, seed: int) -> list[tuple[Rows, Rows]]:
    """A class's only row is never tested, so that every model knows every class."""
    places = np.ceil(problem.deal(seed) * folds)
    if problem.classes is not None:
        places[np.bincount(problem.targets)[problem.targets] == 1] = 0
    tested = [places == fold + 1 for fold in range(folds)]
    if not all(rows.any() for rows in tested):
        raise CommandError(f"there are too few rows or queries for {folds} folds")
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]


def _scorer(problem: Problem, fixed: dict[str, Any]) -> tuple[str, Any]:
    """For the last --eval-metric or the objective. None stands for a ranker's own score."""
    usual = {"ranking": "ndcg", "classification": "log_loss"}.get(problem.task)
    usual = usual or _METRICS_OF_OBJECTIVES.get(str(fixed.get("objective")), "rmse")
    name = str(np.ravel(fixed.get("eval_metric") or usual)[-1])
    if name not in _METRICS[problem.task]:
        raise CommandError(
            f"a search for {problem.task} judges by {', '.join(_METRICS[problem.task])}, not {name}"
        )
    if problem.task == "ranking":
        return name, None
    keywords: dict[str, Any] = {"greater_is_better": name in _RISING}
    if name in ("log_loss", "auc"):
        keywords |= {"response_method": "predict_proba", "labels": problem.classes}
    levels = np.ravel(fixed.get("quantile") or 0.5)
    if len(levels) > 1:
        raise CommandError("a search takes one --quantile")
    if name == "pinball":
        keywords["alpha"] = levels[0]
    return name, metrics.make_scorer(_METRICS[problem.task][name], **keywords)


def _cross_validate(
    problem: Problem,
    parameters: dict[str, Any],
    settings: list[dict[str, list[Any]]],
    splits: list[tuple[Rows, Rows]],
    scorer: Any,
) -> list[tuple[dict[str, Any], float]]:
    from tqdm import tqdm

    given = {"sample_weight": problem.weights, "qid": problem.queries}
    data = {name: values for name, values in given.items() if values is not None}
    requests = dict.fromkeys(data, True)
    # One search shares the most work, but only a person needs to see it advance.
    groups = [[setting] for setting in settings] if sys.stderr.isatty() else [settings]
    tried: list[tuple[dict[str, Any], float]] = []
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = problem.estimator(**parameters).set_fit_request(**requests)
        (scorer or estimator).set_score_request(**requests)
        for group in tqdm(groups, desc="searching", unit=" settings", leave=False, disable=None):
            grid = hornbeam.GridSearchCV(
                estimator, group, scoring=scorer, cv=splits, refit=False, error_score="raise"
            )
            results = grid.fit(problem.X, problem.y, **data).cv_results_
            tried += zip(results["params"], results["mean_test_score"].tolist(), strict=True)
    return tried
