"""Features, and values for each row, from the containers that XGBoost takes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._formats.xgboost.reader import LARGEST_CATEGORY
from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._frames import is_pandas
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat._files import group_sizes
from hornbeam.compat._rows import Rows
from hornbeam.xgboost._errors import XGBoostError, as_xgboost_errors

_TYPE_OF_KIND = {"bool": "i", "int": "int", "float": "float", "category": "c", "ordered": "c"}
_TYPES = frozenset({*_TYPE_OF_KIND.values(), "q"})


def read_matrix(data: Any, missing: float | None, copy: bool) -> Matrix:
    data = collected(data)
    if hasattr(type(data), "to_frame"):
        data = data.to_frame()
    if not isinstance(data, list | tuple) and not any(
        hasattr(data, name) for name in ("shape", "__array__", "__dlpack__", "columns")
    ):
        raise TypeError(
            f"the data must be an array, a frame or a sparse matrix; got {type(data).__name__}"
        )
    with as_xgboost_errors:
        matrix = Matrix.read(data, "data", as_float32=True, absent_is_missing=True, copy=copy)
    if matrix.names is not None and is_pandas(data) and data.columns.nlevels > 1:
        matrix = replace(matrix, names=[" ".join(map(str, parts)) for parts in data.columns])
    return matrix if missing is None else matrix.with_missing(missing)


def refuse_infinities(matrix: Matrix) -> None:
    if np.isinf(matrix.values.data if matrix.is_sparse else matrix.values).any():
        raise XGBoostError(
            "a feature is `inf`, or overflows float32: replace it, or name it in `missing`"
        )


def refuse_large_codes(rows: Rows) -> None:
    if rows.categorical and (rows.matrix.values[:, rows.categorical] > LARGEST_CATEGORY).sum():
        raise XGBoostError(f"category codes above {LARGEST_CATEGORY} do not fit float32")


def present_cells(matrix: Matrix) -> Any:
    """As CSR."""
    from scipy import sparse  # type: ignore[import-untyped]

    if matrix.is_sparse:
        cells = matrix.values.tocoo()
        kept = ~np.isnan(cells.data)
        values, places = cells.data[kept], tuple(axis[kept] for axis in cells.coords)
    else:
        places = np.nonzero(~np.isnan(matrix.values))
        values = matrix.values[places]
    return sparse.csr_matrix((values, places), shape=(matrix.rows, matrix.columns))


def frame_types(matrix: Matrix, enable_categorical: bool) -> list[str] | None:
    if matrix.kinds is None or matrix.names is None:
        return None
    if matrix.categories and not enable_categorical:
        columns = ", ".join(matrix.names[column] for column in matrix.categories)
        raise ValueError(f"`enable_categorical` must be True for columns of categories: {columns}")
    return [_TYPE_OF_KIND[kind] for kind in matrix.kinds]


def checked_names(given: Iterable[str], columns: int) -> list[str]:
    names = _one_for_each_column(given, columns, "feature names")
    if bad := [name for name in names if not isinstance(name, str) or set("[]<") & set(name)]:
        raise ValueError(
            f"a feature name must be a string with none of the signs []<; got {bad[0]!r}"
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"several features share a name: rename {repeated}")
    return list(map(str, names))


def checked_types(given: Iterable[str], columns: int) -> list[str]:
    # Older versions took one type for all.
    is_for_all = isinstance(given, str) and given in _TYPES
    types = _one_for_each_column(
        [given] * columns if is_for_all else given, columns, "feature types"
    )
    if odd := [kind for kind in types if kind not in _TYPES]:
        raise XGBoostError(f"a feature type must be one of {sorted(_TYPES)}; got {odd[0]!r}")
    return types


def _one_for_each_column(given: Iterable[Any], columns: int, what: str) -> list[Any]:
    if len(values := list(given)) != columns:
        raise ValueError(f"there are {len(values)} {what} for {columns} columns")
    return values


def read_numbers(data: Any, what: str) -> Array:
    data = collected(data)
    if hasattr(type(data), "nnz"):
        data = data.toarray()
    elif hasattr(data, "to_pylist") and getattr(data, "null_count", None):
        data = data.to_pylist()
    array = _arrays.as_array(data)
    if array.ndim > 2:
        raise ValueError(f"{what} must have one or two dimensions; got shape {array.shape}")
    if array.dtype.kind == "O" and is_pandas(data):  # Such as "0" and "1", which the peer reads.
        array = np.where(data.isna(), np.nan, array).astype(np.float64)
    with as_xgboost_errors:
        return _arrays.as_column(array.reshape(-1), what).reshape(array.shape)


def read_floats(data: Any, what: str) -> Floats:
    """A copy, rounded to float32 as the peer keeps it."""
    with np.errstate(over="ignore"):
        values = read_numbers(data, what).astype(np.float32, copy=False)
    if not np.isfinite(values).all():
        raise XGBoostError(
            f"{what} must be finite in float32; got {values[~np.isfinite(values)][0]}"
        )
    return values.astype(np.float64)


def read_by_row(data: Any, rows: int, what: str) -> Floats | None:
    """As (rows,) or (rows, columns). A flat array may hold several columns, row after row."""
    values = read_floats(data, what)
    if not values.size:
        return None
    is_flat = values.size == max(values.shape, default=1)
    if not rows or values.size % rows or not (is_flat or len(values) == rows):
        raise XGBoostError(f"{what} has shape {values.shape}, which does not fit {rows} rows")
    return values.reshape(rows if values.size == rows else (rows, -1))


def read_weights(data: Any, what: str) -> Floats | None:
    values = _flat(read_floats(data, what), what)
    if (values < 0).any():
        raise XGBoostError(f"{what} cannot be negative; got {values.min()}")
    return values if values.size else None


def read_groups(data: Any) -> Array | None:
    sizes = _flat(read_numbers(data, "group"), "group")
    if not (sizes >= 0).all() or (sizes % 1).any():
        raise XGBoostError("group must hold the sizes of queries, as whole numbers")
    return sizes.astype(np.int64) if sizes.size else None


def groups_of_queries(data: Any) -> Array | None:
    queries = _flat(read_numbers(data, "qid"), "qid")
    if not (queries[1:] >= queries[:-1]).all():
        raise XGBoostError("`qid` falls from one row to the next: sort the rows by it")
    return group_sizes(queries) if queries.size else None


def _flat(values: Array, what: str) -> Array:
    if values.size and values.size != max(values.shape, default=1):
        raise XGBoostError(f"{what} must be a vector; got shape {values.shape}")
    return values.reshape(-1)


def collected(data: Any) -> Any:
    return (
        data.collect()
        if hasattr(type(data), "collect_schema") and hasattr(data, "collect")
        else data
    )
