"""A fit's sets, read into the engine's form."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._features import read_features, read_training_features
from hornbeam._inputs._queries import Queries, number_queries
from hornbeam._inputs._schema import Schema
from hornbeam._inputs._sets import GivenSet, read_columns, read_weights
from hornbeam._model._fitted import FittedModel

if TYPE_CHECKING:
    from hornbeam._estimators._estimator import Estimator


class ReadSets(NamedTuple):
    data: _core.TrainingData
    schema: Schema
    classes: Array | None


def read_sets(
    estimator: "Estimator", given: list[GivenSet], start: FittedModel | None, is_reused: bool
) -> ReadSets:
    """Without a `start`, the result depends on no more of the estimator than reading_key."""
    task, read_targets = estimator._task, estimator._read_targets
    features = read_training_features(
        given[0].X, estimator.categorical_features, start.schema if start else None
    )
    targets, classes = read_targets(given[0].y, "y", start.classes if start else None)
    class_count = count_classes(classes, len(targets))
    sets = [_examples(task, given[0], features.table, targets)]
    for each in given[1:]:
        table = read_features(each.X, each.name_of("X"), features.schema).table
        targets, _ = read_targets(each.y, each.name_of("y"), classes)
        sets.append(_examples(task, each, table, targets))
    data = _core.TrainingData(task, class_count, sets, is_reused)
    return ReadSets(data, features.schema, classes)


def reading_key(estimator: "Estimator") -> tuple[Any, ...]:
    marked = estimator.categorical_features
    # A long array's own repr leaves entries out.
    entries = list(marked) if isinstance(marked, Collection) and np.iterable(marked) else marked
    reader = type(estimator)._read_targets
    return estimator._task, reader, estimator._takes_shares(), type(marked), repr(entries)


def count_classes(classes: Array | None, target_columns: int) -> int:
    if classes is None:
        return 0
    # Each of several labels has the classes 0 and 1.
    return 2 if target_columns > 1 else len(classes)


def read_weights_and_margins(given: GivenSet) -> tuple[Floats | None, Floats | None]:
    weights = read_weights(given.sample_weight, given.name_of("sample_weight"))
    if given.base_margin is None:
        return weights, None
    return weights, read_columns(given.base_margin, given.name_of("base_margin"))


def read_queries(task: _core.Task, given: GivenSet) -> Queries | None:
    """For a whole set."""
    what = given.name_of("qid")
    if task is _core.Task.RANKING:
        queries = number_queries(given.qid, what)
        require_shared_queries(len(queries), int(queries.max(initial=0)) + 1, what)
        return queries
    if given.qid is not None:
        raise TypeError(f"{what} is only for a Ranker")
    return None


def require_shared_queries(rows: int, queries: int, what: str) -> None:
    if 1 < rows == queries:
        raise ValueError(f"{what} gives every row a query of its own")


def _examples(
    task: _core.Task, given: GivenSet, table: _core.Table, targets: Floats
) -> _core.Examples:
    weights, margins = read_weights_and_margins(given)
    return _core.Examples(table, targets, weights, margins, read_queries(task, given))
