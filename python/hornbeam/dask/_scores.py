"""The estimators' scores, from a few sums over each worker's rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._queries import mean_ndcg, read_judgements
from hornbeam._inputs._sets import GivenSet, read_columns, read_weights
from hornbeam.dask._cluster import current_cluster
from hornbeam.dask._layout import SpreadSet
from hornbeam.dask._lazy import Question
from hornbeam.dask._pieces import Piece, join_values
from hornbeam.dask._shuffle import unite_queries

# From a worker's predictions, in place of X, and their weights: a total weight, and means by it.
_Tally = Callable[[GivenSet, Floats], tuple[Any, ...]]


def accuracy(predict: Question, given: GivenSet) -> float:
    weights, means = _tally(_accuracy, predict, given)
    return float(np.average(means, weights=weights))


def ndcg(predict: Question, given: GivenSet) -> float:
    weights, means = _tally(_ndcg, predict, given)
    return float(np.average(means, weights=weights))


def r2(predict: Question, given: GivenSet, has_levels: bool) -> float:
    tally = _moments_of_median if has_levels else _moments
    weights, errors, means, variances = _tally(tally, predict, given)
    offsets = means - means[0]  # So that a constant target has no variance at all.
    between = (offsets - np.average(offsets, 0, weights)) ** 2
    error, variance = np.average(errors, 0, weights), np.average(variances + between, 0, weights)
    # As in scikit-learn, a constant target scores 1 if it is met, and otherwise 0.
    unexplained = np.divide(error, variance, out=np.sign(error), where=variance > 0)
    return float(np.mean(1 - unexplained))


def predictions_and_targets(predict: Question, given: GivenSet) -> tuple[Array, Array]:
    """On the client, worker by worker."""
    parts = _on_each_worker(lambda own: own, predict, given)
    return join_values([each.X for each in parts]), join_values([each.y for each in parts])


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


def _moments_of_median(given: GivenSet, weights: Floats) -> tuple[Any, ...]:
    return _moments(given._replace(X=np.median(given.X, axis=1)), weights)


def _tally(tally: _Tally, predict: Question, given: GivenSet) -> list[Floats]:
    """Each of the tally's results, by worker."""

    def weigh(own: GivenSet) -> tuple[Any, ...] | None:
        weights = read_weights(own.sample_weight, "sample_weight")
        if weights is None:
            weights = np.ones(len(own.X))
        return tally(own, weights) if weights.any() else None

    tallies = list(filter(None, _on_each_worker(weigh, predict, given)))
    if not tallies:
        raise ValueError("score needs a row with a weight above zero")
    return [np.array(values) for values in zip(*tallies, strict=True)]


def _on_each_worker(
    use: Callable[[GivenSet], Any], predict: Question, given: GivenSet
) -> list[Any]:
    """X is computed with the rest, and not predicted lazily, so that their rows surely match."""
    with current_cluster() as cluster:
        spread = SpreadSet(cluster, given)

        def attempt() -> list[Any]:
            layout = spread.lay_out()
            if not layout.placed:
                raise ValueError("X has no rows")
            if given.qid is not None:
                layout = unite_queries(cluster, layout, "qid", trains=False)
            workers = dict.fromkeys(each.worker for each in layout.placed)
            tasks = cluster.together(
                lambda: [cluster.submit(at, _on, layout.on(at), predict, use) for at in workers]
            )
            return cluster.gather(tasks)

        return cluster.persevere(attempt)


def _on(pieces: list[Piece], predict: Question, use: Callable[[GivenSet], Any]) -> Any:
    parts = (piece.narrowed().given for piece in pieces)
    predicted = [part._replace(X=predict.answer(part.X, part.base_margin)) for part in parts]
    by_field = zip(*predicted, strict=True)
    return use(
        GivenSet._make(None if each[0] is None else join_values([*each]) for each in by_field)
    )
