"""Columns that grow a batch at a time, in a form that any estimator can read later."""

from typing import Any, Self

import numpy as np

from hornbeam._inputs import _columns
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Categories, Column, NamedSource, Numbers
from hornbeam._inputs._features import contents_of_column
from hornbeam._inputs._kinds import NUMBER, described, kind_of_levels, mixes_times
from hornbeam._inputs._vocabulary import MISSING

_LARGEST_EXACT_INTEGER = 2**53


class GrowingArray:
    """Rows joined as np.concatenate would. It is never moved if it gets `expected` of one type."""

    def __init__(self, expected: int = 0) -> None:
        self._expected = expected
        self._array: Array | None = None
        self.rows = 0

    def append(self, values: Array) -> None:
        held, end = self._array, self.rows + len(values)
        dtype = values.dtype if held is None else np.promote_types(held.dtype, values.dtype)
        if held is None or end > len(held) or dtype != held.dtype:
            room = self._expected if end <= self._expected else 2 * end
            held = np.empty((room, *values.shape[1:]), dtype)
            if self.rows:
                held[: self.rows] = self.values()
        held[self.rows : end] = values
        self._array, self.rows = held, end

    def values(self) -> Array:
        assert self._array is not None
        return self._array[: self.rows]


class GrowingCodes:
    """Values that repeat, each as its place in the order in which they were first seen."""

    def __init__(self, expected: int = 0) -> None:
        self.places: dict[Any, int] = {}
        self.codes = GrowingArray(expected)

    def append(self, codes: Array, levels: list[Any]) -> None:
        """`codes` are positions in `levels`, or MISSING."""
        places = self.places
        found = [
            MISSING if each is None else places.setdefault(each, len(places)) for each in levels
        ]
        self.codes.append(np.array([*found, MISSING], np.min_scalar_type(-len(places) - 1))[codes])

    def append_objects(self, values: list[Any]) -> None:
        self.append(*_columns.number_objects(values))

    def objects(self) -> Array:
        levels = np.fromiter([*self.places, None], object, len(self.places) + 1)
        return np.asarray(levels[self.codes.values()])


class GrowingColumn:
    """It is categorical if it is so in any batch. A batch with no values has no say."""

    def __init__(self, expected: int) -> None:
        self._expected = expected
        self._held: GrowingArray | GrowingCodes = GrowingArray(expected)
        self._contents: set[str] = set()

    def append(self, column: Column, what: str) -> None:
        contents = contents_of_column(column)
        self._add_contents(contents, what)
        if isinstance(column, Categories) and not contents:
            column = _columns.missing_column(len(column.codes))
        if isinstance(self._held, GrowingArray):
            if isinstance(column, Numbers):
                self._held.append(column.values)
                return
            earlier, self._held = self._held, GrowingCodes(self._expected)
            if earlier.rows:
                self._held.append(*_as_categories(Numbers(NUMBER, earlier.values()), what)[1:3])
        self._held.append(*_as_categories(column, what)[1:3])
        _columns.check_categories(self._held.places, what)

    def column(self) -> Column:
        kind = kind_of_levels(self._contents)
        if isinstance(self._held, GrowingArray):
            return Numbers(kind, self._held.values())
        return Categories(kind, self._held.codes.values(), list(self._held.places))

    def _add_contents(self, contents: set[str], what: str) -> None:
        """7 in one batch and "7" in another would pass for two categories."""
        earlier, together = self._contents, self._contents | contents
        if contents and earlier and (mixes_times(together) or earlier.isdisjoint(contents)):
            raise ValueError(
                f"{what} holds {described(contents)}, but earlier it held {described(earlier)}"
            )
        self._contents = together


class StoredTable(NamedSource):
    def __init__(self, rows: int, columns: list[Column], names: list[str] | None) -> None:
        self.rows, self.columns, self._columns = rows, len(columns), columns
        self.names = names  # type: ignore[assignment]

    @classmethod
    def side_by_side(cls, tables: list[Self]) -> Self:
        columns = [column for table in tables for column in table._columns]
        return cls(tables[0].rows, columns, [name for table in tables for name in table.names])

    def reorder(self, order: list[int]) -> None:
        self._columns = [self._columns[position] for position in order]

    def column(self, position: int, categorical: bool, what: str) -> Column:
        column = self._columns[position]
        return _as_categories(column, what) if categorical else column


def _as_categories(column: Column, what: str) -> Categories:
    if isinstance(column, Categories):
        return column
    found = _columns.read_array(column.values, True, what)
    assert isinstance(found, Categories)
    if any(
        type(each) is float and _LARGEST_EXACT_INTEGER <= abs(each) <= 2**64
        for each in found.levels
    ):
        raise ValueError(
            f"{what} has missing values or fractions beside numbers of 2^53 or more, so its "
            "categories would be rounded: give it as strings or in a categorical type"
        )
    return found._replace(kind=column.kind)


class GrowingSparse:
    def __init__(self) -> None:
        self._values, self._columns, self._starts = GrowingArray(), GrowingArray(), GrowingArray()
        self._starts.append(np.zeros(1, np.int64))

    def append(self, matrix: Any) -> None:
        """A tidy CSR matrix."""
        self._starts.append(matrix.indptr[1:] + np.int64(self._values.rows))
        self._values.append(matrix.data)
        self._columns.append(matrix.indices)

    def matrix(self, columns: int) -> Any:
        from scipy import sparse  # type: ignore[import-untyped]

        matrix = sparse.csr_array((self._starts.rows - 1, columns))
        # The constructor would copy these.
        matrix.data, matrix.indices = self._values.values(), self._columns.values()
        fits = self._values.rows <= np.iinfo(matrix.indices.dtype).max
        matrix.indptr = self._starts.values().astype(matrix.indices.dtype if fits else np.int64)
        return matrix
