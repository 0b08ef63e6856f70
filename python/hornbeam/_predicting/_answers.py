"""What an ensemble says of rows that are in the engine's tables, for every API.

A result has a row for each row, and then an axis of outputs only if there are several.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array, Floats, NDArray
from hornbeam._inputs._sets import by_row, read_columns

Tables = Iterable[tuple[slice, _core.Table]]  # Each with its place among the rows.
# What stands in for a feature that is unknown: the splits' covers, or the rows of a background.
Basis = _core.Cover | _core.Table


def score_shape(rows: int, outputs: int) -> tuple[int, ...]:
    return (rows,) if outputs == 1 else (rows, outputs)


def read_margins(base_margin: Any, rows: int, outputs: int) -> Floats | None:
    if base_margin is None:
        return None
    margins = np.ascontiguousarray(by_row(read_columns(base_margin, "base_margin")))
    if margins.shape != (shape := score_shape(rows, outputs)):
        raise ValueError(f"base_margin has shape {margins.shape}, but the raw scores have {shape}")
    if not np.isfinite(margins).all():
        raise ValueError("base_margin must be finite")
    return margins


def table_scores(
    ensemble: _core.Ensemble,
    params: _core.Params,
    rows: int,
    table: _core.Table,
    base_margin: Any,
    scale: _core.Scale,
) -> Floats:
    outputs = ensemble.outputs
    scores = np.empty(score_shape(rows, outputs))
    ensemble.predict(table, scale, params, scores, read_margins(base_margin, rows, outputs))
    return scores


def one_table(rows: int, table: _core.Table) -> Tables:
    return [(slice(0, rows), table)]


def sparse_shap_columns(ensemble: _core.Ensemble) -> Array:
    """Those that can be other than zero: the columns that trees use, and the bias."""
    return np.concatenate([_core.used_features(ensemble), [ensemble.features]])


class Answers(NamedTuple):
    """Ask it once, as its tables may be made on demand."""

    ensemble: _core.Ensemble
    params: _core.Params
    rows: int
    tables: Tables
    base_margin: Any = None

    def leaves(self) -> NDArray[np.int32]:
        """By row and then by tree, the leaf's index among its tree's nodes."""
        leaves = np.empty((self.rows, self.ensemble.rounds * self.ensemble.outputs), np.int32)
        for place, table in self.tables:
            self.ensemble.find_leaves(table, self.params, leaves[place])
        return leaves

    def shap_values(self, basis: Basis) -> Floats:
        values = self._zeros(feature_axes=1)
        for place, table, margins in self._with_margins():
            self._add_shap_values(table, margins, basis, _core.ColumnChoice.ALL, values[place])
        return values

    def float32_shap_values(self, basis: Basis) -> Array:
        """Only the columns that trees use are ever float64, as fresh memory is most of the cost."""
        ensemble, columns = self.ensemble, sparse_shap_columns(self.ensemble)
        values = np.zeros((self.rows, ensemble.outputs, ensemble.features + 1), np.float32)
        for place, used in self._used_shap_values(basis, len(columns)):
            values[place][..., columns] = used
        return values if ensemble.outputs > 1 else values[:, 0]

    def sparse_shap_values(self, basis: Basis) -> list[Any]:
        """A CSR array for each output. Only one table's sparse_shap_columns are ever dense."""
        from scipy import sparse  # type: ignore[import-untyped]

        columns = sparse_shap_columns(self.ensemble)
        outputs = [
            (np.empty(0), np.empty(0, np.int64), np.zeros(self.rows + 1, np.int64))
            for _ in range(self.ensemble.outputs)
        ]
        for place, values in self._used_shap_values(basis, len(columns)):
            for (data, indices, starts), used in zip(outputs, values.swapaxes(0, 1), strict=True):
                narrow = sparse.csr_array(used)
                starts[1:][place] = narrow.indptr[1:].astype(np.int64) + len(data)
                _extend(data, narrow.data)
                _extend(indices, columns[narrow.indices])
        shape = (self.rows, self.ensemble.features + 1)
        return [sparse.csr_array(parts, shape=shape) for parts in outputs]

    def interaction_values(self, cover: _core.Cover) -> Floats:
        ensemble, values = self.ensemble, self._zeros(feature_axes=2)
        for place, table, margins in self._with_margins():
            _core.interaction_values(ensemble, table, margins, cover, self.params, values[place])
        return values

    def _used_shap_values(self, basis: Basis, columns: int) -> Iterator[tuple[slice, Floats]]:
        for place, table, margins in self._with_margins():
            values = np.zeros((place.stop - place.start, self.ensemble.outputs, columns))
            self._add_shap_values(table, margins, basis, _core.ColumnChoice.USED, values)
            yield place, values

    def _zeros(self, feature_axes: int) -> Floats:
        each = (self.ensemble.features + 1,) * feature_axes
        return np.zeros(score_shape(self.rows, self.ensemble.outputs) + each)

    def _with_margins(self) -> Iterator[tuple[slice, _core.Table, Floats | None]]:
        margins = read_margins(self.base_margin, self.rows, self.ensemble.outputs)
        for place, table in self.tables:
            yield place, table, None if margins is None else margins[place]

    def _add_shap_values(
        self,
        table: _core.Table,
        margins: Floats | None,
        basis: Basis,
        columns: _core.ColumnChoice,
        out: Floats,
    ) -> None:
        ensemble, params = self.ensemble, self.params
        if isinstance(basis, _core.Cover):
            _core.shap_values(ensemble, table, margins, basis, columns, params, out)
        else:
            _core.interventional_values(ensemble, table, margins, basis, columns, params, out)


def _extend(array: Array, more: Array) -> None:
    """In place, as joining the chunks at the end would hold the result twice."""
    length = len(array)
    array.resize(length + len(more), refcheck=False)
    array[length:] = more
