"""Each row's prediction from the model that did not train on it."""

from typing import Any

import numpy as np
from sklearn.model_selection._validation import _enforce_prediction_order
from sklearn.utils.multiclass import type_of_target

from hornbeam._inputs._arrays import Array
from hornbeam._tuning._folds import Problem
from hornbeam._tuning._trials import Trial

_METHODS = ("predict", "predict_proba", "decision_function")


def prediction_method(return_predictions: Any, estimators: list[Any]) -> str | None:
    if isinstance(return_predictions, bool | np.bool_):
        return "predict" if return_predictions else None
    if not (isinstance(return_predictions, str) and return_predictions in _METHODS):
        raise ValueError(
            f"return_predictions must be True, False or one of {', '.join(map(repr, _METHODS))}; "
            f"got {return_predictions!r}"
        )
    for estimator in estimators:
        if not hasattr(estimator, return_predictions):
            raise ValueError(
                f"return_predictions is {return_predictions!r}, "
                f"but a {type(estimator).__name__} has no such method"
            )
    return return_predictions


class OutOfFold:
    only_predicts = True

    def __init__(self, problem: Problem, method: str) -> None:
        X, y = problem.X, problem.y
        rows = np.arange(X.shape[0] if hasattr(X, "shape") else len(X))
        tested = np.concatenate([rows[np.asarray(test)] for _, test in problem.splits])
        if not np.array_equal(np.sort(tested), rows):
            raise ValueError("return_predictions needs a cv that tests each row exactly once")
        self._order = np.argsort(tested)
        self._method = method
        self._by_split: dict[int, Array] = {}
        # With two classes, a fold that lacks one cannot be fitted at all.
        has_classes = method != "predict" and type_of_target(y) == "multiclass"
        self._classes = np.unique(y) if has_classes else None

    def measure(self, trial: Trial) -> Any:
        if isinstance(trial.fitted, Exception):
            trial.fitted.add_note("return_predictions needs a model for every fold")
            raise trial.fitted
        estimator, X, _ = trial.fold.test.view(trial.fitted, only_predicts=True)
        predicted = getattr(estimator, self._method)(X)
        if self._classes is not None:
            seen = np.searchsorted(self._classes, estimator.classes_)
            predicted = _enforce_prediction_order(seen, predicted, len(self._classes), self._method)
        return predicted

    def enter(self, candidate: int, split: int, measured: Array) -> None:
        self._by_split[split] = measured

    def finish(self) -> Array:
        parts = [self._by_split[split] for split in sorted(self._by_split)]
        joined: Array = np.concatenate(parts)[self._order]
        return joined
