"""A data frame as one array, with each categorical column's codes in its declared order."""

import functools
import itertools
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from hornbeam._inputs import _frames
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Categories, NamedSource
from hornbeam._inputs._kinds import NUMBER
from hornbeam._inputs._vocabulary import MISSING, Vocabulary

if TYPE_CHECKING:
    from hornbeam._inputs._pandas_frames import Frame as PandasFrame

_KIND_OF_DTYPE = {"b": "bool", "i": "int", "u": "int", "f": "float"}


def open_frame(frame: Any, what: str) -> NamedSource:
    container: type = type(frame)
    return _frames.match_names(_frames.reader_of(container, what)(frame), what, None)


def codes_among(categories: list[Any], levels: list[Any]) -> Array:
    """Each level's position as a float, or NaN if it has none. A last NaN is for MISSING."""
    return _as_floats(Vocabulary(tuple(categories)).number(levels))


def read_frame(
    frame: Any, source: NamedSource, what: str, as_float32: bool, categorical: Collection[int] = ()
) -> tuple[Array, list[str], dict[int, list[Any]]]:
    """The values, each column's kind, and the categories by column.

    The columns in `categorical` may hold plain strings.
    """
    container: type = type(frame)
    libraries = _frames.libraries_of(container)
    if "pandas" in libraries:
        kinds = list(map(_pandas_kind, cast("PandasFrame", source).dtypes()))
    elif "polars" in libraries:
        kinds = list(map(_polars_kind, map(type, frame.dtypes)))
    else:
        import pyarrow as pa  # type: ignore[import-untyped]

        kinds = list(map(_arrow_kind, pa.table(frame).schema.types))

    pieces: list[tuple[slice, Array]] = []
    categories = {}
    for first, end in itertools.pairwise(sorted({0, source.columns, *source.edges()})):
        if isinstance(block := source.block(first, end), np.ndarray):
            pieces.append((slice(first, end), block))
            continue
        for position in range(first, end):
            label = f"column {source.names[position]!r} of {what}"
            is_declared = kinds[position] in ("category", "ordered")
            if not is_declared and position in categorical:
                is_declared = isinstance(source.column(position, False, label), Categories)
            if not is_declared:
                values = _numbers(source, position, label)
            elif declared := source.declared_categories(position):
                values, categories[position] = _as_floats(declared[0]), declared[1]
            else:
                values, categories[position] = _sorted_categories(source, position, label)
            pieces.append((slice(position, position + 1), values[:, np.newaxis]))

    is_narrow = as_float32 or all(np.can_cast(piece.dtype, np.float32) for _, piece in pieces)
    joined = np.empty((source.rows, source.columns), np.float32 if is_narrow else np.float64, "F")
    with np.errstate(over="ignore"):
        for place, piece in pieces:
            joined[:, place] = piece
    return joined, kinds, categories


def _pandas_kind(dtype: Any) -> str:
    if not isinstance(dtype, np.dtype):
        if hasattr(dtype, "categories"):
            return "ordered" if dtype.ordered else "category"
        if hasattr(dtype, "pyarrow_dtype"):
            return _arrow_kind(dtype.pyarrow_dtype)
    return _KIND_OF_DTYPE.get(dtype.kind, "float")


@functools.cache
def _polars_kind(dtype_class: Any) -> str:
    named = {"Boolean": "bool", "Categorical": "category", "Enum": "category"}
    return named.get(dtype_class.__name__, "int" if dtype_class.is_integer() else "float")


def _arrow_kind(dtype: Any) -> str:
    from pyarrow import types

    if types.is_dictionary(dtype):
        return "category"
    return "bool" if types.is_boolean(dtype) else "int" if types.is_integer(dtype) else "float"


def _numbers(source: NamedSource, position: int, label: str) -> Array:
    column = source.column(position, False, label)
    if isinstance(column, Categories) or column.kind != NUMBER:
        content = "strings" if isinstance(column, Categories) else "dates or times"
        raise ValueError(
            f"{label} holds {content}, but its dtype must be int, float, bool or category"
        )
    return column.values


def _sorted_categories(source: NamedSource, position: int, label: str) -> tuple[Array, list[Any]]:
    column = source.column(position, True, label) if source.rows else None
    if not isinstance(column, Categories):
        return np.empty(0, np.float32), []
    categories = sorted(set(column.levels) - {None})
    return codes_among(categories, column.levels)[column.codes], categories


def _as_floats(codes: Array) -> Array:
    return np.where(codes == MISSING, np.float32(np.nan), codes)
