"""Columns for an estimator, whose categories need not become an object for each row."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hornbeam._inputs import _columns
from hornbeam._inputs._arrays import Array


class Coded(NamedTuple):
    codes: Array  # For each row, a place in `values`, or -1 for None.
    values: Sequence[Any]


class Frame(_columns.NamedSource):
    """It is read as a dict of arrays is, except by a model that another library trained."""

    def __init__(self, rows: int, columns: Mapping[str, Array | Coded]) -> None:
        self.rows, self.columns, self.names = rows, len(columns), list(columns)
        self._entries = list(columns.values())

    def reorder(self, order: list[int]) -> None:
        self._entries = [self._entries[position] for position in order]

    def column(self, position: int, categorical: bool, what: str) -> _columns.Column:
        entry = self._entries[position]
        if not isinstance(entry, Coded):
            return _columns.read_array(entry, categorical, what)
        codes, used = _columns.used_codes(entry.codes, len(entry.values))
        values = [*map(entry.values.__getitem__, used.tolist()), None]
        distinct = _columns.read_objects(values, categorical, what)
        if isinstance(distinct, _columns.Numbers):
            return distinct._replace(values=distinct.values.take(codes))
        return distinct._replace(codes=distinct.codes.take(codes))
