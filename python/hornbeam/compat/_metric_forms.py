"""The peers' metrics that are affine functions of the engine's.

The functions' constants depend on a set's labels and weights, and never on its scores.
"""

import math
from collections.abc import Callable

import numpy as np

from hornbeam._inputs._arrays import Floats
from hornbeam.compat._plan import Conversion, Metric
from hornbeam.compat._rows import Rows

OfLabels = Callable[[Floats], Floats]


def plain(name: str, engine_name: str, rises: bool = False) -> Metric:
    return Metric(name, (engine_name,), rises)


def engine_name(name: str, **settings: float) -> str:
    return " ".join([name, *(f"{key}={float(value)!r}" for key, value in settings.items())])


def labels_of(rows: Rows) -> Floats:
    assert rows.labels is not None
    return np.asarray(rows.labels, np.float64)


def mean_over(rows: Rows, values: Floats) -> float:
    return float(np.average(values, axis=0, weights=rows.weights).mean())


def x_log_x(values: Floats) -> Floats:
    return values * np.log(np.where(values > 0, values, 1))


def shifted(name: str, engine_name: str, factor: float, shift: OfLabels) -> Metric:
    def conversion_for(rows: Rows) -> Conversion:
        constant = mean_over(rows, shift(labels_of(rows)))
        return lambda value: value * factor + constant

    return Metric(name, (engine_name,), False, conversion_for)


def likelihood(name: str, power: float, floor: float, with_factorial: bool = False) -> Metric:
    """The negative log likelihood of Poisson at a power of 1, gamma at 2, or Tweedie between."""

    def least(labels: Floats) -> Floats:
        if power == 2:
            return 1 + np.log(labels)
        if power != 1:
            return labels ** (2 - power) / ((power - 1) * (2 - power))
        loss = labels - x_log_x(labels)
        if with_factorial:
            distinct, places = np.unique(labels, return_inverse=True)
            loss += np.array([math.lgamma(label + 1) for label in distinct])[places]
        return loss

    return shifted(name, engine_name("tweedie_deviance", parameter=power, floor=floor), 0.5, least)


def ndcg(name: str, engine_name: str, empty_value: float = 1) -> Metric:
    """Both peers add `empty_value` for a query with nothing relevant, and do not weigh it."""
    return _with_empty_queries(name, engine_name, lambda weights: empty_value - weights)


def without_empty_queries(name: str, engine_name: str) -> Metric:
    """A query with nothing relevant scores zero, where the engine gives it one."""
    return _with_empty_queries(name, engine_name, np.negative)


def _with_empty_queries(name: str, engine_name: str, change: OfLabels) -> Metric:
    def conversion_for(rows: Rows) -> Conversion:
        assert rows.groups is not None
        sizes = rows.groups[rows.groups > 0]
        starts = np.cumsum(sizes) - sizes
        weights = np.ones(len(sizes))
        if rows.weights is not None:
            weights = np.add.reduceat(rows.weights, starts, dtype=np.float64) / sizes
        is_empty = np.maximum.reduceat(labels_of(rows).ravel(), starts) <= 0
        constant = float(change(weights[is_empty]).sum() / weights.sum())
        return lambda value: value + constant

    return Metric(name, (engine_name,), True, conversion_for)


def mean_of(*values: float) -> float:
    return math.fsum(values) / len(values)
