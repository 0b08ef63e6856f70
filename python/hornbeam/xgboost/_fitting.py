"""Turns what an estimator's fit is given into the arguments of `train`."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hornbeam._inputs._arrays import Array
from hornbeam.xgboost._booster import Function
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost.objective import Objective

# By DMatrix's name for it, fit's name for a list with an item for each evaluation set.
_EVAL_LISTS = {
    "weight": "sample_weight_eval_set",
    "base_margin": "base_margin_eval_set",
    "group": "eval_group",
    "qid": "eval_qid",
}


def matrices(
    given: Mapping[str, Any], make: Callable[..., DMatrix]
) -> tuple[DMatrix, list[tuple[DMatrix, str]]]:
    """`given` holds fit's arguments. A set of the training set's own objects shares its copy."""
    own = {"data": given["X"], "label": given["y"], "weight": given["sample_weight"]}
    own |= {name: given.get(name) for name in ("base_margin", "group", "qid")}
    pairs = list(given["eval_set"] or ())
    lists = {}
    for field, name in _EVAL_LISTS.items():
        lists[field] = [None] * len(pairs) if given.get(name) is None else given[name]
        if len(lists[field]) != len(pairs):
            raise ValueError(
                f"`{name}` has {len(lists[field])} items for the {len(pairs)} sets of `eval_set`"
            )
    training, evals = make(**own), []
    for index, (X, y) in enumerate(pairs):
        other = {"data": X, "label": y} | {field: items[index] for field, items in lists.items()}
        is_same = all(other[field] is value for field, value in own.items())
        evals.append((training if is_same else make(**other), f"validation_{index}"))
    return training, evals


def objective_of(function: Function) -> Function:
    """From `function(y_true, margins)`."""
    if isinstance(function, Objective):
        return function
    takes_weights = "sample_weight" in inspect.signature(function).parameters

    def objective(margins: Array, data: DMatrix) -> Any:
        if (weights := _weights(data)) and not takes_weights:
            raise ValueError(
                "the rows have weights, so the custom objective must take `sample_weight`"
            )
        return function(data.get_label(), margins, **weights)

    return objective


def split_metrics(given: Any, by_query: bool) -> tuple[list[str], Function | None]:
    """The built-in metrics' names, and one custom metric that reports all of the functions."""
    items = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if others := [
        each for each in items if not isinstance(each, str | None) and not callable(each)
    ]:
        raise TypeError(
            f"`eval_metric` must hold names or functions; got {type(others[0]).__name__}"
        )
    functions = list(filter(callable, items))

    def metric(predictions: Array, data: DMatrix) -> list[tuple[str, float]]:
        measure = _mean_of_queries if by_query else _of_all_rows
        return [(_name(each), measure(each, predictions, data)) for each in functions]

    return [each for each in items if isinstance(each, str)], metric if functions else None


def _name(function: Function) -> str:
    named = function.func if isinstance(function, functools.partial) else function
    return str(getattr(function, "__name__", getattr(named, "__name__", type(named).__name__)))


def _weights(data: DMatrix) -> dict[str, Array]:
    return {} if data._rows.weights is None else {"sample_weight": data.get_weight()}


def _of_all_rows(function: Function, predictions: Array, data: DMatrix) -> Any:
    return function(data.get_label(), predictions, **_weights(data))


def _mean_of_queries(function: Function, predictions: Array, data: DMatrix) -> Any:
    """Each counts by its size, and one with a single row scores 1."""
    starts = data.get_uint_info("group_ptr")[1:-1]
    queries = zip(np.split(data.get_label(), starts), np.split(predictions, starts), strict=True)
    scores = [function(labels, own) if len(labels) > 1 else 1.0 for labels, own in queries]
    return np.average(scores, weights=data.get_group())
