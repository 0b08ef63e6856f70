"""Rows to be explained, and their values as the engine reads them and as a user knows them."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._features import read_features
from hornbeam._inputs._kinds import CATEGORY, DATETIME, NUMBER, TEMPORAL, TIME
from hornbeam._inputs._schema import Schema
from hornbeam._model._fitted import FittedModel
from hornbeam._predicting._answers import Answers
from hornbeam._predicting._prediction import read_in_chunks


class Subjects(NamedTuple):
    """As they were given."""

    fitted: FittedModel
    params: _core.Params
    X: Any
    base_margin: Any

    def answers(self, held: int = 0) -> Answers:
        """`held` is as for read_in_chunks."""
        rows, tables = read_in_chunks(self.fitted, self.X, held)
        return Answers(self.fitted.ensemble, self.params, rows, tables, self.base_margin)


class WholeTable:
    """All of the subjects at once, for work that needs whole columns."""

    def __init__(self, subjects: Subjects) -> None:
        self.schema = subjects.fitted.schema
        self.table, self.rows, _ = read_features(subjects.X, "X", self.schema)

    def column(self, position: int) -> Floats:
        """Categories are their numbers, and NaN if missing or unseen. Times are seconds."""
        values = np.empty(self.rows)
        _core.read_column(self.table, position, values)
        if self.schema.special.get(position) == CATEGORY:
            listed = self.schema.listed_categories(position)
            np.trunc(values, out=values, where=values >= 0)  # As the peers read an array's codes.
            values[(values < 0) | (values >= (len(listed.values) if listed else np.inf))] = np.nan
        return values


def as_known(values: Floats, schema: Schema, position: int) -> Array:
    """Turn a column's numbers back into categories, with None for missing, or into times."""
    vocabulary = schema.listed_categories(position)
    if vocabulary is None:
        return _as_kind(values, schema.special.get(position, NUMBER))
    numbers, rows = np.unique(values, return_inverse=True)
    levels: Array = np.full(len(numbers), None)
    for index, number in enumerate(numbers[~np.isnan(numbers)]):
        level = vocabulary.values[int(number)]
        is_time = vocabulary.kind in TEMPORAL and not isinstance(level, str)
        levels[index] = _as_kind(np.array([level]), vocabulary.kind)[0] if is_time else level
    return levels.take(rows)


def _as_kind(values: Floats, kind: str) -> Array:
    if kind not in TEMPORAL:
        return values
    ticks = np.round(values * 1e6)
    if kind == TIME:
        return np.array([None if np.isnan(tick) else _time_of_day(tick) for tick in ticks])
    return ticks.astype("M8[us]" if kind == DATETIME else "m8[us]")


def _time_of_day(microseconds: float) -> datetime.time:
    # A time with a zone may lie in the day before or after.
    within_day = datetime.timedelta(microseconds=microseconds) % datetime.timedelta(days=1)
    return (datetime.datetime.min + within_day).time()
