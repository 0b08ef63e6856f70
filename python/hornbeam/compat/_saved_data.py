"""What save_binary writes: a NumPy archive with a JSON description, and no pickle."""

import io
import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._peer_matrix import Matrix

_SPARSE_PARTS = ("data", "indices", "indptr")
_KINDS = {"bool", "int", "float", "category", "ordered"}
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
    archive = io.BytesIO()
    np.savez(archive, **arrays)  # type: ignore[arg-type]
    _core.write_file(path, archive.getvalue())


def load(
    path: str | os.PathLike[str], kind: str, fields: Mapping[str, type]
) -> tuple[Matrix, dict[str, Any]] | None:
    """None if it is some other sort of file. `fields` has the type of each entry of its info."""
    with open(path, "rb") as file:
        if file.read(len(_ARCHIVE_START)) != _ARCHIVE_START:
            return None
        try:
            with zipfile.ZipFile(file) as archive:
                if f"hornbeam {kind}.npy" not in archive.namelist():
                    return None
                description = json.loads(_read_array(archive, f"hornbeam {kind}").item())
                matrix = _read_matrix(archive, description)
                arrays = {name: _read_array(archive, name) for name in description["arrays"]}
            return matrix, _checked_info(description["info"] | arrays, fields)
        except MemoryError:
            raise
        except Exception as error:  # zipfile and NumPy report damage as a dozen types.
            raise ValueError(f"{path} is damaged: {error}") from error


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """np.load would take as much memory as a header claims, or as a member unpacks to."""
    entry = archive.getinfo(f"{name}.npy")
    if entry.compress_type != zipfile.ZIP_STORED or entry.compress_size > _size_of(archive):
        raise ValueError(f"{name} is compressed, or longer than the file")
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(member)
        values = np.frombuffer(bytearray(member.read()), dtype)
    return values.reshape(shape, order="F" if is_fortran else "C")


def _size_of(archive: zipfile.ZipFile) -> int:
    assert archive.fp is not None
    return os.fstat(archive.fp.fileno()).st_size


def _read_matrix(archive: zipfile.ZipFile, description: dict[str, Any]) -> Matrix:
    if "values.npy" in archive.namelist():
        values = _read_array(archive, "values")
    else:
        from scipy import sparse  # type: ignore[import-untyped]

        parts = tuple(_read_array(archive, part) for part in _SPARSE_PARTS)
        values = sparse.csc_array(parts, shape=tuple(description["shape"]))
    checked = Matrix.read(values, "it", as_float32=False, absent_is_missing=False, copy=False)
    absent_is_missing, names, kinds = description["frame"]
    if (
        not all(
            texts is None or (_is_list_of(texts, {str}) and len(texts) == checked.columns)
            for texts in (names, kinds)
        )
        or not set(kinds or ()) <= _KINDS
    ):
        raise ValueError("its names or kinds do not fit its columns")
    categories = dict(description["categories"])
    for column, known in categories.items():
        if not (
            type(column) is int
            and column in range(checked.columns)
            and _is_list_of(known, {str, int, float, bool})
            and np.isin(
                np.nan_to_num(checked.values[:, column], nan=-1), range(-1, len(known))
            ).all()
        ):
            raise ValueError(f"the categories of column {column!r:.20} do not fit it")
    return Matrix(checked.values, bool(absent_is_missing), names, kinds, categories)


def _is_list_of(items: Any, types: set[type]) -> bool:
    return type(items) is list and set(map(type, items)) <= types


def _checked_info(info: dict[str, Any], fields: Mapping[str, type]) -> dict[str, Any]:
    for name, value in info.items():
        is_sound = name in fields and (value is None or type(value) is fields[name])
        if isinstance(value, np.ndarray):
            is_sound = is_sound and value.dtype.kind in "iuf" and value.ndim in (1, 2)
        if not is_sound or (type(value) is list and not _is_list_of(value, {str})):
            raise ValueError(f"it has an unexpected {name!r:.40}")
    return info
