"""One split of the rows under one setting of the preprocessing, for many candidates to share."""

import copy
import functools
import time
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from hornbeam._estimators._estimator import Estimator
from hornbeam._fitting._dataset import DATA_ARGUMENTS, Dataset
from hornbeam._tuning._candidates import Candidate
from hornbeam._tuning._pipelines import Tap, has_pipeline_subclass, with_last_step
from hornbeam._tuning._trials import bytes_of

Split = tuple[Any, Any]  # The positions of the training rows, and of the test rows.


class Problem(NamedTuple):
    X: Any
    y: Any
    fit_params: dict[str, Any]
    score_params: dict[str, Any]
    splits: list[Split]

    def fold(self, split: Split, example: Candidate) -> "Fold":
        return Fold(self, split, example)


class Rows:
    """The side of a fold that a model is scored on."""

    def __init__(self, tapped: Any, X: Any, y: Any, score_params: dict[str, Any]) -> None:
        self._tapped, self._X, self._y = tapped, X, y
        self.score_params = score_params

    def view(self, last: Estimator, only_predicts: bool) -> tuple[Any, Any, Any]:
        """An estimator, X and y that give the answers of the whole pipeline on these rows."""
        if only_predicts and self._transformed is not None:
            return last, self._transformed, self._y
        # Steps and scorers may write to their input, and other candidates need it too.
        return with_last_step(self._tapped, last), copy.deepcopy(self._X), copy.deepcopy(self._y)

    @functools.cached_property
    def _transformed(self) -> Any:
        if isinstance(self._tapped, Tap):
            return self._X
        if has_pipeline_subclass(self._tapped):
            return None
        try:
            return self._tapped.predict(copy.deepcopy(self._X))
        except Exception:
            return None  # It fails again inside each scorer, where error_score applies.


class Fold:
    def __init__(self, problem: Problem, split: Split, example: Candidate) -> None:
        """Fit the example's preprocessing. If that fails, the fold has only `error`."""
        began = time.perf_counter()
        train, test = map(np.asarray, split)
        tap = Tap(example.last)
        self._tapped = with_last_step(clone(example.whole), tap)
        X, y = _safe_split(example.whole, problem.X, problem.y, train)
        X_test, y_test = _safe_split(example.whole, problem.X, problem.y, test, train)

        def at(rows: Any, params: dict[str, Any]) -> Any:
            return _check_method_params(problem.X, params, indices=rows)

        self.train = Rows(self._tapped, X, y, at(train, problem.score_params))
        self.test = Rows(self._tapped, X_test, y_test, at(test, problem.score_params))
        self.error: Exception | None = None
        self.bytes = bytes_of(X) + bytes_of(X_test)
        fit_params = at(train, problem.fit_params)
        try:
            self._tapped.fit(X, y, **fit_params)
            self._receive(*tap.received)
        except Exception as error:
            self.error = error
        else:
            if tap is not self._tapped:
                self.bytes += bytes_of(tap.received[0]) * (len(train) + len(test)) // len(train)
        self.seconds = time.perf_counter() - began

    def whole(self, last: Estimator) -> Any:
        return with_last_step(self._tapped, last)

    def _receive(self, X: Any, y: Any, arguments: dict[str, Any]) -> None:
        data = {name: value for name, value in arguments.items() if name in DATA_ARGUMENTS}
        self.dataset = Dataset(X, y, copy=False, **data)
        self.has_eval_set = data.get("eval_set") is not None
        self.arguments = {name: value for name, value in arguments.items() if name not in data}
