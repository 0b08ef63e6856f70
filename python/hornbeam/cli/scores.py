"""A model's scores on labelled rows, beside those of a guess that ignores the features.

The library measures only during a fit, and scikit-learn's metrics take a second to import.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hornbeam._data_files.table import NDArray
from hornbeam.cli.errors import CommandError
from hornbeam.cli.problem import Problem
from hornbeam.cli.text import format_number, format_table

Floats = NDArray[np.float64]
Metrics = dict[str, float]

_EPSILON = np.finfo(np.float64).eps
_RANDOM_ORDERS = 3
# Of the true values y and the predictions p.
_ROW_LOSSES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "mape": lambda y, p: abs(p - y) / np.maximum(abs(y), _EPSILON),
    "poisson_deviance": lambda y, p: 2 * (y * np.log(np.where(y, y / p, 1)) - y + p),
    "gamma_deviance": lambda y, p: 2 * (np.log(p / y) + y / p - 1),
}


class Scores(NamedTuple):
    rows: int
    model: Metrics
    baseline: Metrics
    baseline_name: str

    def to_json(self) -> dict[str, Any]:
        return {"rows": self.rows, "scores": self.model, "baseline": self.baseline}

    def __str__(self) -> str:
        lines = [
            [name, format_number(value), format_number(self.baseline.get(name))]
            for name, value in self.model.items()
        ]
        return format_table([["", "model", self.baseline_name], *lines], "<>>")


def score(model: Any, problem: Problem) -> Scores:
    weights = _shares(problem)
    if problem.task == "ranking":
        return _score_ranking(model, problem)
    X, targets = problem.X, problem.targets
    levels = model.get_params().get("quantile") if model.objective == "quantile" else None
    if problem.task == "regression":
        predicted = model.predict(X).reshape(problem.rows, -1)
        if predicted.shape[1] > np.size(levels or 0.5):
            raise CommandError("a model of several targets cannot be scored on one")
        mean = np.full((problem.rows, 1), weights @ targets)
        found = _measure_amounts(targets, predicted, weights, levels)
        return Scores(problem.rows, found, _measure_amounts(targets, mean, weights), "the mean")
    chances = model.predict_proba(X)
    if not np.allclose(chances.sum(axis=1), 1):
        raise CommandError("a model of several labels for each row cannot be scored on one")
    shares = np.bincount(targets + 1, weights, chances.shape[1] + 1)[1:]
    guess = _measure_classes(targets, np.broadcast_to(shares, chances.shape), weights)
    return Scores(problem.rows, _measure_classes(targets, chances, weights), guess, "class shares")


def measure(metric: str, model: Any, problem: Problem) -> float:
    """One of the scores by which a search can judge."""
    X, targets, weights = problem.X, problem.targets, _shares(problem)
    if problem.task == "ranking":
        return float(model.score(X, targets, problem.weights, qid=problem.queries))
    if problem.task == "classification":
        found = _measure_classes(targets, model.predict_proba(X), weights, metric == "auc")
        if metric == "auc" and metric not in found:
            raise CommandError("auc needs two classes, both of which are in every fold")
        return 1 - found["accuracy"] if metric == "error" else found[metric]
    predicted = model.predict(X)
    if metric not in _ROW_LOSSES:
        level = model.get_params()["quantile"] or 0.5
        return _measure_amounts(targets, predicted.reshape(-1, 1), weights, level)[metric]
    with np.errstate(all="ignore"):
        loss = float(weights @ _ROW_LOSSES[metric](targets, predicted))
    if not np.isfinite(loss) or (metric != "mape" and predicted.min() <= 0):
        raise CommandError(f"{metric} needs targets and predictions above 0")
    return loss


def _shares(problem: Problem) -> Floats:
    weights = np.ones(problem.rows) if problem.weights is None else problem.weights
    if not weights.any():
        raise CommandError("the rows to score on all have a weight of 0")
    return np.asarray(weights / weights.sum())


def _measure_amounts(
    targets: Floats, predicted: Floats, weights: Floats, levels: Any = None
) -> Metrics:
    middle = np.median(predicted, axis=1) if predicted.shape[1] > 1 else predicted[:, 0]
    errors = middle - targets
    squared, variance = weights @ errors**2, weights @ (targets - weights @ targets) ** 2
    metrics = {"rmse": np.sqrt(squared), "mae": weights @ abs(errors)}
    if variance:
        metrics["r2"] = 1 - squared / variance
    if levels is not None:
        shortfalls, levels = targets[:, None] - predicted, np.asarray(levels)
        metrics["pinball"] = np.mean(weights @ (shortfalls * (levels - (shortfalls < 0))))
    return {name: float(value) for name, value in metrics.items()}


def _measure_classes(
    targets: NDArray[np.intp], chances: Floats, weights: Floats, with_auc: bool = True
) -> Metrics:
    of_truth = np.where(targets >= 0, chances[np.arange(len(targets)), targets], 0)
    metrics = {
        "accuracy": float(np.average(chances.argmax(axis=1) == targets, weights=weights)),
        "log_loss": float(weights @ -np.log(np.maximum(of_truth, _EPSILON))),
    }
    if with_auc and chances.shape[1] == 2:
        _, ranks = np.unique(chances[:, 1], return_inverse=True)
        second, first = (
            np.bincount(ranks, weights * side) for side in (targets == 1, targets != 1)
        )
        if pairs := first.sum() * second.sum():
            metrics["auc"] = float(second @ (first.cumsum() - first / 2) / pairs)
    return metrics


def _score_ranking(model: Any, problem: Problem) -> Scores:
    """To shuffle the relevance within each query is to rank at random."""
    X, queries, random = problem.X, problem.queries, np.random.default_rng(0)
    assert queries is not None

    def ndcg(relevance: Floats) -> float:
        return float(model.score(X, relevance, problem.weights, qid=queries))

    by_query, shuffled, guesses = np.argsort(queries, kind="stable"), np.empty(problem.rows), []
    for _ in range(_RANDOM_ORDERS):
        shuffled[by_query] = problem.targets[np.lexsort((random.random(problem.rows), queries))]
        guesses.append(ndcg(shuffled))
    baseline = {"ndcg": float(np.mean(guesses))}
    return Scores(problem.rows, {"ndcg": ndcg(problem.targets)}, baseline, "random order")
