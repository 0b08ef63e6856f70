"""The files that a DMatrix is made from: CSV, LibSVM, and its own saved form."""

import json
import os
import zipfile
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from hornbeam._arrays import Array
from hornbeam.compat._files import group_sizes, read_data_file
from hornbeam.compat._matrix import Matrix
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost._inputs import read_matrix

# A matrix, and keywords for DMatrix.set_info.
Contents = tuple[Matrix, dict[str, Any]]

_DESCRIPTION = "hornbeam_dmatrix"
_SPARSE_PARTS = ("data", "indices", "indptr")
_PEERS_BINARY = b"\x01\xab\xff\xff"
_URI_OPTIONS = {"format", "label_column", "weight_column", "delimiter", "indexing_mode"}


def load(uri: str | os.PathLike[str], missing: float) -> Contents:
    # What follows a "#" named a cache on disk.
    path, _, query = os.path.expanduser(uri).partition("?")
    path = path if os.path.exists(path) else path.partition("#")[0]
    options = dict(parse_qsl(query.partition("#")[0]))
    if unknown := sorted(options.keys() - _URI_OPTIONS):
        raise XGBoostError(f"{uri} has options that are not supported: {', '.join(unknown)}")
    if options.get("format", "csv") not in ("csv", "libsvm"):
        raise XGBoostError(f"format must be csv or libsvm; got {options['format']!r}")
    try:
        if not options and (saved := _load_saved(path)):
            return saved
        return _load_text(path, options, missing)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise XGBoostError(f"cannot read a DMatrix: {error}") from error


def _load_text(path: str, options: dict[str, str], missing: float) -> Contents:
    values, _, labels, queries = read_data_file(path, header=False)
    if labels is not None:
        mode = int(options.get("indexing_mode", 0))
        counts_from_one = mode > 0 or (mode < 0 and values.indices.all())
        groups = None if queries is None else group_sizes(queries)
        matrix = read_matrix(values[:, 1:] if counts_from_one else values, missing, False)
        return matrix, {"label": labels, "group": groups}
    places = {name: int(options.get(f"{name}_column", -1)) for name in ("label", "weight")}
    places = {name: place for name, place in places.items() if place >= 0}
    if max(places.values(), default=0) >= values.shape[1]:
        raise ValueError(f"{path} has only {values.shape[1]} columns")
    features = np.delete(values, list(places.values()), axis=1)
    info = {name: values[:, place] for name, place in places.items()}
    return read_matrix(features, missing, False), info


def save(path: str | os.PathLike[str], matrix: Matrix, info: dict[str, Any]) -> None:
    arrays = {name: value for name, value in info.items() if isinstance(value, np.ndarray)}
    description = {
        "info": {name: value for name, value in info.items() if name not in arrays},
        "arrays": list(arrays),
        "categories": list(matrix.categories.items()),
        "shape": [matrix.rows, matrix.columns],
    }
    if matrix.is_sparse:
        arrays |= {part: getattr(matrix.values, part) for part in _SPARSE_PARTS}
    else:
        arrays["values"] = matrix.values
    arrays[_DESCRIPTION] = np.array(json.dumps(description))
    with open(os.path.expanduser(path), "wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def _load_saved(path: str) -> Contents | None:
    with open(path, "rb") as file:
        start = file.read(4)
        if start == _PEERS_BINARY:
            raise ValueError(f"{path} is in XGBoost's private format: load the original data")
        if start != b"PK\x03\x04":
            return None
        file.seek(0)
        with np.load(file, allow_pickle=False) as archive:
            return _unpack(dict(archive)) if _DESCRIPTION in archive else None


def _unpack(arrays: dict[str, Array]) -> Contents:
    description = json.loads(arrays[_DESCRIPTION].item())
    if (values := arrays.get("values")) is None:
        from scipy import sparse  # type: ignore[import-untyped]

        parts = tuple(arrays[part] for part in _SPARSE_PARTS)
        values = sparse.csc_array(parts, shape=tuple(description["shape"]))
    checked = read_matrix(values, None, False).values
    info = description["info"] | {name: arrays[name] for name in description["arrays"]}
    return Matrix(checked, True, categories=dict(description["categories"])), info
