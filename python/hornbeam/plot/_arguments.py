"""Checks and readings of the arguments that several pictures take."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam._estimators import _captions
from hornbeam._estimators._estimator import Estimator
from hornbeam._inputs import _arrays, _chunks, _frames, _records
from hornbeam._model._fitted import FittedModel
from hornbeam._predicting._subjects import WholeTable

_MOST_KEYS_SHOWN = 10


def fitted_of(model: Estimator) -> FittedModel:
    if not isinstance(model, Estimator):
        raise TypeError(
            f"model must be a hornbeam Classifier, Regressor or Ranker; got a "
            f"{type(model).__name__}. Of a pipeline pass the last step, and of a search "
            "best_estimator_"
        )
    return model._require_fitted()


def is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def require_counts(**counts: int) -> None:
    for name, count in counts.items():
        if not is_whole(count) or count < 1:
            raise ValueError(f"{name} must be a whole number of at least 1; got {count!r}")


def chosen_outputs(fitted: FittedModel, output: Any) -> list[int]:
    """The position of the output that is named, or for None those of all."""
    keys = _captions.output_keys(fitted)
    if output is None:
        return list(range(len(keys)))
    if output not in keys:
        shown = ", ".join(map(repr, keys[:_MOST_KEYS_SHOWN]))
        more = ", ..." if len(keys) > _MOST_KEYS_SHOWN else ""
        raise ValueError(f"output must be None or one of {shown}{more}; got {output!r}")
    return [keys.index(output)]


class Sample:
    """At most `most` rows of X, always the same ones."""

    def __init__(self, model: Estimator, X: Any, most: int) -> None:
        if hasattr(type(X), "__dlpack__"):
            X = _arrays.as_array(X)
        total = _chunks.count_rows(X)
        if total > most:
            X = _take(X, np.sort(np.random.default_rng(0).choice(total, most, replace=False)))
        self.X = X
        self.table = WholeTable(model._subjects(X, None))
        rows = self.table.rows
        if not rows:
            raise ValueError("X has no rows")
        self.text = (
            f"{rows:,} of {total:,} rows" if total > rows else _captions.counted(rows, "row")
        )


def _take(X: Any, rows: _arrays.Array) -> Any:
    if isinstance(X, Mapping):
        _records.open_records(X, "X")  # It refuses columns of unequal lengths.
        return {name: _take(values, rows) for name, values in X.items()}
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    libraries = _frames.libraries_of(type(X))  # type: ignore[arg-type]
    if "scipy" in libraries:
        return X.tocsr()[rows]
    return X.take(rows) if libraries & {"pandas", "pyarrow"} else X[rows]
