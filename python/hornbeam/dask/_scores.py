"""The estimators' scores, from a few sums over each worker's rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam._arrays import Floats
from hornbeam._queries import mean_ndcg, read_judgements
from hornbeam._sets import GivenSet, read_columns, read_weights
from hornbeam.dask._cluster import current_cluster
from hornbeam.dask._layout import SpreadSet
from hornbeam.dask._pieces import Piece, join_values
from hornbeam.dask._shuffle import unite_queries

# From a worker's predictions, in place of X, and their weights: a total weight, and means by it.
_Tally = Callable[[GivenSet, Floats], tuple[Any, ...]]


def accuracy(predicted: GivenSet) -> float:
    weights, means = _tally(_accuracy, predicted)
    return float(np.average(means, weights=weights))


def ndcg(predicted: GivenSet) -> float:
    weights, means = _tally(_ndcg, predicted)
    return float(np.average(means, weights=weights))


def r2(predicted: GivenSet) -> float:
    weights, errors, means, variances = _tally(_moments, predicted)
    offsets = means - means[0]  # So that a constant target has no variance at all.
    between = (offsets - np.average(offsets, 0, weights)) ** 2
    error, variance = np.average(errors, 0, weights), np.average(variances + between, 0, weights)
    # As in scikit-learn, a constant target scores 1 if it is met, and otherwise 0.
    unexplained = np.divide(error, variance, out=np.sign(error), where=variance > 0)
    return float(np.mean(1 - unexplained))


def _accuracy(given: GivenSet, weights: Floats) -> tuple[Any, ...]:
    from sklearn.metrics import accuracy_score

    return weights.sum(), accuracy_score(given.y, given.X, sample_weight=weights)


def _ndcg(given: GivenSet, weights: Floats) -> tuple[Any, ...]:
    relevance, queries, _ = read_judgements(len(given.X), given.y, given.qid, weights)
    total = (np.bincount(queries, weights) / np.bincount(queries)).sum()
    return total, mean_ndcg(relevance, given.X, queries, weights)


def _moments(given: GivenSet, weights: Floats) -> tuple[Any, ...]:
    targets, predictions = read_columns(given.y, "y"), np.atleast_2d(given.X.T)
    if len(targets) != len(predictions) or not np.isfinite(targets).all():
        raise ValueError(f"y must have {len(predictions)} finite targets for each row")
    mean = np.average(targets, 1, weights)
    variance = np.average((targets - mean[:, np.newaxis]) ** 2, 1, weights)
    return weights.sum(), np.average((targets - predictions) ** 2, 1, weights), mean, variance


def _tally(tally: _Tally, predicted: GivenSet) -> list[Floats]:
    """Each of the tally's results, by worker."""
    with current_cluster() as cluster:
        spread = SpreadSet(cluster, predicted)

        def attempt() -> list[Any]:
            layout = spread.lay_out()
            if predicted.qid is not None:
                layout = unite_queries(cluster, layout, "qid", trains=False)
            workers = dict.fromkeys(each.worker for each in layout.placed)
            return cluster.gather([cluster.submit(at, _on, layout.on(at), tally) for at in workers])

        tallies = list(filter(None, cluster.persevere(attempt)))
    if not tallies:
        raise ValueError("score needs a row with a weight above zero")
    return [np.array(values) for values in zip(*tallies, strict=True)]


def _on(pieces: list[Piece], tally: _Tally) -> tuple[Any, ...] | None:
    by_field = zip(*(piece.narrowed().given for piece in pieces), strict=True)
    given = GivenSet._make(
        None if each[0] is None else join_values(list(each)) for each in by_field
    )
    weights = read_weights(given.sample_weight, "sample_weight")
    if weights is None:
        weights = np.ones(len(given.X))
    return tally(given, weights) if weights.any() else None
