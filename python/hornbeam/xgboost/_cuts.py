"""The edges of the bins that training would give some rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._inputs._arrays import Array
from hornbeam.compat._forest import Forest
from hornbeam.compat._rows import Rows
from hornbeam.xgboost import _parameters


def quantile_cut(rows: Rows, cells: Any, max_bin: int | None) -> tuple[Array, Array]:
    """`cells` holds the present values, in CSC form."""
    rows = replace(rows, labels=np.zeros(rows.matrix.rows), margins=None)
    params = _parameters.canonical({"max_bin": max_bin, "device": "cpu"})
    forest = Forest()
    forest.aim(_parameters.plan(params, rows, None, False), rows)
    by_column = []
    for column, values in enumerate(np.split(cells.data, cells.indptr[1:-1])):
        largest = values.max() if len(values) else 0
        if column in rows.categorical:
            by_column.append(np.arange(largest + 1))
        else:
            # The engine has the last value of each bin, and XGBoost the first of the next.
            firsts = np.nextafter(forest.thresholds(column), np.inf)
            by_column.append(np.r_[-np.inf, firsts, largest + abs(largest) + 1e-5])
    starts = np.cumsum([0, *map(len, by_column)], dtype=np.uint64)
    return starts, np.concatenate(by_column, dtype=np.float32)
