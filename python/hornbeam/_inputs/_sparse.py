"""Reads SciPy's sparse matrices as tidy CSC columns, leaving the caller's as it is."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays, _columns
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Categories, Column, Part, Source


class SparseMatrix(Source):
    def __init__(self, X: Any, what: str, absent_is_missing: bool) -> None:
        self._absent_is_missing = absent_is_missing
        matrix = as_tidy_csc(X, what)
        self.rows, self.columns = map(int, matrix.shape)
        self._values, self._rows, self._starts = stored_columns(matrix)

    def block(self, first: int, end: int) -> Part:
        return (*self._stored(first, end), self._absent_is_missing)

    def _stored(self, first: int, end: int) -> tuple[Array, Array, Array]:
        starts = self._starts[first : end + 1]
        stored = slice(starts[0], starts[-1])
        return self._values[stored], self._rows[stored], starts - starts[0]

    def column(self, position: int, categorical: bool, what: str) -> Column:
        values, rows, _ = self._stored(position, position + 1)
        if not categorical:
            filled = np.zeros(self.rows, values.dtype)
            filled[rows] = values
            values = filled
        column = _columns.read_array(values, categorical, what)
        if isinstance(column, Categories) and len(rows) < self.rows:
            return column._replace(levels=[*column.levels, 0], rows=rows)
        return column


def stored_columns(matrix: Any) -> tuple[Array, Array, Array]:
    """A tidy CSC matrix's arrays, in the types that the engine takes."""
    return (
        np.require(matrix.data, requirements=["C", "A"]),
        np.require(matrix.indices, np.int32, ["C", "A"]),
        matrix.indptr.astype(np.int64, copy=False),
    )


def row_cutter(X: Any, what: str) -> Callable[[int, int], Any] | None:
    """For a CSR matrix, a function from (first, end) to those rows. Others cannot be cut."""
    from scipy import sparse  # type: ignore[import-untyped]

    if not (sparse.issparse(X) and X.format == "csr"):
        return None
    values, indices, starts = _checked_compressed(X, np.asarray(X.data), what)

    def cut(first: int, end: int) -> Any:
        rows = sparse.csr_array((end - first, X.shape[1]))
        # The constructor would copy these, and refuse some types that reading converts.
        stored = slice(starts[first], starts[end])
        rows.data, rows.indices = values[stored], indices[stored]
        rows.indptr = starts[first : end + 1] - starts[first]
        return rows

    return cut


def as_tidy_csc(X: Any, what: str) -> Any:
    from scipy import sparse

    if not sparse.issparse(X):
        raise TypeError(f"{what} is a sparse {type(X).__name__}; convert it to one of SciPy's")
    if X.ndim != 2:
        _arrays.refuse_shape(what, X.shape, type(X))
    _core.check_table_size(what, *X.shape)
    if X.format == "lil":
        _check_lists(X, what)
        X = X.tocsr()
    elif X.format == "dok":
        X = X.tocoo()
    # SciPy's conversions trust the index arrays and its cached flags, so X is checked and rebuilt.
    values = np.asarray(X.data)
    if values.dtype == np.float16:  # SciPy has no routines for it.
        values = values.astype(np.float32)
    values = _arrays.as_column(values.reshape(-1), what).reshape(values.shape)
    structure: tuple[Any, ...]
    if X.format == "dia":
        structure = (values, X.offsets)
    elif X.format == "coo":
        for indices, limit in zip(X.coords, X.shape, strict=True):
            _check_indices(indices, values, limit, what)
        structure = (values, X.coords)
    else:
        structure = _checked_compressed(X, values, what)
    try:
        matrix = getattr(sparse, f"{X.format}_array")(structure, shape=X.shape).tocsc()
    except ValueError as error:
        _refuse(what, str(error))
    if not matrix.has_canonical_format:
        matrix = matrix.copy() if X.format == "csc" else matrix
        matrix.sum_duplicates()
    return matrix


def _refuse(what: str, problem: str) -> NoReturn:
    raise ValueError(f"{what} is a malformed sparse matrix: {problem}")


def _check_lists(X: Any, what: str) -> None:
    if len(X.rows) != X.shape[0] or list(map(len, X.rows)) != list(map(len, X.data)):
        _refuse(what, "its lists of indices and of values differ in length")


def _check_indices(indices: Array, values: Array, limit: int, what: str) -> None:
    if indices.dtype.kind not in "iu" or indices.shape != values.shape[:1]:
        _refuse(what, "it does not have one integer index for each value")
    if len(indices) and (indices.min() < 0 or indices.max() >= limit):
        _refuse(what, f"an index is outside 0 to {limit - 1}")


def _checked_compressed(X: Any, values: Array, what: str) -> tuple[Array, ...]:
    major, minor = X.shape[::-1] if X.format == "csc" else X.shape
    if X.format == "bsr":
        if values.ndim != 3 or 0 in values.shape[1:] or np.mod(X.shape, values.shape[1:]).any():
            _refuse(what, "its blocks do not tile its shape")
        major, minor = major // values.shape[1], minor // values.shape[2]
    starts = np.asarray(X.indptr)
    if starts.dtype.kind not in "iu" or starts.shape != (major + 1,):
        _refuse(what, f"indptr is not {major + 1} integers")
    stored = starts[-1]
    if starts[0] != 0 or (starts[1:] < starts[:-1]).any() or stored > len(values):
        _refuse(what, "indptr does not rise from zero to at most the number of values")
    values, indices = values[:stored], np.asarray(X.indices)[:stored]
    _check_indices(indices, values, minor, what)
    return values, indices, starts
