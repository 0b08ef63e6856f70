"""Reads polars frames, without pyarrow."""

import functools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from hornbeam._inputs import _arrays, _columns
from hornbeam._inputs._columns import Categories, Column, NamedSource, Part
from hornbeam._inputs._kinds import NUMBER, TIME
from hornbeam._inputs._vocabulary import MISSING

_WITHOUT_NUMPY_TYPE = ("Decimal", "Int128", "UInt128")
# Up to here, hashing strings in Python is quicker than starting polars' queries.
_FEW_ROWS = 4096


class Frame(NamedSource):
    def __init__(self, frame: pl.DataFrame) -> None:
        self.rows, self.columns = frame.shape
        self.names = frame.columns
        self._frame = frame
        self._order: Sequence[int] = range(self.columns)

    def reorder(self, order: list[int]) -> None:
        self._order = order

    def block(self, first: int, end: int) -> Part | None:
        if not 0 < self.rows <= _FEW_ROWS:  # It copies, which pays only for short columns.
            return None
        columns = self._order[first:end]
        part = (
            self._frame
            if columns == range(self.columns)
            else pl.DataFrame([self._given[column] for column in columns])
        )
        types = set(map(type, part.dtypes))
        return part.to_numpy() if types <= {pl.Float64, pl.Int64} or types == {pl.Float32} else None

    def only_row(self, unneeded: Collection[int]) -> list[Any]:
        if not unneeded:
            row = self._frame.row(0)
            return list(row if type(self._order) is range else map(row.__getitem__, self._order))
        # Not every date can become a Python object.
        return [
            NotImplemented if position in unneeded else self._given[column][0]
            for position, column in enumerate(self._order)
        ]

    def objects(self, position: int) -> list[Any]:
        return self._given[self._order[position]].to_list()

    def column(self, position: int, categorical: bool, what: str) -> Column:
        return _read(self._series[self._order[position]], categorical, what)

    @functools.cached_property
    def _given(self) -> list[pl.Series]:
        return self._frame.get_columns()

    @functools.cached_property
    def _series(self) -> list[pl.Series]:
        frame = self._frame
        if self.rows <= _FEW_ROWS:  # Asking for an Enum's type copies all of its categories.
            frame = frame.with_columns(pl.selectors.enum().cast(pl.String))
        return frame.get_columns()


def _read(series: pl.Series, categorical: bool, what: str) -> Column:
    dtype = series.dtype
    if type(dtype).__name__ in _WITHOUT_NUMPY_TYPE:
        return _read_decimals(series, categorical, what)
    if dtype.is_numeric():
        return _read_numbers(series, categorical, what)
    if series.null_count() == len(series):
        return _columns.read_array(_columns.missing_column(len(series)).values, categorical, what)
    if isinstance(dtype, pl.String | pl.Categorical) and len(series) <= _FEW_ROWS:
        return _columns.read_objects(series.to_list(), categorical, what)
    if isinstance(dtype, pl.String):
        return _factorise(series)
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return _read_categories(series)
    if isinstance(dtype, pl.Boolean):
        return _read_numbers(series.cast(pl.UInt8), categorical, what)
    if isinstance(dtype, pl.Time):
        ticks = series.to_physical().cast(pl.Duration("ns"))
        return _columns.read_times(TIME, ticks.to_numpy(), categorical, what)
    if dtype.is_temporal():
        return _columns.read_array(series.to_numpy(), categorical, what)
    if dtype.is_nested():
        _arrays.refuse_nested(what)
    return _columns.read_objects(series.to_list(), categorical, what)


def _read_numbers(series: pl.Series, categorical: bool, what: str) -> Column:
    # On the way to NumPy, integers with nulls become floats, which would merge large categories.
    if categorical and series.null_count():
        values, missing = series.fill_null(0).to_numpy(), series.is_null().to_numpy()
        return _columns.read_masked(values, missing, categorical, what)
    return _columns.read_array(series.to_numpy(), categorical, what)


def _read_decimals(series: pl.Series, categorical: bool, what: str) -> Column:
    # Text is parsed to the nearest float. A direct cast can be off by a bit.
    text = series.cast(pl.String)
    if not categorical:
        return _read_numbers(text.cast(pl.Float64), categorical, what)
    return _columns.as_decimals(_factorise(text), what)


def _factorise(strings: pl.Series) -> Categories:
    levels = strings.unique().drop_nulls()
    return Categories(NUMBER, _codes(strings.cast(pl.Enum(levels))), levels.to_list())


def _read_categories(series: pl.Series) -> Categories:
    declared = _codes(series)
    codes, used = _columns.used_codes(declared, int(declared.max()) + 1)
    a_row_of = np.empty(len(used) + 1, np.intp)
    a_row_of[codes] = np.arange(len(codes))
    return Categories(NUMBER, codes, series.gather(a_row_of[:-1]).cast(pl.String).to_list())


def _codes(series: pl.Series) -> _arrays.Array:
    return series.to_physical().cast(pl.Int64).fill_null(MISSING).to_numpy()
