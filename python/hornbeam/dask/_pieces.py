"""A worker's partitions, read and joined into the engine's sets."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._fitting._parts import Agreement, ReadPart, read_part
from hornbeam._fitting._reading import ReadSets, count_classes
from hornbeam._inputs import _arrays, _labels, _sparse
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Part
from hornbeam._inputs._queries import number_queries
from hornbeam._inputs._sets import GivenSet
from hornbeam._model._fitted import FittedModel

if TYPE_CHECKING:
    from hornbeam._estimators._estimator import Estimator

FIELDS = ("X", "y", "sample_weight", "base_margin", "qid")
Cut = tuple[Any, int, int]  # A partition, and the first and the end of some of its rows.


class Piece(NamedTuple):
    """Rows of one partition of X, with their labels."""

    given: GivenSet
    numbers: range | Array  # In the whole set.
    # If only some of them are wanted: which of the partition's queries, in the order of their ids.
    queries: Array | None = None

    def narrowed(self) -> "Piece":
        if self.queries is None:
            return self
        rows = np.flatnonzero(self.queries[number_queries(self.given.qid, "qid")])
        # Sorted queries leave one stretch, which needs no copy.
        index = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        taken = {field: _take(getattr(self.given, field), index) for field in FIELDS}
        return Piece(self.given._replace(**taken), rows + self.numbers[0])


def _take(data: Any, rows: slice | Array) -> Any:
    if data is None:
        return None
    return data.tocsr()[rows] if hasattr(data, "tocsr") else getattr(data, "iloc", data)[rows]


def join_cuts(cuts: list[Cut]) -> Array:
    return join_values([_take(data, slice(first, end)) for data, first, end in cuts])


def join_values(parts: list[Any]) -> Array:
    """Labels, weights, margins or ids, end to end."""
    arrays = list(map(_arrays.as_array, parts))
    if any(map(_arrays.is_masked, arrays)):
        # Only later versions of NumPy give it a type.
        return np.ma.concatenate(arrays)  # type: ignore[no-untyped-call, no-any-return, unused-ignore]
    return arrays[0] if len(arrays) == 1 else _labels.joined(arrays)


class OwnRows(NamedTuple):
    """What one worker trains on."""

    agreement: Agreement
    target_columns: int
    pieces: list[list[Piece]]  # By set, in the order of their rows.

    def _read(self, estimator: "Estimator", start: FittedModel | None) -> ReadSets:
        sets = [
            self._examples(estimator, [piece.narrowed() for piece in pieces])
            for pieces in self.pieces
        ]
        schema, classes, _ = self.agreement
        class_count = count_classes(classes, self.target_columns)
        data = _core.TrainingData(estimator._task, class_count, sets, False)
        return ReadSets(data, schema, classes)

    def _examples(self, estimator: "Estimator", pieces: list[Piece]) -> _core.Examples:
        if not pieces:
            table = _core.Table(0, [np.empty((0, self.agreement.schema.columns))])
            targets = np.empty((self.target_columns, 0))
            return _core.Examples(table, targets, None, None, None, np.empty(0, np.uint32))
        parts = [read_part(estimator, self.agreement, piece.given) for piece in pieces]
        table = _core.Table(sum(part.rows for part in parts), _join_columns(parts))
        targets, weights, margins = (
            _join_rows([getattr(part, field) for part in parts])
            for field in ("targets", "weights", "margins")
        )
        queries = None
        if estimator._task is _core.Task.RANKING:
            queries = number_queries(join_values([piece.given.qid for piece in pieces]), "qid")
        numbers = _join_rows([_as_numbers(piece.numbers) for piece in pieces])
        return _core.Examples(table, targets, weights, margins, queries, numbers)


def _as_numbers(numbers: range | Array) -> Array:
    if isinstance(numbers, range):
        return np.arange(numbers.start, numbers.stop, dtype=np.uint32)
    return numbers.astype(np.uint32)


def _join_rows(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 or arrays[0] is None else np.concatenate(arrays, axis=-1)


def _join_columns(parts: list[ReadPart]) -> list[Part]:
    """The only copy of X that a fit makes, and only where a worker has several partitions."""
    if len(parts) == 1:
        return parts[0].columns
    tables = [[_as_block(columns, part.rows) for columns in part.columns] for part in parts]
    edges = {edge for table in tables for edge in itertools.accumulate(b.shape[1] for b in table)}
    cut = (_cut_at(table, np.array(sorted(edges))) for table in tables)
    return [_stack(blocks) for blocks in zip(*cut, strict=True)]


def _as_block(columns: Part, rows: int) -> Any:
    if not isinstance(columns, tuple):
        return columns if columns.ndim == 2 else columns[:, np.newaxis]
    from scipy import sparse  # type: ignore[import-untyped]

    return sparse.csc_array(columns[:3], shape=(rows, len(columns[2]) - 1))


def _cut_at(blocks: list[Any], edges: Array) -> Iterator[Any]:
    """Frames of equal columns may group them into different blocks."""
    first = 0
    for block in blocks:
        end = first + block.shape[1]
        inner = edges[edges.searchsorted(first, "right") : edges.searchsorted(end)] - first
        for low, high in itertools.pairwise([0, *inner, end - first]):
            yield block[:, low:high] if len(inner) else block
        first = end


def _stack(blocks: tuple[Any, ...]) -> Part:
    if any(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate([b if isinstance(b, np.ndarray) else b.toarray() for b in blocks])
    from scipy import sparse

    return _sparse.stored_columns(sparse.vstack(blocks, format="csc"))
