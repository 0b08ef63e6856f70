"""The files that a Dataset is made from: CSV, TSV, LibSVM, and its own saved form."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hornbeam._formats.lightgbm.header import default_names
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat import _saved_data
from hornbeam.compat._files import DataFile, group_sizes, read_data_file
from hornbeam.lightgbm import _fields
from hornbeam.lightgbm._features import read_matrix
from hornbeam.lightgbm._messages import LightGBMError, engine_errors
from hornbeam.lightgbm._names import find_columns, spelled
from hornbeam.lightgbm._spellings import value_of

_SAVED_TYPES = {**dict.fromkeys(_fields.TYPES, np.ndarray), "names": list, "params": dict}
_KIND = "Dataset"
_PEERS_BINARY = b"______LightGBM_Binary_File_Token______"
_SIDE_FILES = {"weight": "weight", "group": "query", "init_score": "init", "position": "position"}


class Contents(NamedTuple):
    matrix: Matrix
    fields: dict[str, Any]
    names: list[str] | None = None
    params: dict[str, Any] | None = None  # Those that a saved Dataset had.


def save(path: str | Path, contents: Contents) -> None:
    info = {**contents.fields, "names": contents.names, "params": contents.params}
    _saved_data.save(path, _KIND, contents.matrix, info)


def load(path: str | Path, params: Mapping[str, Any], columns: int | None) -> Contents:
    """`params` are canonical. A LibSVM file is given the `columns` of its reference."""
    with engine_errors:
        if saved := _load_saved(path):
            return saved
        if params.get("parser_config_file"):
            raise LightGBMError("parser_config_file is not supported")
        try:
            table = read_data_file(path, header=params.get("header", False))
        except OSError as error:
            raise LightGBMError(f"cannot read a Dataset from {path}: {error}") from error
        contents = _from_columns(table, params) if table.labels is None else _from_libsvm(table)
        for field, suffix in _SIDE_FILES.items():
            if (side := Path(f"{path}.{suffix}")).exists():
                contents.fields[field] = np.loadtxt(side, ndmin=1)
        if columns is not None and contents.matrix.is_sparse:
            return contents._replace(matrix=contents.matrix.with_columns(columns))
        return contents


def rows_to_predict(path: str | Path, header: bool, columns: int, label_column: Any) -> Matrix:
    """A text file may have its labels or not."""
    with engine_errors:
        if saved := _load_saved(path):
            return saved.matrix
        table = read_data_file(path, header=header)
        if table.labels is not None:
            return read_matrix(table.values, False).with_columns(columns)
        if table.values.shape[1] == columns:
            contents = Contents(Matrix(table.values), {}, table.names)
        else:
            contents = _from_columns(table, {"label_column": label_column})
        kinds = contents.names and ["float"] * len(contents.names)
        return Matrix(contents.matrix.values, False, contents.names, kinds)


def _load_saved(path: str | Path) -> Contents | None:
    try:
        with open(path, "rb") as file:
            start = file.read(len(_PEERS_BINARY))
    except OSError as error:
        raise LightGBMError(f"cannot read a Dataset from {path}: {error.strerror}") from None
    if start == _PEERS_BINARY:
        raise LightGBMError(f"{path} holds LightGBM's bins and not the values: load the original")
    if (saved := _saved_data.load(path, _KIND, _SAVED_TYPES)) is None:
        return None
    matrix, info = saved
    fields = {name: info[name] for name in _fields.TYPES if info.get(name) is not None}
    names, params = info.get("names"), info.get("params") or {}
    try:
        if (marked := value_of("categorical_feature", params)) not in (None, "auto"):
            find_columns(marked, names or default_names(matrix.columns))
    except TypeError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    return Contents(matrix, fields, names, params)


def _from_libsvm(table: DataFile) -> Contents:
    fields = {"label": table.labels}
    if table.queries is not None:
        fields["group"] = group_sizes(table.queries)
    return Contents(read_matrix(table.values, False), fields)


def _from_columns(table: DataFile, params: Mapping[str, Any]) -> Contents:
    """Positions other than the label's do not count its column. Columns with another use stay
    among the features, as constants."""

    def find(name: str, names: list[str], values: Any) -> list[int]:
        found = find_columns(params.get(name) or "", names)
        if found and found[-1] >= values.shape[1]:
            raise ValueError(f"{name} is {params[name]!r}, but the file has no such column")
        return list(found)

    names = spelled(table.names or ())
    label, *_ = find("label_column", names, table.values) or [0]
    fields = {"label": table.values[:, label]}
    values = np.delete(table.values, label, axis=1)
    del names[label : label + 1]
    weights, groups, ignored = (
        find(f"{use}_column", names, values) for use in ("weight", "group", "ignore")
    )
    if weights:
        fields["weight"] = values[:, weights[0]].copy()
    if groups:
        fields["group"] = group_sizes(values[:, groups[0]])
    values[:, weights + groups + ignored] = 0
    return Contents(Matrix(values), fields, names or None)
