"""Taking a Pipeline apart into its preprocessing and the hornbeam estimator at its end."""

import copy
from typing import Any, Self

from sklearn.pipeline import Pipeline

from hornbeam._estimators._estimator import Estimator


def last_step(estimator: Any) -> Estimator:
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    if not isinstance(estimator, Estimator):
        raise TypeError(
            "the estimator must be hornbeam's Classifier, Regressor or Ranker, or a Pipeline that "
            f"ends in one; for {estimator!r}, use sklearn.model_selection"
        )
    return estimator


def with_last_step(estimator: Any, step: Any) -> Any:
    """The result shares the earlier steps. A bare estimator is its own last step."""
    if not isinstance(estimator, Pipeline):
        return step
    *earlier, (name, last) = estimator.steps
    pipeline = copy.copy(estimator)
    pipeline.steps = [*earlier, (name, with_last_step(last, step))]
    return pipeline


def has_pipeline_subclass(estimator: Any) -> bool:
    return isinstance(estimator, Pipeline) and (
        type(estimator) is not Pipeline or has_pipeline_subclass(estimator.steps[-1][1])
    )


class Tap:
    """Takes the last step's place, to show what reaches it.

    So the Pipeline itself fits the earlier steps, and routes and transforms the fit's arguments.
    """

    def __init__(self, replaced: Estimator) -> None:
        self._replaced = replaced

    def fit(self, X: Any, y: Any, **arguments: Any) -> Self:
        self.received = X, y, arguments
        return self

    def predict(self, X: Any) -> Any:
        return X

    def get_metadata_routing(self) -> Any:
        return self._replaced.get_metadata_routing()

    def __sklearn_tags__(self) -> Any:
        return self._replaced.__sklearn_tags__()

    def __sklearn_is_fitted__(self) -> bool:
        return True
