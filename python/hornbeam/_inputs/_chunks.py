"""Cuts a long X into runs of rows, so that the copies made in reading it stay small."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from hornbeam._inputs import _frames, _records, _sparse

Cutter = Callable[[int, int], Any]

# Long enough that a chunk's fixed costs, such as matching its categories, do not show.
_MOST_ROWS = 1 << 17
_MOST_CELLS = 1 << 23
FEWEST_ROWS = 1 << 12
_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow", "scipy")


class Chunks(NamedTuple):
    rows: int  # Of all of X.
    step: int
    cut: Cutter  # From (first, end) to those rows of X.

    def each(self) -> Iterator[tuple[slice, Any]]:
        """A chunk's place among the rows, and the chunk in X's own container."""
        for first in range(0, self.rows, self.step):
            end = min(first + self.step, self.rows)
            yield slice(first, end), self.cut(first, end)


def long_rows(X: Any, columns: int, outputs: int) -> Chunks | None:
    """None if X is short, or cannot be cut without reading all of it.

    `outputs` counts the values that are held for each row of a chunk, beside its columns.
    """
    rows = count_rows(X)
    if rows <= FEWEST_ROWS:
        return None
    width = outputs if hasattr(type(X), "nnz") else outputs + columns
    step = min(max(_MOST_CELLS // width, FEWEST_ROWS), _MOST_ROWS)
    cutter = _cutter(X) if rows > step else None
    return None if cutter is None else Chunks(rows, step, cutter)


def count_rows(X: Any) -> int:
    """Zero for anything that is not a table of a kind that might be cut."""
    kind: type = type(X)
    if isinstance(X, Mapping):
        values = next(iter(X.values()), None)
        is_column = isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1
        return len(values) if is_column else 0  # type: ignore[arg-type]
    if isinstance(X, list | tuple):
        return len(X) if X and (np.iterable(X[0]) and not isinstance(X[0], str)) else 0
    if _frames.libraries_of(kind).isdisjoint(_LIBRARIES):  # Others may run a query for a shape.
        return 0
    shape: Any = getattr(X, "shape", ())
    return shape[0] if len(shape) == 2 else 0


def _cutter(X: Any) -> Cutter | None:
    if isinstance(X, np.ndarray | list | tuple):
        if _records.are_records(X):
            _records.require_same_keys(X, "X")
        return lambda first, end: X[first:end]
    if isinstance(X, Mapping):
        _records.open_records(X, "X")  # Columns of unequal lengths are refused before any is cut.
        return lambda first, end: {name: values[first:end] for name, values in X.items()}
    if hasattr(type(X), "nnz"):
        return _sparse.row_cutter(X, "X")
    if _frames.is_pandas(X):
        return lambda first, end: X.iloc[first:end]
    if hasattr(type(X), "columns"):
        return lambda first, end: X.slice(first, end - first)
    return None
