"""Partial dependence: its grids and its result."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._features import read_features
from hornbeam._inputs._kinds import CATEGORY, TEMPORAL
from hornbeam._inputs._schema import Schema
from hornbeam._predicting._answers import read_margins
from hornbeam._predicting._subjects import Subjects, WholeTable, as_known

_SCALES = {"response": _core.Scale.RESPONSE, "raw": _core.Scale.RAW}
_GRID_QUANTILES = (0.05, 0.95)


class PartialDependence(NamedTuple):
    """Predictions along a grid. With several outputs, the last two have them as a first axis."""

    grid: list[Array]  # For each feature, its values.
    average: Floats  # Over the rows, with an axis for each feature.
    individual: Floats | None  # The same by row, if asked for.


def partial_dependence(
    subjects: Subjects, features: Any, grid: Any, resolution: int, scale: str, individual: bool
) -> PartialDependence:
    if not isinstance(scale, str) or scale not in _SCALES:
        raise ValueError(f'scale must be "response" or "raw"; got {scale!r}')
    if not isinstance(resolution, int | np.integer) or resolution < 2:
        raise ValueError(f"grid_resolution must be an integer of at least 2; got {resolution!r}")
    # The engine adds rows up in an order of its own, so chunks would round the average anew.
    whole = WholeTable(subjects)
    if whole.rows == 0:
        raise ValueError("X has no rows to average over")
    if isinstance(features, str | bytes) or not np.iterable(features):
        features, grid = [features], [grid]
    schema = subjects.fitted.schema
    positions = [schema.position(feature, "features") for feature in features]
    if len(positions) not in (1, 2):
        raise ValueError(f"features must be one or two columns; got {len(positions)}")
    if grid is None:
        grid = [None] * len(positions)
    if not isinstance(grid, list | tuple | np.ndarray) or len(grid) != len(positions):
        raise ValueError("with a list of features, grid must be a list of values or None for each")

    axes = [
        (position, _default_grid(whole, position, resolution))
        if values is None
        else (position, _read_grid(values, schema, position))
        for position, values in zip(positions, grid, strict=True)
    ]
    shape = [len(values) for _, values in axes]
    ensemble = subjects.fitted.ensemble
    outputs = () if ensemble.outputs == 1 else (ensemble.outputs,)
    average = np.empty((*outputs, *shape))
    curves = np.empty((*outputs, whole.rows, *shape)) if individual else None
    rows = (ensemble, whole.table, read_margins(subjects.base_margin, whole.rows, ensemble.outputs))
    _core.partial_dependence(*rows, axes, _SCALES[scale], subjects.params, average, curves)
    known = [as_known(values, schema, position) for position, values in axes]
    return PartialDependence(known, average, curves)


def _default_grid(whole: WholeTable, position: int, resolution: int) -> Floats:
    schema = whole.schema
    values = whole.column(position)
    values = values[np.isfinite(values)]
    if not len(values):
        raise ValueError(f"{schema.label(position)} of X has no values to make a grid from")
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= resolution:
        return distinct
    if schema.special.get(position) == CATEGORY:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:resolution]])
    low, high = np.quantile(values, _GRID_QUANTILES)
    if low == high:  # Nearly all rows have one value, as in a sparse column.
        low, high = np.quantile(distinct, _GRID_QUANTILES)
    grid = np.linspace(low, high, resolution)
    # Whole microseconds, so that the times that are reported are the ones that were used.
    return grid.round(6) if schema.special.get(position) in TEMPORAL else grid


def _read_grid(values: Any, schema: Schema, position: int) -> Floats:
    what = f"the grid of {schema.label(position)}"
    is_categorical = schema.special.get(position) == CATEGORY
    is_listed = is_categorical and isinstance(values, list | tuple)
    given = np.array(values, dtype=object) if is_listed else _arrays.as_array(values)
    if given.ndim != 1 or not len(given):
        raise ValueError(f"{what} must be a list of at least one value")
    listed = schema.listed_categories(position)
    alone = Schema(
        1,
        special={0: schema.special[position]} if position in schema.special else {},
        vocabularies={0: listed} if listed else {},
    )
    numbers = np.empty(len(given))
    _core.read_column(read_features(given[:, np.newaxis], what, alone).table, 0, numbers)
    if is_categorical:
        for value in given[numbers < 0].tolist():
            if not _arrays.is_missing(value):
                raise ValueError(f"{what} has {value!r}, which is no category of training")
        numbers[numbers < 0] = np.nan
    return numbers
