"""A fit's arguments as sets of rows, and their targets, weights and margins as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _arrays
from hornbeam._inputs._arrays import Floats

_EVALUATION_ARGUMENTS = {
    "sample_weight": "sample_weight_eval_set",
    "base_margin": "base_margin_eval_set",
    "qid": "eval_qid",
}


class GivenSet(NamedTuple):
    """One set as the caller gave it."""

    X: Any
    y: Any
    sample_weight: Any = None
    base_margin: Any = None
    qid: Any = None
    position: int | None = None  # In eval_set.

    def name_of(self, field: str) -> str:
        if self.position is None:
            return field
        if field in _EVALUATION_ARGUMENTS:
            return f"{_EVALUATION_ARGUMENTS[field]}[{self.position}]"
        return f"{field} in eval_set[{self.position}]"


def given_sets(
    X: Any,
    y: Any,
    *,
    sample_weight: Any,
    eval_set: Sequence[tuple[Any, Any]] | None,
    sample_weight_eval_set: Sequence[Any] | None,
    base_margin: Any,
    base_margin_eval_set: Sequence[Any] | None,
    qid: Any = None,
    eval_qid: Sequence[Any] | None = None,
) -> list[GivenSet]:
    """The training set, then the evaluation sets."""
    evaluated = _evaluation_sets(
        eval_set,
        sample_weight=sample_weight_eval_set,
        base_margin=base_margin_eval_set,
        qid=eval_qid,
    )
    return [GivenSet(X, y, sample_weight, base_margin, qid), *evaluated]


def _evaluation_sets(
    eval_set: Sequence[tuple[Any, Any]] | None, **lists: Sequence[Any] | None
) -> list[GivenSet]:
    """Each of `lists` is named after the field that it fills."""
    pairs = [] if eval_set is None else list(eval_set)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ValueError("eval_set must be a list of (X, y) pairs, such as [(X_valid, y_valid)]")
    given = {field: items for field, items in lists.items() if items is not None}
    for field, items in given.items():
        if len(items) != len(pairs):
            raise ValueError(
                f"{_EVALUATION_ARGUMENTS[field]} has {len(items)} entries, "
                f"but eval_set has {len(pairs)}"
            )
    return [
        GivenSet(X, y, position=index, **{field: items[index] for field, items in given.items()})
        for index, (X, y) in enumerate(pairs)
    ]


def is_matrix(data: Any) -> bool:
    """Whether there are several values to a row, found without converting them all."""
    if isinstance(data, list | tuple):
        shape = (len(data), *np.shape(data[0])) if data else ()
    else:
        shape = getattr(data, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def read_columns(data: Any, what: str) -> Floats:
    """A vector, or a matrix with a row for each row of X, in the shape (columns, rows)."""
    if hasattr(type(data), "nnz"):
        raise TypeError(f"{what} is sparse; pass {what}.toarray()")
    if not is_matrix(data):
        return _arrays.as_floats(data, what)[np.newaxis]
    matrix = _arrays.as_array(data)
    _core.check_limit(what, matrix.shape[1], "columns", _core.MAX_CLASSES)
    return np.array([_arrays.as_floats(column, what) for column in matrix.T])


def read_weights(weights: Any, what: str) -> Floats | None:
    return None if weights is None else _arrays.as_floats(weights, what)


def by_row(columns: Floats) -> Floats:
    """The caller's layout of (columns, rows): a vector if there is one column."""
    return columns[0] if len(columns) == 1 else columns.T
