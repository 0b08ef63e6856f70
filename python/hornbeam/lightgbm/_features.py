"""Containers of features as a Matrix, with the columns and category codes that a model knows."""

import abc
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.lightgbm._names import is_reordering, spelled

Categories = list[list[Any]]  # For each column of categories, in their order.

_NEAR_ZERO = 1e-35


class Sequence(abc.ABC):
    """Rows that a Dataset reads `batch_size` at a time."""

    batch_size = 4096

    @abc.abstractmethod
    def __getitem__(self, idx: int | slice | list[int]) -> Array:
        """One row for an integer, and otherwise a 2d array."""

    @abc.abstractmethod
    def __len__(self) -> int:
        """The number of rows."""


@dataclass(frozen=True)
class Layout:
    """How a booster in training reads every set."""

    names: list[str]
    categories: Categories | None
    categorical: tuple[int, ...]
    zero_as_missing: bool

    def arrange(self, matrix: Matrix) -> Matrix:
        matrix = with_whole_codes(aligned(matrix, self.names, self.categories), self.categorical)
        return zeros_as_missing(matrix, self.categorical) if self.zero_as_missing else matrix


def read_matrix(data: Any, copy: bool) -> Matrix:
    if isinstance(data, Sequence) or (isinstance(data, list) and data and _is_block(data[0])):
        data, copy = joined_rows(data), False
    data = parsed(data, np.float32)
    # LightGBM reads NumPy's integers through float32, and its thresholds rely on that.
    narrows = isinstance(data, np.ndarray) and data.dtype.kind in "iu" and data.itemsize > 2
    return Matrix.read(data, "data", as_float32=narrows, absent_is_missing=False, copy=copy)


def parsed(data: Any, dtype: type) -> Any:
    """LightGBM casts an array of text, such as the labels of many OpenML sets."""
    if isinstance(data, np.ndarray) and data.dtype.kind in "OSU":
        if data.ndim == 2:
            _core.check_table_size("data", *data.shape)
        with contextlib.suppress(TypeError, ValueError):  # The caller's refusal says more.
            return data.astype(dtype)
    return data


def joined_rows(data: Sequence | list[Any]) -> Array:
    blocks = []
    for part in data if isinstance(data, list) else [data]:
        step = getattr(part, "batch_size", None) or Sequence.batch_size
        rows = len(part)
        # Copies, because a Sequence may fill one buffer again and again.
        read: Any = np.array if isinstance(part, Sequence) else np.asarray
        blocks += [read(part[first : min(first + step, rows)]) for first in range(0, rows, step)]
    if len(shapes := {block.shape[1:] for block in blocks}) > 1:
        raise ValueError(
            f"the parts of the data differ in width: their rows have shapes {sorted(shapes)}"
        )
    return np.concatenate(blocks)


def _is_block(item: Any) -> bool:
    return isinstance(item, Sequence) or (isinstance(item, np.ndarray) and item.ndim == 2)


def aligned(matrix: Matrix, names: list[str], categories: Categories | None) -> Matrix:
    """A frame of the model's columns takes their order, and any other is read by position."""
    if matrix.names is None:
        return matrix
    if matrix.names != names and is_reordering(names, matrix.names):
        matrix = replace(matrix, names=spelled(matrix.names)).in_order_of(names)
    if categories is None:
        return matrix
    if len(categories) != len(matrix.categories):
        raise ValueError(
            f"the data has {len(matrix.categories)} columns of categories, but the training data "
            f"had {len(categories)}"
        )
    return matrix.recoded(dict(zip(matrix.categories, categories, strict=True)))[0]


def column_cells(values: Any, column: int) -> Array:
    """A view of those that are stored."""
    cells: Array
    if isinstance(values, np.ndarray):
        cells = values[:, column]
    else:
        cells = values.data[values.indptr[column] : values.indptr[column + 1]]
    return cells


def with_whole_codes(matrix: Matrix, categorical: Iterable[int]) -> Matrix:
    """LightGBM drops the fraction of a category's code."""
    values, columns = matrix.values, [own for own in categorical if own not in matrix.categories]
    if not columns or values.dtype.kind != "f":
        return matrix
    cells = values[:, columns].data if matrix.is_sparse else values[:, columns]
    if not (np.abs(np.modf(cells)[0]) > 0).any():
        return matrix
    values = values.copy()
    for column in columns:
        np.trunc(own := column_cells(values, column), out=own)
    return replace(matrix, values=values)


def zeros_as_missing(matrix: Matrix, categorical: Iterable[int]) -> Matrix:
    """Zero stays a category. Only a dense matrix can say so of one column."""
    if not categorical:
        return matrix.with_missing(0, _NEAR_ZERO)
    dense = replace(matrix, values=matrix.values.toarray()) if matrix.is_sparse else matrix
    marked = dense.with_missing(0, _NEAR_ZERO)
    marked.values[:, categorical] = dense.values[:, categorical]
    return marked


def side_by_side(left: Any, right: Any) -> Any:
    """Two arrays or sparse matrices, in the form of the first."""
    if hasattr(left, "nnz"):
        from scipy import sparse  # type: ignore[import-untyped]

        return sparse.hstack([left, type(left)(right)], format=left.format)
    return np.hstack([left, right.toarray() if hasattr(right, "nnz") else right])
