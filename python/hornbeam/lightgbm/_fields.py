"""A Dataset's values for each row, in the types in which LightGBM keeps them."""

from typing import Any

import numpy as np

from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat._rows import Rows
from hornbeam.lightgbm._features import parsed, read_matrix
from hornbeam.lightgbm._messages import LightGBMError, log_warning

TYPES = {
    "label": np.float32,
    "weight": np.float32,
    "init_score": np.float64,
    "group": np.int32,
    "position": np.int32,
}

Fields = dict[str, Array]  # Groups are sizes.


def check_name(name: str) -> None:
    if name not in TYPES:
        raise LightGBMError(f"a Dataset has no field {name!r}: choose one of {list(TYPES)}")


def read(name: str, data: Any, rows: int) -> Array:
    """Always a copy. Initial scores of several classes are (rows, classes)."""
    values = _numbers(name, data)
    if name == "init_score":
        return _scores(values, rows)
    if values.shape[1:] == (1,):
        if isinstance(data, np.ndarray):
            log_warning("Converting column-vector to 1d array")
        values = values[:, 0]
    if values.ndim != 1:
        if hasattr(data, "columns"):
            raise ValueError(f"{name} must be one column; got a frame of shape {values.shape}")
        raise TypeError(f"{name} must have one dimension; got shape {values.shape}")
    if name == "group":
        if not (values >= 0).all() or values.sum() != rows:
            raise LightGBMError(
                f"group must hold sizes of 0 or more that add up to the {rows} rows; got a sum of "
                f"{values.sum()} and a least size of {min(values, default=0)}"
            )
    elif len(values) != rows:
        raise LightGBMError(f"{name} has {len(values)} values for {rows} rows")
    with np.errstate(over="ignore"):
        return values.astype(TYPES[name])


def _numbers(name: str, data: Any) -> Array:
    if hasattr(type(data), "columns"):
        return np.asarray(read_matrix(data, False).values)
    if (values := _arrays.as_array(data)).ndim == 0:
        raise TypeError(f"{name} must be a sequence of numbers; got {type(data).__name__}")
    return _arrays.as_column(parsed(values, np.float64).reshape(-1), name).reshape(values.shape)


def _scores(values: Array, rows: int) -> Array:
    if (
        values.ndim > 2
        or not values.size
        or (values.size if values.ndim == 1 else len(values)) % rows
    ):
        raise LightGBMError(f"init_score has shape {values.shape}, which does not fit {rows} rows")
    by_class = values.reshape((rows, -1), order="F").astype(np.float64)
    return by_class[:, 0] if by_class.shape[1] == 1 else by_class


def take(fields: Fields, rows: Array) -> Fields:
    """`rows` ascend."""
    part = {name: values[rows] for name, values in fields.items() if name != "group"}
    if (sizes := fields.get("group")) is not None:
        kept = np.diff(np.searchsorted(rows, np.cumsum(sizes)), prepend=0)
        part["group"] = kept[kept > 0].astype(np.int32)
    return part


def as_rows(matrix: Matrix, fields: Fields, categorical: tuple[int, ...]) -> Rows:
    labels, weights, margins = (
        fields[name].astype(np.float64, copy=False) if name in fields else None
        for name in ("label", "weight", "init_score")
    )
    groups = fields["group"].astype(np.int64) if "group" in fields else None
    return Rows(matrix, labels, weights, margins, groups, categorical)
