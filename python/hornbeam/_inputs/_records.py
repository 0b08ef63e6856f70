"""Reads plain Python data by column name: a dict for one row, a list of them, or one of columns."""

import enum
from collections.abc import Collection, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from hornbeam._inputs import _columns
from hornbeam._inputs._columns import Column, NamedSource

_SCALARS = frozenset({bool, float, int, str, type(None)})


def are_records(X: Any) -> bool:
    return isinstance(X[0] if isinstance(X, list | tuple) and X else X, Mapping)


def open_records(X: Any, what: str) -> NamedSource:
    if not isinstance(X, Mapping):
        return _Row(X[0]) if len(X) == 1 else _Columns(_by_column(X, what), what)
    if _SCALARS.issuperset(map(type, X.values())) or not any(map(_is_column, X.values())):
        return _Row(X)
    return _Columns(X, what)


def _is_column(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes | enum.Enum)


def require_same_keys(rows: Any, what: str) -> None:
    keys = rows[0].keys()
    for index, row in enumerate(rows):
        if not isinstance(row, Mapping) or row.keys() != keys:
            raise ValueError(f"row {index} of {what} is not a dict with the keys of row 0")


def _by_column(rows: Sequence[Any], what: str) -> dict[Any, list[Any]]:
    require_same_keys(rows, what)
    return {key: [row[key] for row in rows] for key in rows[0]}


class _Named(NamedSource):
    def __init__(self, entries: Mapping[Any, Any]) -> None:
        self.names = list(map(str, entries))
        self.columns = len(self.names)
        self._entries = list(entries.values())

    def reorder(self, order: list[int]) -> None:
        self._entries = [self._entries[position] for position in order]


class _Row(_Named):
    rows = 1

    def only_row(self, unneeded: Collection[int]) -> list[Any]:
        return self._entries

    def column(self, position: int, categorical: bool, what: str) -> Column:
        return _columns.read_objects([self._entries[position]], categorical, what)


class _Columns(_Named):
    def __init__(self, columns: Mapping[Any, Any], what: str) -> None:
        super().__init__(columns)
        for name, values in columns.items():
            is_vector = isinstance(values, np.ndarray) and values.ndim == 1
            if not (is_vector or isinstance(values, list | tuple)):
                raise TypeError(
                    f"{what} must be a dict of single values, or of lists and 1d NumPy arrays; "
                    f"column {name!r} is a {type(values).__name__}"
                )
        lengths = sorted(set(map(len, self._entries)))
        if len(lengths) > 1:
            raise ValueError(f"{what} has columns of {lengths[0]} and of {lengths[-1]} rows")
        self.rows = max(lengths, default=0)

    def objects(self, position: int) -> list[Any] | None:
        values = self._entries[position]
        return None if isinstance(values, np.ndarray) else list(values)

    def column(self, position: int, categorical: bool, what: str) -> Column:
        values = self._entries[position]
        if isinstance(values, np.ndarray):
            return _columns.read_array(values, categorical, what)
        return _columns.read_objects(list(values), categorical, what)
