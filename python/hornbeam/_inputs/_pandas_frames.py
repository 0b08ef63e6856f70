"""Reads pandas frames."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

from hornbeam._inputs import _arrays, _columns, _few_rows
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Column, NamedSource, Part
from hornbeam._inputs._vocabulary import MISSING

_NULLABLE = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


class Frame(NamedSource):
    def __init__(self, frame: Any) -> None:
        self.rows, self.columns = frame.shape
        self.names = list(map(str, frame.columns.tolist()))
        # The public ways to a frame's memory either copy it or build a Series for each column,
        # which for a wide frame takes as long as training.
        manager = frame._mgr
        self._blocks = manager.blocks
        self._block_of, self._place_of = manager.blknos, manager.blklocs

    def reorder(self, order: list[int]) -> None:
        self._block_of, self._place_of = self._block_of[order], self._place_of[order]

    def edges(self) -> list[int]:
        block_of, place_of = self._block_of, self._place_of
        breaks = (block_of[1:] != block_of[:-1]) | (place_of[1:] != place_of[:-1] + 1)
        return list((np.flatnonzero(breaks) + 1).tolist())

    def only_row(self, unneeded: Collection[int]) -> list[Any]:
        cells = [_only_cells(block.values) for block in self._blocks]
        places = zip(self._block_of.tolist(), self._place_of.tolist(), strict=True)
        return [cells[block][place] for block, place in places]

    def block(self, first: int, end: int) -> Part | None:
        values = self._blocks[self._block_of[first]].values
        if isinstance(values, np.ndarray) and _arrays.is_readable(values):
            place = self._place_of[first]
            return values[place : place + end - first].T
        if isinstance(values, pd.arrays.SparseArray):
            return _sparse_column(values)
        return None

    def objects(self, position: int) -> list[Any] | None:
        return _objects(self._array(position))

    def column(self, position: int, categorical: bool, what: str) -> Column:
        return _read(self._array(position), categorical, what)

    def dtypes(self) -> list[Any]:
        of_blocks = [block.dtype for block in self._blocks]
        return list(map(of_blocks.__getitem__, self._block_of.tolist()))

    def declared_categories(self, position: int) -> tuple[Array, list[Any]] | None:
        array = self._array(position)
        return (
            (array.codes, array.categories.tolist()) if isinstance(array, pd.Categorical) else None
        )

    def _array(self, position: int) -> Any:
        values = self._blocks[self._block_of[position]].values
        return values[self._place_of[position]] if values.ndim == 2 else values


def _objects(array: Any) -> list[Any] | None:
    if isinstance(array, pd.Categorical):
        declared = array.categories.values
        if len(declared) > _few_rows.MOST_ROWS:
            return None
        levels = _objects(declared)
        return (
            None if levels is None else list(map([*levels, None].__getitem__, array.codes.tolist()))
        )
    if isinstance(array, _NULLABLE) or isinstance(array.dtype, pd.StringDtype):
        array = array.to_numpy(object, na_value=None)
    is_plain = isinstance(array, np.ndarray) and array.dtype.kind in "biufO"
    return list(array.tolist()) if is_plain else None


def _only_cells(array: Any) -> list[Any]:
    """The value of each column in a block of one row."""
    if isinstance(array, np.ndarray):
        if array.dtype.kind in "biufO":
            return list(array.ravel().tolist())
    elif isinstance(array, pd.Categorical):
        code = array.codes.item()
        return [None if code == MISSING else array.categories[code]]
    elif isinstance(array, _NULLABLE) or isinstance(array.dtype, pd.StringDtype):
        value = array[0]
        return [None if value is array.dtype.na_value else value]
    return [NotImplemented] * len(array)


def _sparse_column(array: Any) -> Part | None:
    values, fill = array.sp_values, array.fill_value
    if not _arrays.is_readable(values) or _arrays.is_missing(fill) or fill != 0:
        return None
    rows = array.sp_index.to_int_index().indices
    return np.ascontiguousarray(values), rows, np.array([0, len(rows)], np.int64)


def _read(array: Any, categorical: bool, what: str) -> Column:
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        from hornbeam._inputs import _arrow_frames

        return _arrow_frames.read_column(array.__arrow_array__(), categorical, what)
    if isinstance(array, pd.Categorical):
        declared = array.categories.array
        codes, used = _columns.used_codes(array.codes, len(declared))
        levels = declared if len(used) == len(declared) else declared[used]
        return _columns.with_levels(codes, _read(levels, True, what))
    if isinstance(array, _NULLABLE):
        values = array.to_numpy(array.dtype.numpy_dtype, na_value=0)
        return _columns.read_masked(values, array.isna(), categorical, what)
    if isinstance(array, pd.arrays.PeriodArray):
        array = array.to_timestamp()
    if isinstance(array, pd.arrays.DatetimeArray):
        array = array.to_numpy(f"M8[{array.unit}]")  # In UTC.
    return _columns.read_array(np.asarray(array), categorical, what)
