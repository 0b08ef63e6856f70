"""Text files of numbers, as both peers take them in place of a matrix."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hornbeam._data_files.table import Hints, SparseTable
from hornbeam._inputs._arrays import Array, Floats


class DataFile(NamedTuple):
    values: Any  # A 2d array with every column of a CSV or TSV file, or LibSVM's CSR matrix.
    names: list[str] | None = None  # From a header.
    # Only LibSVM files have these.
    labels: Floats | None = None
    queries: Array | None = None


def read_data_file(path: str | os.PathLike[str], *, header: bool) -> DataFile:
    """The format is found from the contents. An index in a LibSVM file is a column, from zero."""
    from hornbeam._data_files.files import read_file  # Few programs need all that it imports.

    if not (path := Path(path)).exists():
        raise ValueError(f"{path}: there is no such file")
    table = read_file(path, Hints(header=header, decimal="point"))
    if isinstance(table, SparseTable):
        return DataFile(table.features, labels=table.targets, queries=table.queries)
    for column in table.columns:
        if column.kind != "number":
            raise ValueError(f"{path}: {column.name!r} holds something other than numbers")
    values = np.transpose([column.values for column in table.columns])
    return DataFile(values, table.names if header else None)


def group_sizes(queries: Array) -> Array:
    """Neighbouring rows with the same id are a group."""
    is_first = np.r_[True, queries[1:] != queries[:-1]][: len(queries)]
    return np.diff(np.flatnonzero(is_first), append=len(queries))
