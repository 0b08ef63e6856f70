"""Class labels: finding them, numbering them, and their exact form in a model file."""

import json
from typing import Any

import numpy as np

from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Array, Floats, NDArray

# Labels are numbered in blocks of this many rows, so that the temporaries stay small.
_BLOCK_ROWS = 1 << 14
# Up to this many, comparing with each label in vectors is faster than a binary search.
_FEW_LABELS = 16


class Labels:
    """One set's labels, checked, with the distinct ones in ascending order."""

    def __init__(self, y: Any, what: str) -> None:
        self._what = what
        self._values = _arrays.as_vector(y, what)
        if _arrays.is_masked(self._values):
            raise ValueError(f"{what} has missing labels (masked)")
        if isinstance(y, list | tuple) and _may_be_rounded(self._values):
            self._values = np.array(y, dtype=object).ravel()
        if self._values.dtype.kind in "OT":
            self._values = self._values.astype(object, copy=False)
            found = set(self._values)
            self._refuse_missing([label for label in found if _arrays.is_missing(label)])
            self.distinct = _as_plain_array(_sorted(found))
        else:
            self.distinct = _distinct(self._values)
            self._refuse_missing(list(self.distinct[self.distinct != self.distinct]))

    def _refuse_missing(self, missing: list[Any]) -> None:
        if missing:
            raise ValueError(f"{self._what} has missing labels ({missing[0]})")

    def are_shares(self) -> bool:
        """Whether they are soft labels: numbers in [0, 1], not all of them whole."""
        labels = self.distinct
        if labels.dtype.kind == "O" and all(isinstance(label, int | float) for label in labels):
            labels = labels.astype(np.float64)
        return labels.dtype.kind == "f" and bool(
            ((labels >= 0) & (labels <= 1)).all() and ((labels > 0) & (labels < 1)).any()
        )

    def refuse_continuous(self) -> None:
        labels = self.distinct
        if labels.dtype.kind == "c":
            raise ValueError(f"Complex data not supported: {self._what} holds complex numbers")
        if labels.dtype.kind == "O":
            labels = np.array([label for label in labels if isinstance(label, float)])
        if labels.dtype.kind == "f":
            fractional = labels[np.isinf(labels) | (labels != np.trunc(labels))]
            if len(fractional):
                raise ValueError(
                    f"{self._what} holds continuous values, such as {fractional[0]}, where class "
                    "labels are expected; use Regressor to predict a quantity, or "
                    'objective="logistic" for soft labels in [0, 1]'
                )

    def sample(self) -> Array:
        """Few labels, which lead to the same classes, or the same refusal, as all of them."""
        labels = self.distinct
        if labels.dtype.kind == "f" and len(fractional := labels[labels != np.trunc(labels)]):
            labels = np.array([labels[0], fractional[0], labels[-1]])
        return labels.astype(object) if self._values.dtype.kind == "O" else labels

    def ranks(self) -> NDArray[np.int64]:
        """Each row's position among the distinct labels."""
        if self._values.dtype.kind == "O":
            return self.numbered(self.distinct).astype(np.int64)
        return self.distinct.searchsorted(self._values)

    def numbered(self, classes: Array) -> Floats:
        """Each row's position in `classes`."""
        position = {label: float(index) for index, label in enumerate(classes)}
        if unseen := [str(label) for label in self.distinct if label not in position]:
            raise ValueError(f"{self._what} has labels that training did not see: {unseen[:10]}")
        values = self._values
        if values.dtype.kind == "O":
            return np.fromiter(map(position.__getitem__, values), np.float64, len(values))
        positions = np.array([position[label] for label in self.distinct])
        numbers = np.empty(len(values))
        for start in range(0, len(values), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            positions.take(_ranks(values[block], self.distinct), out=numbers[block], mode="clip")
        return numbers


def _ranks(values: Array, distinct: Array) -> Array:
    if len(distinct) > _FEW_LABELS or distinct.dtype.kind not in "biuf":
        return distinct.searchsorted(values)
    ranks = np.zeros(len(values), np.uint8)
    for label in distinct[1:]:
        ranks += values >= label
    return ranks


def joined(arrays: list[Array]) -> Array:
    """Labels or ids, end to end. NumPy alone would make strings of numbers beside strings."""
    kinds = {array.dtype.kind for array in arrays}
    is_plain = len(kinds) == 1 or kinds <= set("biuf")
    return np.concatenate(arrays, dtype=None if is_plain else object)


def _may_be_rounded(values: Array) -> bool:
    """NumPy makes floats of a list of integers that no one integer type holds."""
    return values.dtype == np.float64 and bool((np.abs(values) >= 2**53).any())


def _distinct(values: Array) -> Array:
    ordered = np.sort(values)
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    if distinct.dtype.kind in "SU":
        return np.array(distinct.tolist(), distinct.dtype.kind)  # No wider than the labels need.
    if distinct.dtype.kind == "f":
        distinct[distinct == 0] = 0  # Sorting leaves the sign of zero to chance.
    return distinct


def _sorted(labels: set[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=lambda label: (type(label).__name__, repr(label)))


def _as_plain_array(labels: list[Any]) -> Array:
    """Give objects a NumPy type if one holds them exactly, so that the container leaves no mark."""
    labels = [
        label.item() if isinstance(label, np.generic) and label.dtype.kind in "biufSU" else label
        for label in labels
    ]
    if set(map(type, labels)) in ({bool}, {int}, {float}, {str}, {bytes}):
        plain = np.array(labels)
        if _identical(plain.tolist(), labels):
            return plain
    return np.fromiter(labels, object, len(labels))


def _identical(first: list[Any], second: list[Any]) -> bool:
    return first == second and list(map(type, first)) == list(map(type, second))


def classes_to_json(classes: Array) -> str:
    kind = classes.dtype.kind
    values = (classes.astype(np.int64) if kind in "Mm" else classes).tolist()
    if kind == "S":
        values = [value.decode("latin-1") for value in values]
    for value in values:
        if type(value) not in (bool, int, float, str):
            raise ValueError(
                f"a model file cannot hold the class label {value!r} of type "
                f"{type(value).__name__} exactly; use numbers or strings as labels, or pickle"
            )
    dtype = {"S": "bytes", "U": "str"}.get(kind, classes.dtype.name)
    return json.dumps({"dtype": dtype, "values": values})


def classes_from_json(text: str) -> Array:
    saved = json.loads(text)
    values = saved["values"]
    if saved["dtype"] == "bytes":
        values = [str.encode(value, "latin-1") for value in values]
    dtype = np.dtype(saved["dtype"])
    # Strings take their width from the labels, so that a file cannot ask for a vast array.
    if dtype.kind in "SUV" and dtype.itemsize:
        raise ValueError(f"unexpected label type {dtype}")
    return np.array(values, dtype)
