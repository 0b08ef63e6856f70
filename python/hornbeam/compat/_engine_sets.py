"""Rows as the engine's sets, whose bins later fits of the same rows reuse."""

import os
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Floats
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat._plan import Learning
from hornbeam.compat._rows import Rows


class _Binned(NamedTuple):
    key: tuple[Any, ...]
    arrays: list[Any]
    data: _core.TrainingData  # It keeps the features alive, so the ids in the key stay theirs.
    features: list[Any]


_latest: weakref.WeakKeyDictionary[Matrix, _Binned] = weakref.WeakKeyDictionary()


def by_output(values: Any) -> Floats:
    """From (rows,) or (rows, outputs) to the engine's layout."""
    return np.ascontiguousarray(np.atleast_2d(np.transpose(values)), np.float64)


def training_data(learning: Learning, sets: Sequence[Rows]) -> _core.TrainingData:
    """`sets` have passed learning.for_engine, and the training set is first."""
    features = [rows.matrix.values for rows in sets]
    # A forked child would wait for ever for the bins that another thread was making.
    key = (os.getpid(), learning.task, learning.classes, *map(id, features))
    labels = [_labels(rows) for rows in sets]
    arrays = [array for own in labels for array in own]
    latest = _latest.get(sets[0].matrix)
    if latest and latest.key == key and all(map(np.array_equal, latest.arrays, arrays)):
        return latest.data
    examples = [
        _core.Examples(rows.matrix.table(), *own) for rows, own in zip(sets, labels, strict=True)
    ]
    data = _core.TrainingData(learning.task, learning.classes, examples, True)
    _latest[sets[0].matrix] = _Binned(key, arrays, data, features)
    return data


def _labels(rows: Rows) -> tuple[Any, Any, Any, Any]:
    # Copies, because the engine's bins must not outlive a change to the user's arrays.
    return (
        by_output(rows.labels).copy(),
        None if rows.weights is None else np.array(rows.weights, np.float64),
        None if rows.margins is None else by_output(rows.margins).copy(),
        rows.queries(),
    )
