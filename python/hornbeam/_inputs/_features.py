"""Turns a user's X into a table that the engine reads in place."""

import copy
import itertools
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays, _columns, _few_rows, _frames, _records, _sparse
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Categories, Column, NamedSource, Numbers, Part, Source
from hornbeam._inputs._kinds import BLANK, CATEGORY, NUMBER, described
from hornbeam._inputs._origin import XGBOOST
from hornbeam._inputs._schema import Schema
from hornbeam._inputs._vocabulary import Vocabulary, contents_of

# Few columns that have any value lack one in all of their first rows.
_ROWS_OF_A_GLANCE = 64


class Features(NamedTuple):
    table: _core.Table
    rows: int
    schema: Schema


def read_training_features(
    X: Any,
    categorical_features: Any,
    earlier: Schema | None = None,
    also: Collection[str | int] = (),
) -> Features:
    """Learn a schema from X. Continued training extends the `earlier` one.

    The columns in `also` are categorical too.
    """
    source = open_table(X, "X", earlier)
    known = earlier or Schema(source.columns, source.names)
    marked = _marked_columns(categorical_features, known) | _marked_columns(list(also), known)
    special, vocabularies = dict(known.special), dict(known.vocabularies)
    for position in marked:
        if earlier is None or special.get(position) == BLANK:
            special[position], vocabularies[position] = CATEGORY, Vocabulary()
        elif special.get(position) != CATEGORY:
            raise ValueError(
                f"categorical_features has {known.label(position)}, "
                "which is not categorical in the model that training continues"
            )

    parts, blank = [], []
    for position, what, piece in _pieces(source, "X", known, set(special), set(vocabularies)):
        if what is not None:
            is_new = special.get(position, NUMBER if earlier else BLANK) == BLANK
            if is_new and contents_of_column(piece):
                special.pop(position, None)
                if isinstance(piece, Categories):
                    special[position], vocabularies[position] = CATEGORY, Vocabulary()
                elif piece.kind != NUMBER:
                    special[position] = piece.kind
            if position in vocabularies:
                _require_contents(piece, vocabularies[position].contents, what)
                vocabularies[position] = vocabularies[position].extended(piece.levels, piece.kind)
                _columns.check_categories(vocabularies[position].values, what)
            piece = _as_part(piece, special.get(position), vocabularies.get(position), source, what)
        if earlier is None and source.names is not None:
            blank += [position + offset for offset in _blank_columns(piece)]
        parts.append(piece)
    schema = Schema(known.columns, known.names, dict.fromkeys(blank, BLANK) | special, vocabularies)
    return Features(_core.Table(source.rows, parts), source.rows, schema)


def read_features(X: Any, what: str, schema: Schema, only_predicts: bool = False) -> Features:
    """Read each column of X as the schema's kind.

    The trees take any number that is not a category's as missing, so they need less converted.
    """
    source = open_table(X, what, schema)
    special, vocabularies = schema.special, schema.vocabularies

    def read_column(position: int) -> Any:
        label = f"{schema.label(position)} of {what}"
        column = source.column(position, position in vocabularies, label)
        return _as_part(column, special.get(position), vocabularies.get(position), source, label)

    singly = schema.converted if only_predicts or schema.origin else special
    row = _few_rows.read_row(source, schema, singly, read_column) if source.rows == 1 else None
    if row is not None:
        return Features(_core.Table(1, [row]), 1, schema)
    return Features(
        _core.Table(source.rows, _parts(source, what, schema, singly)), source.rows, schema
    )


def read_engine_columns(X: Any, what: str, schema: Schema) -> tuple[int, list[Part]]:
    """The rows, and what read_features would make its table of."""
    source = open_table(X, what, schema)
    return source.rows, _parts(source, what, schema, schema.special)


def _parts(source: Source, what: str, schema: Schema, singly: Collection[int]) -> list[Part]:
    special, vocabularies = schema.special, schema.vocabularies
    pieces = _pieces(source, what, schema, singly, vocabularies, source.rows <= _few_rows.MOST_ROWS)
    return [
        piece
        if label is None
        else _as_part(piece, special.get(position), vocabularies.get(position), source, label)
        for position, label, piece in pieces
    ]


def is_plain_matrix(X: Any, schema: Schema) -> bool:
    """Whether the engine can predict from X itself."""
    return (
        type(X) is np.ndarray
        and not schema.converted
        and X.shape[1:] == (schema.columns,)
        and X.dtype in _arrays.READABLE_TYPES
    )


class _Matrix(Source):
    def __init__(self, X: Any, what: str) -> None:
        self._X = X
        self._matrix = _as_matrix(X, what)
        self.rows, self.columns = self._matrix.shape

    def block(self, first: int, end: int) -> Part | None:
        block = self._matrix[:, first:end]
        return block if _arrays.is_readable(block) else None

    def only_row(self, unneeded: Collection[int]) -> list[Any] | None:
        if not self._has_objects():
            return None
        return list(self._X[0] if self._is_rounded() else self._matrix[0].tolist())

    def objects(self, position: int) -> list[Any] | None:
        if not self._has_objects() or self._is_rounded():
            return None
        return list(self._matrix[:, position].tolist())

    def _has_objects(self) -> bool:
        return not _arrays.is_masked(self._matrix) and self._matrix.dtype.kind in "biufOU"

    def _is_rounded(self) -> bool:
        # NumPy makes floats of all the integers in a list that has one float.
        return isinstance(self._X, list | tuple) and self._matrix.dtype.kind == "f"

    def column(self, position: int, categorical: bool, what: str) -> Column:
        values = self._matrix[:, position]
        if categorical and self._is_rounded() and not _arrays.is_masked(values):
            return _columns.read_objects([row[position] for row in self._X], categorical, what)
        return _columns.read_array(values, categorical, what)


def _as_matrix(X: Any, what: str) -> Array:
    matrix = _arrays.as_array(X)
    if matrix.ndim != 2:
        _arrays.refuse_shape(what, matrix.shape, type(X))
    if matrix.dtype.kind in "Mm" and isinstance(X, list | tuple):
        # NumPy would make durations of the integers beside one.
        return np.array([list(row) for row in X], dtype=object)
    return matrix


def open_table(X: Any, what: str, schema: Schema | None) -> Source:
    source: Source
    kind: type = type(X)
    names = schema.names if schema else None
    origin = schema.origin if schema else None
    if isinstance(X, NamedSource):
        source = _frames.match_names(copy.copy(X), what, names) if X.names else X
    elif hasattr(kind, "columns") and origin and (origin.levels or origin.in_frame_order):
        source = _Matrix(origin.frame_as_codes(X, what, names), what)
    elif hasattr(kind, "columns"):
        frame = _frames.reader_of(kind, what)(X)
        source = _frames.match_names(origin.named(frame) if origin else frame, what, names)
    elif hasattr(kind, "nnz"):
        source = _sparse.SparseMatrix(X, what, origin is not None and origin.library == XGBOOST)
    elif _records.are_records(X):
        if schema and names is None:
            raise ValueError(f"{what} gives columns by name, but those of training had no names")
        records = _records.open_records(X, what)
        source = _frames.match_names(origin.named(records) if origin else records, what, names)
        if origin and origin.categories:
            source = _Matrix(origin.records_as_codes(source, what), what)
    else:
        source = _Matrix(X, what)
    _core.check_table_size(what, source.rows, source.columns)
    if schema and source.columns != schema.columns:
        raise ValueError(
            f"{what} has {source.columns} features, "
            f"but hornbeam is expecting {schema.columns} features as input"
        )
    return source


def _marked_columns(categorical_features: Any, schema: Schema) -> set[int]:
    if categorical_features is None:
        return set()
    if isinstance(categorical_features, str | bytes) or not np.iterable(categorical_features):
        categorical_features = [categorical_features]
    if isinstance(categorical_features, dict):
        raise ValueError("categorical_features must be a list of columns or a mask; got a dict")
    entries = list(categorical_features)
    if not entries or not all(isinstance(entry, bool | np.bool) for entry in entries):
        return {schema.position(entry, "categorical_features") for entry in entries}
    if len(entries) != schema.columns:
        raise ValueError(
            f"categorical_features is a mask of {len(entries)} entries, "
            f"but X has {schema.columns} columns"
        )
    return set(np.flatnonzero(entries).tolist())


def _pieces(
    source: Source,
    what: str,
    schema: Schema,
    singly: Collection[int],
    categorical: Collection[int],
    looks_up: bool = False,
) -> Iterator[tuple[int, str | None, Any]]:
    """In order: (position, None, Part) for blocks of numbers, else (position, label, Column).

    With `looks_up`, plain categories come as a Part too: their numbers in the schema.
    """
    edges = {0, source.columns, *source.edges(), *singly, *(position + 1 for position in singly)}
    for first, end in itertools.pairwise(sorted(edges)):
        if first not in singly and (block := source.block(first, end)) is not None:
            yield first, None, block
            continue
        for position in range(first, end):
            numbers = _few_rows.category_numbers(source, schema, position) if looks_up else None
            if numbers is not None:
                yield position, None, numbers
                continue
            label = f"{schema.label(position)} of {what}"
            yield position, label, source.column(position, position in categorical, label)


def contents_of_column(column: Column) -> set[str]:
    """The kinds of the values that are not missing."""
    if isinstance(column, Categories):
        return contents_of(column.levels, column.kind)
    has_values = len(column.values) and not _blank_columns(column.values)
    return {column.kind} if has_values else set()


def _blank_columns(part: Part) -> list[int]:
    if isinstance(part, tuple) or part.dtype.kind != "f" or not len(part):
        return []
    if part.ndim == 1:
        return [0] if part[0] != part[0] and np.isnan(part).all() else []
    candidates = np.flatnonzero(np.isnan(part[:_ROWS_OF_A_GLANCE]).all(axis=0))
    return [column for column in candidates.tolist() if np.isnan(part[:, column]).all()]


def _require_contents(column: Column, expected: set[str], what: str) -> None:
    if expected and (unexpected := contents_of_column(column) - expected):
        raise ValueError(
            f"{what} holds {described(unexpected)}, but it held {described(expected)} in training"
        )


def _as_part(
    column: Column, kind: str | None, vocabulary: Vocabulary | None, source: Source, what: str
) -> Part:
    if vocabulary is not None:
        assert isinstance(column, Categories)
        _require_contents(column, vocabulary.contents, what)
        return _category_numbers(column, vocabulary, source.rows)
    if kind == BLANK:
        return _columns.missing_column(source.rows).values
    expected = NUMBER if kind in (None, CATEGORY) else kind
    if isinstance(column, Numbers) and column.kind == expected:
        return column.values
    _require_contents(column, {expected}, what)
    return (column if isinstance(column, Numbers) else _columns.decoded(column, what)).values


def _category_numbers(column: Categories, vocabulary: Vocabulary, rows: int) -> Part:
    number_of_level = vocabulary.number(column.levels)
    numbers = number_of_level.take(column.codes)
    if column.rows is None:
        return numbers
    absent = number_of_level[len(column.levels) - 1]
    if absent == 0:
        return numbers, column.rows, np.array([0, len(numbers)], np.int64)
    filled = np.full(rows, absent)
    filled[column.rows] = numbers
    return filled
