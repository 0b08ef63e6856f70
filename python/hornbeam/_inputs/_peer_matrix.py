"""Features as the peers see them: numbers and category codes, by position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays, _sparse
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._peer_frames import codes_among, open_frame, read_frame


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Any  # A 2d array, or a tidy CSC array. NaN is missing.
    absent_is_missing: bool = False  # Otherwise the entries that a sparse matrix lacks are zero.
    # Only data frames have the rest.
    names: list[str] | None = None
    kinds: list[str] | None = None  # "bool", "int", "float", "category" or "ordered".
    # By column. Its values are positions in the list.
    categories: Mapping[int, list[Any]] = field(default_factory=dict)

    @classmethod
    def read(
        cls, X: Any, what: str, *, as_float32: bool, absent_is_missing: bool, copy: bool
    ) -> Self:
        """Without `copy`, the result may share the memory of X."""
        kind: type = type(X)
        if hasattr(kind, "columns"):
            source = open_frame(X, what)
            values, kinds, categories = read_frame(X, source, what, as_float32)
            return cls(values, absent_is_missing, source.names, kinds, categories)
        if hasattr(kind, "nnz"):
            values = _sparse.as_tidy_csc(X, what)
        else:
            values = _arrays.as_array(X)
            if values.ndim != 2:
                _arrays.refuse_shape(what, values.shape, kind)
            _core.check_table_size(what, *values.shape)
            if not _arrays.is_readable(values):
                values = _arrays.as_column(values.reshape(-1), what).reshape(values.shape)
        if as_float32 and values.dtype != np.float32:
            with np.errstate(over="ignore"):
                return cls(values.astype(np.float32, copy=True), absent_is_missing)
        return cls(values.astype(values.dtype, copy=copy), absent_is_missing)

    @property
    def rows(self) -> int:
        return int(self.values.shape[0])

    @property
    def columns(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def table(self) -> _core.Table:
        if not self.is_sparse:
            return _core.Table(self.rows, [self.values])
        stored = _sparse.stored_columns(self.values)
        return _core.Table(self.rows, [(*stored, self.absent_is_missing)])

    def take(self, rows: Array) -> Self:
        if not self.is_sparse:
            return replace(self, values=self.values[rows])
        values = self.values[rows]
        values.sort_indices()
        return replace(self, values=values)

    def with_columns(self, columns: int) -> Self:
        """Cut to that width, or padded with zeros or absent entries. It has no names."""
        if self.is_sparse:
            values = self.values.copy()
            values.resize(self.rows, columns)
        else:
            values = np.pad(self.values[:, :columns], [(0, 0), (0, max(columns - self.columns, 0))])
        return type(self)(values, self.absent_is_missing)

    def with_missing(self, marker: float, tolerance: float = 0) -> Self:
        """The same, where values within the tolerance of the marker are missing too."""
        if np.isnan(marker):
            return self
        values = self.values.astype(_arrays.float_type(self.values.dtype))
        cells = values.data if self.is_sparse else values
        own = cells.dtype.type(marker)
        cells[np.abs(cells - own) <= tolerance if tolerance else cells == own] = np.nan
        return replace(self, values=values, absent_is_missing=self.absent_is_missing or marker == 0)

    def in_order_of(self, names: Sequence[str]) -> Self:
        """A frame's columns in another order of the same names."""
        assert self.names is not None
        assert self.kinds is not None
        if self.names == names:
            return self
        position = {name: column for column, name in enumerate(self.names)}
        order = [position[name] for name in names]
        return replace(
            self,
            values=self.values[:, order],
            names=list(names),
            kinds=[self.kinds[column] for column in order],
            categories={
                new: self.categories[old] for new, old in enumerate(order) if old in self.categories
            },
        )

    def recoded(self, known: Mapping[int, list[Any]]) -> tuple[Self, dict[int, Any]]:
        """A frame's categories as positions in these lists, or missing if they are not there.

        Also returns, by column, one such category that some row has.
        """
        changed = [
            column for column, own in self.categories.items() if known.get(column, own) != own
        ]
        if not changed:
            return self, {}
        values, unseen = self.values.copy(order="K"), {}
        for column in changed:
            own = self.categories[column]
            codes = np.nan_to_num(values[:, column], nan=len(own)).astype(np.intp)
            values[:, column] = codes_among(known[column], own)[codes]
            if len(lost := codes[np.isnan(values[:, column]) & (codes < len(own))]):
                unseen[column] = own[lost[0]]
        categories = {**self.categories, **{column: known[column] for column in changed}}
        return replace(self, values=values, categories=categories), unseen
