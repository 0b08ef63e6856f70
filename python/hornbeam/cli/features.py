"""Columns as the estimators take them."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam._data_files.frame import Coded, Frame
from hornbeam._data_files.table import Column, NDArray, Table
from hornbeam.cli.memo import Memo

_MICROSECONDS = {"datetime": "M8[us]", "time": "M8[us]", "duration": "m8[us]"}


def as_input(features: Any, by_name: bool = True) -> Any:
    """A table becomes a dict of arrays or a matrix. A matrix stays as it is."""
    if not isinstance(features, Table):
        return features
    arrays = list(map(as_array, features.columns))
    if by_name:
        return dict(zip(features.names, arrays, strict=True))
    if any(array.dtype.kind != "f" for array in arrays):
        arrays = [array.astype(object) for array in arrays]
    return _stacked(arrays).T


def as_whole_input(features: Any, memo: Memo) -> Any:
    """The same, where no rows will be taken from it. A peer's model has no memo."""
    if not isinstance(features, Table) or memo.file_format != "table":
        return as_input(features)
    columns = {
        c.name: Coded(_codes(c), c.categories) if c.kind == "category" else as_array(c)
        for c in features.columns
    }
    return Frame(features.shape[0], columns)


def _codes(column: Column) -> NDArray[np.intp]:
    """A missing value has -1."""
    return np.asarray(np.fmax(column.values, -1), np.intp)


def _stacked(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """Without a copy if they are the first rows of one matrix, as the reader often leaves them."""
    whole = arrays[0].base
    if isinstance(whole, np.ndarray) and whole.shape[1:] == arrays[0].shape:
        rows = whole[: len(arrays)]
        # The reader's columns are whole rows of it, so one that touches a row is that row.
        if len(rows) == len(arrays) and all(map(np.may_share_memory, arrays, rows)):
            return rows
    return np.array(arrays)


def as_array(column: Column) -> NDArray[Any]:
    if column.kind == "category":
        return _look_up(column.categories, _codes(column))
    if column.kind not in _MICROSECONDS:
        return column.values
    moments: NDArray[Any] = (column.values * 1e6).round().astype(_MICROSECONDS[column.kind])
    if column.kind != "time":
        return moments
    distinct, codes = np.unique(moments, return_inverse=True)
    times = [moment and datetime.datetime.time(moment) for moment in distinct.tolist()]
    return _look_up(times, codes)


def take_rows(X: Any, rows: Any) -> Any:
    return {name: values[rows] for name, values in X.items()} if isinstance(X, dict) else X[rows]


def join_rows(first: Any, second: Any) -> Any:
    if isinstance(first, dict):
        return {name: np.concatenate([first[name], second[name]]) for name in first}
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second])
    from scipy import sparse  # type: ignore[import-untyped]

    return sparse.vstack([first, second], format="csr")


def _look_up(values: Sequence[Any], codes: NDArray[np.intp]) -> NDArray[np.object_]:
    """The code -1 gives None."""
    return np.asarray(np.array([*values, None], dtype=object)[codes])
