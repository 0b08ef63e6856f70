"""Objectives and metrics written in Python, as the engine's hooks."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Floats
from hornbeam._inputs._sets import by_row

Function = Callable[..., Any]


def objective_hook(function: Function) -> Callable[[_core.Labels, Floats], tuple[Floats, Floats]]:
    def derivatives(labels: _core.Labels, scores: Floats) -> tuple[Floats, Floats]:
        raw, queries = by_row(scores), labels.queries
        result = function(by_row(labels.targets), raw, *([] if queries is None else [queries]))
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise ValueError(
                f"objective must return (gradients, hessians); got {type(result).__name__}"
            )
        gradients, hessians = result
        return _by_output(gradients, raw, "gradients"), _by_output(hessians, raw, "hessians")

    return derivatives


def _by_output(values: Any, raw: Floats, what: str) -> Floats:
    array = np.asarray(values, np.float64)
    if array.shape != raw.shape:
        raise ValueError(
            f"objective returned {what} of shape {array.shape}, "
            f"but the raw scores have shape {raw.shape}"
        )
    return np.ascontiguousarray(np.atleast_2d(array.T))


def split_metrics(eval_metric: Any) -> tuple[Any, "CallableMetric | None"]:
    """The built-in metrics, and the callable."""
    if callable(eval_metric):
        return None, CallableMetric(eval_metric)
    if not isinstance(eval_metric, list | tuple) or not any(map(callable, eval_metric)):
        return eval_metric, None
    if any(map(callable, eval_metric[:-1])):
        raise ValueError("eval_metric may hold one callable, which must come last")
    return eval_metric[:-1], CallableMetric(eval_metric[-1])


class CallableMetric:
    """Its name and direction are known only from its results, so the engine always gets a loss."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._takes_qid: bool | None = None
        self._rises: bool | None = None
        self.name: str = getattr(function, "__name__", "metric")

    @property
    def sign(self) -> float:
        """Turns the engine's value back into the function's."""
        return -1.0 if self._rises else 1.0

    def __call__(self, labels: _core.Labels, predictions: Floats) -> float:
        result = self._function(
            by_row(labels.targets), by_row(predictions), **self._keywords(labels)
        )
        # By scikit-learn's convention, as in roc_auc_score.
        value, rises = result, self.name.endswith("_score")
        if isinstance(result, tuple) and len(result) == 3 and isinstance(result[0], str):
            self.name, value, rises = result
        if isinstance(value, str | tuple | None) or np.ndim(value) != 0:
            raise ValueError(
                "eval_metric must return a number, or (name, number, higher_is_better); "
                f"got {result!r}"
            )
        if self._rises not in (None, bool(rises)):
            raise ValueError(f"eval_metric {self.name} changed its higher_is_better during the fit")
        self._rises = bool(rises)
        return self.sign * float(value)

    def _keywords(self, labels: _core.Labels) -> dict[str, Any]:
        weights, queries = labels.weights, labels.queries
        keywords: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
        if self._takes_qid is None:
            self._takes_qid = (
                queries is not None and "qid" in inspect.signature(self._function).parameters
            )
        return keywords | {"qid": queries} if self._takes_qid else keywords
