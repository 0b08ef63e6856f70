"""The two forms to which every container's columns are reduced, and the reading of NumPy's."""

import abc
import datetime
import decimal
import enum
import itertools
import numbers
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays, _times
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._kinds import (
    DATETIME,
    DURATION,
    NUMBER,
    STRING,
    described,
    kind_of_levels,
    mixes_times,
)
from hornbeam._inputs._vocabulary import MISSING, Level

# What the engine's Table takes: a column, a matrix, or columns in CSC form.
Part = Array | tuple[Array, Array, Array, *tuple[bool, ...]]

# Classes that stand for their text. They go by name, because their modules may not be imported.
_TEXT_CLASSES = ("Interval", "UUID")
# Datetimes in the hour that a zone repeats are equal, and a timedelta64 equals an integer.
_FALSE_EQUALS = (datetime.datetime, np.timedelta64)
_FEW_TO_SORT = 500


class Numbers(NamedTuple):
    kind: str
    values: Array  # The engine can read them. NaN is missing.


class Categories(NamedTuple):
    kind: str  # Of the levels that are not strings.
    codes: Array  # For each row, a position in `levels`, or MISSING.
    levels: list[Any]  # Levels that some row has. They may repeat, and None is missing.
    # For a sparse column, the rows that the codes are for. The other rows have the last level.
    rows: Array | None = None


Column = Numbers | Categories


class Source(abc.ABC):
    """A table in one library's container."""

    rows: int
    columns: int
    names: list[str] | None = None

    def edges(self) -> Sequence[int]:
        """No block may reach across one of these positions."""
        return ()

    def only_row(self, unneeded: Collection[int]) -> list[Any] | None:
        """A table of one row as objects, if that is quicker than reading its columns.

        A plain number, string or None must mean what its column holds. Other values are unused.
        """
        return None

    def objects(self, position: int) -> list[Any] | None:
        """A short column as objects, if that is quick. They mean what those of only_row do."""
        return None

    def block(self, first: int, end: int) -> Part | None:
        """The columns at once, if they are numbers that the engine can read where they lie."""
        return None

    @abc.abstractmethod
    def column(self, position: int, categorical: bool, what: str) -> Column:
        """Gives Categories if `categorical`, and for strings and categorical types."""


class NamedSource(Source):
    names: list[str]

    def declared_categories(self, position: int) -> tuple[Array, list[Any]] | None:
        """A column's codes and all that they may stand for, if its type fixes their order."""
        return None

    @abc.abstractmethod
    def reorder(self, order: list[int]) -> None:
        """Column i becomes the one that was at order[i]."""


def missing_column(rows: int) -> Numbers:
    return Numbers(NUMBER, np.broadcast_to(np.float32(np.nan), rows))


def read_array(values: Array, categorical: bool, what: str) -> Column:
    if not categorical and _arrays.is_readable(values):
        return Numbers(NUMBER, values)
    kind = values.dtype.kind
    if _arrays.is_masked(values):
        return read_masked(np.asarray(values), np.ma.getmaskarray(values), categorical, what)
    if kind in "Mm":
        return read_times(DATETIME if kind == "M" else DURATION, values, categorical, what)
    if kind in "OSTU":
        return read_objects(values.tolist(), categorical, what)
    values = _arrays.as_column(values, what)
    return _factorise(NUMBER, values, what) if categorical else Numbers(NUMBER, values)


def read_times(kind: str, values: Array, categorical: bool, what: str) -> Column:
    seconds = _times.array_seconds(values, what)
    return _factorise(kind, seconds, what) if categorical else Numbers(kind, seconds)


def read_masked(values: Array, missing: Array, categorical: bool, what: str) -> Column:
    if not missing.any():
        return read_array(values, categorical, what)
    present = ~missing
    column = read_array(values[present], categorical, what)
    if isinstance(column, Categories):
        codes = np.full(len(values), MISSING)
        codes[present] = column.codes
        return column._replace(codes=codes)
    floats = np.full(len(values), np.nan, _arrays.float_type(column.values.dtype))
    floats[present] = column.values
    return Numbers(column.kind, floats)


def used_codes(codes: Array, count: int) -> tuple[Array, Array]:
    """Renumber codes below `count` to leave no gaps. Also return what each new code was."""
    if count > len(codes):  # A few rows must not pay for a long list of declared categories.
        used = np.unique(codes[codes != MISSING])
        return np.where(codes == MISSING, MISSING, used.searchsorted(codes)), used
    codes = codes.astype(np.intp, copy=False)
    is_used = np.zeros(count + 1, bool)
    is_used[codes] = True
    used = np.flatnonzero(is_used[:-1])
    if len(used) == count:
        return codes, used
    renumbered = np.full(count + 1, MISSING)
    renumbered[used] = np.arange(len(used))
    return renumbered.take(codes), used


def with_levels(codes: Array, levels: Column) -> Categories:
    """The column whose codes are positions in another, which was read as categorical."""
    assert isinstance(levels, Categories)
    values = np.array([*levels.levels, None], dtype=object)
    return Categories(levels.kind, codes, values[levels.codes].tolist())


def as_decimals(texts: Categories, what: str) -> Categories:
    """A column whose levels are the text of numbers."""
    levels = list(map(decimal.Decimal, texts.levels))
    return with_levels(texts.codes, read_objects(levels, True, what))


def check_categories(distinct: Sized, what: str) -> None:
    _core.check_limit(what, len(distinct), "categories", _core.MAX_CATEGORIES)


def _factorise_whole(kind: str, values: Array, what: str) -> Categories | None:
    """Floats that are all small whole numbers, or missing, need not be sorted."""
    values = np.ascontiguousarray(values)
    missing = np.isnan(values)
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32)
    if missing.all() or not (missing | (whole == values)).all():
        return None
    whole[missing] = whole[missing.argmin()]
    column = _factorise(kind, whole, what)
    column.codes[missing] = MISSING
    return column


def _factorise(kind: str, values: Array, what: str) -> Categories:
    is_long = values.dtype.kind == "f" and len(values) > _FEW_TO_SORT
    if is_long and (column := _factorise_whole(kind, values, what)):
        return column
    if values.dtype.kind in "iu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < len(values):  # Then counting is cheaper than sorting.
            offsets = np.subtract(values, low, dtype=f"{values.dtype.kind}8")
            codes, used = used_codes(offsets.view(np.int64), high - low + 1)
            check_categories(used, what)
            return Categories(kind, codes, [low + offset for offset in used.tolist()])
    ordered = np.unique(values)
    check_categories(ordered, what)
    levels = ordered.tolist()
    if levels and levels[-1] != levels[-1]:
        levels[-1] = None
    return Categories(kind, ordered.searchsorted(values), levels)


def number_objects(values: list[Any]) -> tuple[Array, list[Any]]:
    """Each value's position among the distinct ones, and those in the order of first sight."""
    numbering: dict[Any, int] = defaultdict(itertools.count().__next__)
    return np.fromiter(map(numbering.__getitem__, values), np.intp, len(values)), list(numbering)


def read_objects(values: list[Any], categorical: bool, what: str) -> Column:
    types = set(map(type, values))
    if not categorical and all(_kind_of(found) in (NUMBER, None) for found in types):
        return Numbers(NUMBER, _arrays.as_column(np.fromiter(values, object, len(values)), what))
    if all(issubclass(found, Hashable) and not issubclass(found, _FALSE_EQUALS) for found in types):
        codes, values = number_objects(values)
    else:
        codes = np.arange(len(values))
    if types <= {str, int, type(None)}:
        return Categories(NUMBER, codes, values)
    kinds, levels = _as_levels(values, what)
    if mixes_times(kinds):
        raise ValueError(f"{what} mixes {described(kinds)}")
    column = Categories(kind_of_levels(kinds), codes, levels)
    return column if categorical or STRING in kinds else decoded(column, what)


def decoded(column: Categories, what: str) -> Numbers:
    """The values of a dense column that has no strings."""
    levels = _arrays.as_column(np.array([*column.levels, None], dtype=object), what)
    return Numbers(column.kind, levels.take(column.codes))


def _kind_of(found: type) -> str | None:
    if issubclass(found, str | bytes | enum.Enum) or found.__name__ in _TEXT_CLASSES:
        return NUMBER if issubclass(found, int) else STRING
    if found.__name__ == "Period":
        return DATETIME
    if kind := _times.kind_of(found):
        return kind
    return NUMBER if issubclass(found, numbers.Real | decimal.Decimal | np.bool) else None


def _as_levels(values: list[Any], what: str) -> tuple[set[str], list[Level | None]]:
    kind_of = {found: _kind_of(found) for found in set(map(type, values))}
    kinds = set()
    levels: list[Level | None] = []
    for value in values:
        if _arrays.is_missing(value):
            levels.append(None)
            continue
        kind = kind_of[type(value)]
        if kind is None:
            raise TypeError(f"{what} holds a {type(value).__name__}, which cannot be a category")
        kinds.add(kind)
        levels.append(_as_level(value, kind, what))
    return kinds, levels


def _as_level(value: Any, kind: str, what: str) -> Level:
    if kind == NUMBER:
        is_whole = value not in (np.inf, -np.inf) and int(value) == value
        return int(value) if is_whole else float(value)
    if kind != STRING:
        return _times.object_seconds(getattr(value, "start_time", value), what)
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    # The text of a string's subclass, such as an enumeration, need not be the string itself.
    return str.__str__(value) if isinstance(value, str) else str(value)
