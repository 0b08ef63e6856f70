"""Reads Arrow tables, and any frame that exports an Arrow stream."""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]

from hornbeam._inputs import _arrays, _columns, _few_rows
from hornbeam._inputs._columns import Categories, Column, NamedSource, Part
from hornbeam._inputs._kinds import NUMBER, TIME
from hornbeam._inputs._vocabulary import MISSING

_STRINGS = {pa.string().id, pa.large_string().id, pa.string_view().id}
_BYTES = {pa.binary().id, pa.large_binary().id, pa.binary_view().id, pa.binary(1).id}
_PLAIN = _STRINGS | {kind.id for kind in (pa.int32(), pa.int64(), pa.float32(), pa.float64())}
_DICTIONARY = pa.dictionary(pa.int8(), pa.string()).id
_SINGLE, _DOUBLE, _LONG = pa.float32().id, pa.float64().id, pa.int64().id
_FEW_ROWS = 4096


class Frame(NamedSource):
    def __init__(self, frame: Any) -> None:
        table = frame if isinstance(frame, pa.Table) else pa.table(frame)
        self.rows, self.columns = table.shape
        self.names = table.schema.names
        self._table, self._order = table, list(range(self.columns))

    def reorder(self, order: list[int]) -> None:
        self._order = order

    def block(self, first: int, end: int) -> Part | None:
        if not 0 < self.rows <= _FEW_ROWS:  # It copies, which pays only for short columns.
            return None
        columns = self._order[first:end]
        types = set(map(self._types.__getitem__, columns))
        return self._matrix(columns) if types <= {_DOUBLE, _LONG} or types == {_SINGLE} else None

    def only_row(self, unneeded: Collection[int]) -> list[Any]:
        types, column = self._types, self._table.column
        floats = [index for index in self._order if types[index] == _DOUBLE]
        at_once = iter(self._matrix(floats)[0].tolist() if floats else ())
        return [
            next(at_once)
            if types[index] == _DOUBLE
            else NotImplemented
            if types[index] is None
            else column(index)[0].as_py()
            for index in self._order
        ]

    def objects(self, position: int) -> list[Any] | None:
        index = self._order[position]
        if self._types[index] is None:
            return None
        array = self._table.column(index)
        if self._types[index] != _DICTIONARY:
            return list(array.to_pylist())
        # A dictionary's own to_pylist makes several objects for each value.
        values = []
        for chunk in array.chunks:
            if len(chunk.dictionary) > _few_rows.MOST_ROWS:
                return None
            levels = chunk.dictionary.to_pylist()
            values += [None if code is None else levels[code] for code in chunk.indices.to_pylist()]
        return values

    @functools.cached_property
    def _types(self) -> list[int | None]:
        """The id of each given column's type, or None if that is not plain."""
        types = self._table.schema.types
        return [dtype.id if _is_plain(dtype) else None for dtype in types]

    def _matrix(self, columns: list[int]) -> _arrays.Array:
        is_all = columns == list(range(self.columns))
        part = self._table if is_all else self._table.select(columns)
        (batch,) = filter(len, part.combine_chunks().to_batches())
        return np.asarray(batch.to_tensor(null_to_nan=True, row_major=False))

    def column(self, position: int, categorical: bool, what: str) -> Column:
        return read_column(self._table.column(self._order[position]), categorical, what)


def _is_plain(dtype: Any) -> bool:
    kind = dtype.id
    return kind in _PLAIN or (kind == _DICTIONARY and dtype.value_type.id in _PLAIN)


def read_column(array: Any, categorical: bool, what: str) -> Column:
    """From a ChunkedArray."""
    dtype = array.type
    if pa.types.is_integer(dtype) or pa.types.is_floating(dtype):
        return _read_numbers(array, categorical, what)
    if array.null_count == len(array):
        return _columns.read_array(_columns.missing_column(len(array)).values, categorical, what)
    if dtype.id in _STRINGS:
        return _factorise(array)
    if dtype.id in _BYTES:
        column = _factorise(array)
        return _columns.with_levels(column.codes, _columns.read_objects(column.levels, True, what))
    if pa.types.is_boolean(dtype):
        return _read_numbers(array.cast(pa.uint8()), categorical, what)
    if pa.types.is_dictionary(dtype):
        return _read_dictionary(array.chunks, what)
    if pa.types.is_decimal(dtype):
        return _read_decimals(array, categorical, what)
    if pa.types.is_time(dtype):
        ticks = array.cast(f"int{dtype.bit_width}").cast(pa.int64()).cast(pa.duration(dtype.unit))
        return _columns.read_times(TIME, ticks.to_numpy(), categorical, what)
    if pa.types.is_timestamp(dtype) or pa.types.is_date(dtype) or pa.types.is_duration(dtype):
        return _columns.read_array(array.to_numpy(), categorical, what)
    if pa.types.is_run_end_encoded(dtype):
        from pyarrow import compute

        return read_column(compute.run_end_decode(array), categorical, what)
    if pa.types.is_nested(dtype):
        _arrays.refuse_nested(what)
    if getattr(dtype, "extension_name", "").startswith("pandas."):  # Periods and intervals.
        return _columns.read_objects(array.to_pandas().tolist(), categorical, what)
    return _columns.read_objects(array.to_pylist(), categorical, what)


def _read_numbers(array: Any, categorical: bool, what: str) -> Column:
    # On the way to NumPy, integers with nulls become floats, which would merge large categories.
    if categorical and array.null_count and pa.types.is_integer(array.type):
        values, missing = array.fill_null(0).to_numpy(), array.is_null().to_numpy()
        return _columns.read_masked(values, missing, categorical, what)
    return _columns.read_array(array.to_numpy(), categorical, what)


def _read_decimals(array: Any, categorical: bool, what: str) -> Column:
    # Text is parsed to the nearest float. A direct cast can be off by a bit.
    text = array.cast(pa.large_string())
    if not categorical:
        return _read_numbers(text.cast(pa.float64()), categorical, what)
    return _columns.as_decimals(_factorise(text), what)


def _factorise(array: Any) -> Categories:
    # Nulls stay out of the dictionary, where Arrow would turn a string_view's into "".
    chunks = array.dictionary_encode().chunks  # They share one dictionary.
    codes = np.concatenate([_codes(chunk.indices) for chunk in chunks])
    return Categories(NUMBER, codes, chunks[-1].dictionary.to_pylist())


def _codes(indices: Any) -> _arrays.Array:
    if indices.null_count:
        indices = indices.cast(pa.int64()).fill_null(MISSING)
    return np.asarray(indices.to_numpy(), np.intp)


def _take(array: Any, positions: _arrays.Array) -> Any:
    if array.type in (pa.string_view(), pa.binary_view()):  # Arrow has no kernel for these.
        return pa.array([array[position].as_py() for position in positions.tolist()], array.type)
    return array.take(positions)


def _read_dictionary(chunks: list[Any], what: str) -> Categories:
    """Each chunk has its own dictionary, which may hold nulls, repeats and unused values."""
    all_codes, all_levels, count = [], [], 0
    for chunk in chunks:
        codes, used = _columns.used_codes(_codes(chunk.indices), len(chunk.dictionary))
        all_codes.append(np.where(codes == MISSING, MISSING, codes + count) if count else codes)
        all_levels.append(_take(chunk.dictionary, used))
        count += len(used)
    levels = read_column(pa.chunked_array(all_levels), True, what)
    assert isinstance(levels, Categories)
    return levels._replace(codes=np.append(levels.codes, MISSING).take(np.concatenate(all_codes)))
