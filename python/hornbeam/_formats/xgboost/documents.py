"""JSON and UBJSON, as XGBoost writes them. To the writers, bytes are already encoded."""

import itertools
import json
import re
import struct
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array

_CODES = {"i": "b", "U": "B", "I": "h", "l": "i", "L": "q", "d": "f", "D": "d"}
_DTYPES = {ord(marker): np.dtype(f">{code}") for marker, code in _CODES.items()}
_MARKERS = {dtype: marker for marker, dtype in _DTYPES.items()}

_START_OF_UBJSON = re.compile(rb"\{[iUIlL]")
START = re.compile(rb'\{[iUIlL]|(\xef\xbb\xbf)?\s*\{\s*"')


def parse(data: bytes) -> Any:
    if _START_OF_UBJSON.match(data):
        return _core.parse_ubjson(data, _DTYPES)
    return json.loads(data.decode("utf-8-sig"), strict=False)


def encode(value: Any, as_json: bool) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, np.ndarray):
        return encode_parts(value, np.array([0, len(value)]), as_json)[0]
    if isinstance(value, dict):
        return encode_objects({name: [encode(value[name], as_json)] for name in value}, as_json)[0]
    if isinstance(value, list):
        items = [encode(item, as_json) for item in value]
        if as_json:
            return b"[%b]" % b",".join(items)
        return b"".join([b"[#", _length(len(items)), *items])
    if as_json:
        # XGBoost does not decode \u.
        return json.dumps(value, ensure_ascii=False).encode()
    if isinstance(value, bool):
        return b"T" if value else b"F"
    if isinstance(value, str):
        return b"S" + _sized(value)
    return struct.pack(">cb", b"i", value) if abs(value) < 127 else _length(value)


def encode_parts(values: Array, starts: Array, as_json: bool) -> list[bytes]:
    """An array for the values between each start and the next."""
    if as_json:
        if values.dtype == np.float32:
            texts = _core.join_json_floats(values, starts)
        else:
            texts = _core.join_integers(values, starts, ",")
        return [f"[{text}]".encode() for text in texts]
    stored = values.astype(values.dtype.newbyteorder(">"))
    head, data, size = b"[$%c#" % _MARKERS[stored.dtype], stored.tobytes(), stored.itemsize
    return [
        head + _length(end - first) + data[first * size : end * size]
        for first, end in itertools.pairwise(starts.tolist())
    ]


def encode_objects(members: dict[str, list[bytes]], as_json: bool) -> list[bytes]:
    """Objects that have the same names, from each name's values."""
    keys = [encode(name, True) + b":" if as_json else _sized(name) for name in sorted(members)]
    pairs = [key.replace(b"%", b"%%") + b"%b" for key in keys]
    template = b"{" + (b"," if as_json else b"").join(pairs) + b"}"
    rows = zip(*(members[name] for name in sorted(members)), strict=True)
    return [template % row for row in rows] if members else [template]


def _length(length: int) -> bytes:
    return b"L" + length.to_bytes(8, signed=True)


def _sized(text: str) -> bytes:
    data = text.encode()
    return _length(len(data)) + data


def member(parent: Any, name: str, kind: Any, default: Any = None) -> Any:
    """It is required unless it has a default."""
    if not isinstance(parent, dict):
        raise ValueError(f"what should hold {name!r} is not an object")
    value = parent.get(name, default)
    if not isinstance(value, kind):
        raise ValueError(f"{name!r} has the wrong type" if name in parent else f"it lacks {name!r}")
    return value


def numbers(parents: list[Any], name: str, default: Any = None) -> tuple[Array, list[int]]:
    """That array of each parent, joined, and their sizes."""
    kinds = (list, np.ndarray)
    arrays = [member(parent, name, kinds, default) for parent in parents]
    sizes = list(map(len, arrays))
    if set(map(type, arrays)) == {np.ndarray}:
        with np.errstate(invalid="ignore"):
            return np.concatenate(arrays, dtype=np.float64), sizes
    try:
        return np.fromiter(itertools.chain.from_iterable(arrays), np.float64, sum(sizes)), sizes
    except (OverflowError, TypeError, ValueError):
        raise ValueError(f"{name!r} holds something that is not a number") from None
