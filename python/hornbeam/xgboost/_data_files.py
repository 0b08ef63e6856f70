"""The files that a DMatrix is made from: CSV, LibSVM, and its own saved form."""

import os
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat import _saved_data
from hornbeam.compat._files import group_sizes, read_data_file
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost._inputs import read_matrix

# A matrix, and keywords for DMatrix.set_info.
Contents = tuple[Matrix, dict[str, Any]]

_PEERS_BINARY = b"\x01\xab\xff\xff"
_SAVED_TYPES: dict[str, type] = {
    **dict.fromkeys(("label", "weight", "base_margin", "group", "feature_weights"), np.ndarray),
    **dict.fromkeys(("feature_names", "feature_types"), list),
}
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
    except (OSError, ValueError) as error:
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
    _saved_data.save(os.path.expanduser(path), "DMatrix", matrix, info)


def _load_saved(path: str) -> Contents | None:
    with open(path, "rb") as file:
        if file.read(len(_PEERS_BINARY)) == _PEERS_BINARY:
            raise ValueError(f"{path} is in XGBoost's private format: load the original data")
    return _saved_data.load(path, "DMatrix", _SAVED_TYPES)
