"""What save_binary writes: a NumPy archive with a JSON description, and no pickle."""

import json
import os
import zipfile
from typing import Any

import numpy as np

from hornbeam._arrays import Array
from hornbeam.compat._matrix import Matrix

_SPARSE_PARTS = ("data", "indices", "indptr")
_ARCHIVE_START = b"PK\x03\x04"


def save(path: str | os.PathLike[str], kind: str, matrix: Matrix, info: dict[str, Any]) -> None:
    """`kind` names the class that may load it. `info` holds arrays, and what JSON can."""
    arrays = {name: value for name, value in info.items() if isinstance(value, np.ndarray)}
    description = {
        "info": {name: value for name, value in info.items() if name not in arrays},
        "arrays": list(arrays),
        "shape": [matrix.rows, matrix.columns],
        "frame": [matrix.absent_is_missing, matrix.names, matrix.kinds],
        "categories": list(matrix.categories.items()),
    }
    if matrix.is_sparse:
        arrays |= {part: getattr(matrix.values, part) for part in _SPARSE_PARTS}
    else:
        arrays["values"] = matrix.values
    arrays[f"hornbeam {kind}"] = np.array(json.dumps(description))
    with open(path, "wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def load(path: str | os.PathLike[str], kind: str) -> tuple[Matrix, dict[str, Any]] | None:
    """None if it is some other sort of file."""
    with open(path, "rb") as file:
        if file.read(len(_ARCHIVE_START)) != _ARCHIVE_START:
            return None
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as archive:
                if (text := archive.get(f"hornbeam {kind}")) is None:
                    return None
                return _unpack(json.loads(text.item()), dict(archive))
        except (KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise ValueError(f"{path} is damaged: {error}") from error


def _unpack(description: dict[str, Any], arrays: dict[str, Array]) -> tuple[Matrix, dict[str, Any]]:
    if (values := arrays.get("values")) is None:
        from scipy import sparse  # type: ignore[import-untyped]

        parts = tuple(arrays[part] for part in _SPARSE_PARTS)
        values = sparse.csc_array(parts, shape=tuple(description["shape"]))
    checked = Matrix.read(values, "it", as_float32=False, absent_is_missing=False, copy=False)
    absent_is_missing, names, kinds = description["frame"]
    matrix = Matrix(
        checked.values, absent_is_missing, names, kinds, dict(description["categories"])
    )
    return matrix, description["info"] | {name: arrays[name] for name in description["arrays"]}
