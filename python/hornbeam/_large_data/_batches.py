"""Reads a set of rows from batches into scratch files, seeing each batch once."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays, _sparse
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Source
from hornbeam._inputs._features import open_table
from hornbeam._inputs._schema import Schema
from hornbeam._inputs._sets import GivenSet, is_matrix, read_columns
from hornbeam._large_data._scratch import Scratch
from hornbeam._large_data._stored import (
    GrowingArray,
    GrowingCodes,
    GrowingColumn,
    GrowingSparse,
    StoredTable,
)

_FIELDS = ("X", "y", "sample_weight", "base_margin", "qid")
_FORMS = f"an (X, y) pair, or a dict with those keys and any of {', '.join(_FIELDS[2:])}"


class StoredSet:
    """A set's rows so far. `expected` is the number that will come, where that is known."""

    def __init__(self, scratch: Scratch, expected: int = 0) -> None:
        self._scratch, self._expected = scratch, expected
        self._rows = 0
        self._layout: Schema | None = None
        self._features: list[GrowingColumn] | GrowingSparse = []
        self._vectors: dict[str, GrowingArray | GrowingCodes] = {}

    def append(self, X: Any, **fields: Any) -> None:
        source = open_table(X, "X", self._layout)
        if not source.rows:
            return
        _core.check_table_size("X", self._rows + source.rows, source.columns)
        vectors = {name: _read_vector(name, data, source.rows) for name, data in fields.items()}
        if self._layout is None:
            self._begin(source, vectors)
        if vectors.keys() != self._vectors.keys():
            given, first = (", ".join(sorted(each)) for each in (vectors, self._vectors))
            raise ValueError(f"it has {given}, but the first batch had {first}")
        self._append_features(X, source)
        with self._scratch.storing():
            for name, values in vectors.items():
                _append_vector(self._vectors[name], values, name)
        self._rows += source.rows

    def finish(self, what: str) -> GivenSet:
        """Labels and ids that are objects stay coded. See with_objects."""
        if self._layout is None:
            raise ValueError(f"there are no rows in {what}")
        if isinstance(self._features, GrowingSparse):
            with self._scratch.storing():
                X = self._features.matrix(self._layout.columns)
        else:
            X = StoredTable(self._rows, [c.column() for c in self._features], self._layout.names)
        vectors: dict[str, Any] = {
            name: held.values() if isinstance(held, GrowingArray) else held
            for name, held in self._vectors.items()
        }
        return GivenSet(X, **{"y": None} | vectors)

    def _begin(self, source: Source, vectors: dict[str, Array]) -> None:
        self._layout = Schema(source.columns, source.names)
        if isinstance(source, _sparse.SparseMatrix):
            self._features = GrowingSparse()
        else:
            self._features = [GrowingColumn(self._expected) for _ in range(source.columns)]
        for name, values in vectors.items():
            kind = GrowingCodes if values.dtype == object else GrowingArray
            self._vectors[name] = kind(self._expected)

    def _append_features(self, X: Any, source: Source) -> None:
        assert self._layout is not None
        if isinstance(self._features, GrowingSparse) != isinstance(source, _sparse.SparseMatrix):
            raise ValueError("X must be sparse in every batch or in none")
        if isinstance(self._features, GrowingSparse):
            matrix = _sparse.as_tidy_csc(X, "X").tocsr()
            with self._scratch.storing():
                self._features.append(matrix)
            return
        labels = [f"{self._layout.label(position)} of X" for position in range(source.columns)]
        columns = [source.column(position, False, label) for position, label in enumerate(labels)]
        with self._scratch.storing():
            for held, column, label in zip(self._features, columns, labels, strict=True):
                held.append(column, label)


def store_batches(batches: Iterable[Any], what: str, scratch: Scratch) -> GivenSet:
    if not isinstance(batches, Iterable) or isinstance(batches, str | Mapping):
        raise TypeError(f"{what} must be an iterable, each of whose items is {_FORMS}")
    stored = StoredSet(scratch)
    for index, batch in enumerate(batches):
        with naming(f"{what}[{index}]"):
            stored.append(**_fields_of(batch))
    return stored.finish(what)


def with_objects(given: GivenSet) -> GivenSet:
    """As fit takes it. Only pointers to a few objects are made for each row."""
    coded = {name: held for name, held in given._asdict().items() if type(held) is GrowingCodes}
    objects: dict[str, Any] = {name: held.objects() for name, held in coded.items()}
    return given._replace(**objects)


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Puts the batch or the file at the start of any complaint about it."""
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"{place}: {error}") from error


def _fields_of(batch: Any) -> dict[str, Any]:
    if isinstance(batch, tuple | list) and len(batch) == 2:
        batch = dict(zip(_FIELDS, batch, strict=False))
    if not isinstance(batch, Mapping):
        raise TypeError(f"a batch must be {_FORMS}; got a {type(batch).__name__}")
    fields = {name: data for name, data in batch.items() if data is not None}
    if not {"X", "y"} <= fields.keys() <= set(_FIELDS):
        raise ValueError(f"a batch must be {_FORMS}; got the keys {list(fields)[:10]}")
    return fields


def _read_vector(name: str, data: Any, rows: int) -> Array:
    if name in ("sample_weight", "base_margin") or (name == "y" and is_matrix(data)):
        columns = read_columns(data, name)
        values = columns[0] if len(columns) == 1 else columns.T
    else:
        values = _read_labels(data, name)
    if len(values) != rows:
        raise ValueError(f"X has {rows} rows, but {name} has {len(values)}")
    if (missing := values != values).any():
        raise ValueError(f"{name} is missing in row {np.argwhere(missing)[0, 0]}")
    return values


def _read_labels(data: Any, name: str) -> Array:
    """Numbers in their own type, and all else as objects."""
    if isinstance(data, list | tuple):  # NumPy would round long integers, and unpack tuples.
        data = np.fromiter(data, object, len(data))
    values = _arrays.as_vector(data, name)
    if _arrays.is_masked(values):
        raise ValueError(f"{name} is missing in row {np.ma.getmaskarray(values).argmax()}")
    if values.dtype.kind not in "OSTU":
        return values
    values = values.astype(object, copy=False)
    distinct = set(values)
    if any(map(_arrays.is_missing, distinct)):
        row = next(row for row, value in enumerate(values) if _arrays.is_missing(value))
        raise ValueError(f"{name} is missing in row {row}")
    if all(isinstance(value, int | float | np.number | np.bool) for value in distinct):
        plain = np.array(values.tolist())
        return plain if set(plain.tolist()) == distinct else values
    return values


def _append_vector(held: GrowingArray | GrowingCodes, values: Array, name: str) -> None:
    if isinstance(held, GrowingCodes) != (values.dtype == object):
        raise ValueError(f"{name} must hold numbers in every batch or in none")
    if isinstance(held, GrowingCodes):
        held.append_objects(values.tolist())
        return
    if held.rows and held.values().shape[1:] != values.shape[1:]:
        raise ValueError(f"{name} has another number of columns than in the first batch")
    held.append(values)
