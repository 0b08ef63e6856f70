"""JSON and UBJSON, as XGBoost writes them. To the writers, bytes are a value that is already encoded."""

import itertools
import json
import re
import struct
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._arrays import Array

_CODES = {"i": "b", "U": "B", "I": "h", "l": "i", "L": "q", "d": "f", "D": "d"}
_SCALARS = {ord(marker): struct.Struct(f">{code}") for marker, code in _CODES.items()}
_DTYPES = {ord(marker): np.dtype(f">{code}") for marker, code in _CODES.items()}
_MARKERS = {dtype: marker for marker, dtype in _DTYPES.items()}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_OBJECT, _END_OF_OBJECT, _ARRAY, _END_OF_ARRAY, _STRING, _TYPED, _COUNTED = b"{}[]S$#"
_INTEGERS = b"iUIlL"

_START_OF_UBJSON = re.compile(rb"\{[iUIlL]")
START = re.compile(rb'\{[iUIlL]|(\xef\xbb\xbf)?\s*\{\s*"')


def parse(data: bytes) -> Any:
    if not _START_OF_UBJSON.match(data):
        return json.loads(data.decode("utf-8-sig"), strict=False)
    try:
        return _Ubjson(data).value()
    except (IndexError, struct.error):
        raise ValueError("it is truncated") from None


class _Ubjson:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def value(self) -> Any:
        data, marker = self._data, self._data[self._at]
        self._at += 1
        if marker == _ARRAY:
            return self._array()
        if marker == _STRING:
            return self._string()
        if marker == _OBJECT:
            members = {}
            while data[self._at] != _END_OF_OBJECT:
                name = self._string()
                members[name] = self.value()
            self._at += 1
            return members
        if scalar := _SCALARS.get(marker):
            self._at += scalar.size
            return scalar.unpack_from(data, self._at - scalar.size)[0]
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        raise ValueError(f"byte {self._at - 1} does not start a value")

    def _length(self, item_bytes: int) -> int:
        data, at = self._data, self._at
        if data[at] not in _INTEGERS:
            raise ValueError(f"byte {at} does not start a length")
        scalar = _SCALARS[data[at]]
        length: int = scalar.unpack_from(data, at + 1)[0]
        self._at = at + 1 + scalar.size
        if not 0 <= length * item_bytes <= len(data) - self._at:
            raise ValueError(f"it is truncated, or the length at byte {at} is wrong")
        return length

    def _string(self) -> str:
        length = self._length(1)
        self._at += length
        return self._data[self._at - length : self._at].decode()

    def _array(self) -> Any:
        data, at = self._data, self._at
        if data[at] == _TYPED:
            dtype = _DTYPES.get(data[at + 1])
            if dtype is None or data[at + 2] != _COUNTED:
                raise ValueError(f"the array at byte {at} has an unknown type")
            self._at += 3
            length = self._length(dtype.itemsize)
            array = np.frombuffer(data, dtype, length, self._at)
            self._at += array.nbytes
            return array
        if data[at] == _COUNTED:
            self._at += 1
            return [self.value() for _ in range(self._length(1))]
        items = []
        while data[self._at] != _END_OF_ARRAY:
            items.append(self.value())
        self._at += 1
        return items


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
