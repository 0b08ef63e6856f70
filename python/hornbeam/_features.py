"""Turns a user's X into a table that the engine reads in place."""

from typing import Any, NamedTuple

from hornbeam import _arrays, _core


class Features(NamedTuple):
    table: _core.Table
    rows: int
    names: list[str] | None  # Only data frames have them.


def read_features(X: Any, what: str, names: list[str] | None = None) -> Features:
    """Where `names` are given, a data frame must have just those columns, in any order."""
    if hasattr(type(X), "columns"):
        from hornbeam import _frames

        rows, columns = _frames.read_columns(X, what, names)
        return Features(_core.Table(rows, list(columns.values())), rows, list(columns))

    matrix = _as_matrix(X, what)
    if _arrays.is_readable(matrix):
        parts = [matrix]
    else:
        parts = [
            _arrays.as_column(column, f"column {index} of {what}")
            for index, column in enumerate(matrix.T)
        ]
    return Features(_core.Table(len(matrix), parts), len(matrix), None)


def _as_matrix(X: Any, what: str) -> _arrays.Array:
    if hasattr(type(X), "nnz"):
        raise TypeError(f"{what} is sparse, which is not supported; pass {what}.toarray()")
    matrix = _arrays.as_array(X)
    if matrix.ndim == 2:
        return matrix
    got = f"shape {matrix.shape}" if matrix.ndim else type(X).__name__
    message = f"{what} must be a 2d array or a data frame; got {got}"
    if matrix.ndim == 1:
        message += (
            ". Reshape your data with reshape(-1, 1) if it is one feature, "
            "or reshape(1, -1) if it is one row"
        )
    raise ValueError(message)
