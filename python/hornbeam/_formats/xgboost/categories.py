"""The "cats" of a file: each column's categories, by which XGBoost recodes a data frame."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam._formats.reading import whole
from hornbeam._formats.trees import starts_of
from hornbeam._formats.xgboost.documents import member, numbers

_INT64_TYPE = 15
# Earlier versions measure a pandas string in characters, and then cut it in bytes.
_FIRST_SOUND_VERSION = [3.0, 4.0]


def read_categories(cats: Any, features: int, version: list[float]) -> dict[int, list[Any]]:
    columns = member(cats, "enc", list, [])
    if columns and len(columns) != features:
        raise ValueError(f"it lists categories for {len(columns)} of its {features} columns")
    found = {column: _read_column(saved) for column, saved in enumerate(columns)}
    if version < _FIRST_SOUND_VERSION and not all(
        str(value).isascii() for values in found.values() for value in values
    ):
        warnings.warn(
            "XGBoost before 3.4 garbles categories that are not ASCII, so this file's are ignored: "
            "a data frame must have just the categories of training, in the same order",
            stacklevel=2,
        )
        return {}
    return {column: values for column, values in found.items() if values}


def _read_column(saved: Any) -> list[Any]:
    values = member(saved, "values", list | np.ndarray)
    if "offsets" not in saved:
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if not set(map(type, values)) <= {int}:
            raise ValueError("a category is neither an integer nor a string")
        return list(values)
    text = whole(numbers([saved], "values")[0], "a category", -128, 255).astype(np.uint8).tobytes()
    offsets = whole(numbers([saved], "offsets")[0], "'offsets'", 0, len(text))
    if (np.diff(offsets) < 0).any():
        raise ValueError("the offsets of its categories do not ascend")
    pairs = itertools.pairwise(offsets.tolist())
    return [text[first:end].decode(errors="surrogateescape") for first, end in pairs]


def fit_a_file(values: list[Any]) -> bool:
    return all(isinstance(value, str) for value in values) or all(
        type(value) is int and -(2**63) <= value < 2**63 for value in values
    )


def categories_document(categories: Mapping[int, list[Any]], features: int) -> dict[str, Any]:
    columns = [categories.get(column, []) for column in range(features if categories else 0)]
    described = [_column_document(values, column) for column, values in enumerate(columns)]
    segments: Any = starts_of(list(map(len, columns))) if columns else []
    return {
        "enc": [document for document, _ in described],
        "feature_segments": np.array(segments, np.int32),
        "sorted_idx": np.array([code for _, order in described for code in order], np.int32),
    }


def _column_document(values: list[Any], column: int) -> tuple[dict[str, Any], list[int]]:
    """With the codes in the order of XGBoost's search, which compares signed bytes."""
    keys: list[Any] = values
    if all(isinstance(value, str) for value in values):
        texts = [value.encode(errors="surrogateescape") for value in values]
        keys = [bytes(byte ^ 0x80 for byte in text) for text in texts]
        document: dict[str, Any] = {
            "offsets": np.array(starts_of(list(map(len, texts))) if texts else [], np.int32),
            "values": np.frombuffer(b"".join(texts), np.int8),
        }
    elif fit_a_file(values):
        document = {"type": _INT64_TYPE, "values": np.array(values, np.int64)}
    else:
        raise ValueError(
            f"XGBoost cannot hold the categories of column {column}, "
            "as they are not all strings or all 64-bit integers"
        )
    return document, sorted(range(len(values)), key=keys.__getitem__)
