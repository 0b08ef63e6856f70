"""What the classifier and the regressor share: fitting, predicting and fitted attributes."""

import abc
import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from hornbeam import _arrays, _core, _parameters
from hornbeam._arrays import Array, Floats
from hornbeam._conventions import ScikitLearnConventions
from hornbeam._features import read_features
from hornbeam._fitted import Evaluation, FilePath, FittedModel
from hornbeam._trees import Tree, read_trees

EstimatorClass = TypeVar("EstimatorClass", bound=type["Estimator"])


class Task(NamedTuple):
    objective: _core.Objective
    outputs: int
    classes: Array | None = None


def with_parameter_docs(estimator: EstimatorClass) -> EstimatorClass:
    summary = inspect.cleandoc(estimator.__doc__ or "")
    estimator.__doc__ = f"{summary}\n\n{_parameters.docstring_section()}\n"
    return estimator


class Estimator(ScikitLearnConventions, abc.ABC):
    _fitted: FittedModel | None = None

    @abc.abstractmethod
    def _read_training_targets(self, y: Any) -> tuple[Task, Floats]: ...

    @abc.abstractmethod
    def _read_evaluation_targets(self, y: Any, what: str, task: Task) -> Floats: ...

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        sample_weight_eval_set: Sequence[Any] | None = None,
    ) -> Self:
        """Train a new model. If this fails or is interrupted, any earlier model remains.

        Parameters
        ----------
        X : 2d array, or pandas, polars or Arrow frame
            Numbers or booleans. NaN, null and masked values are missing.
        y : 1d array
            A target or class label for each row.
        sample_weight : 1d array, default=None
            A weight of zero or more for each row.
        eval_set : list of (X, y) pairs, default=None
            Sets whose loss is recorded after each round. Early stopping watches the last.
        sample_weight_eval_set : list of 1d arrays, default=None
            Weights, or None, for each evaluation set.
        """
        params = _parameters.engine_params(self, _parameters.TABLE)
        features = read_features(X, "X")
        task, targets = self._read_training_targets(y)
        sets = [(features.table, targets, _read_weights(sample_weight, "sample_weight"))]
        for index, (X_eval, y_eval, weights) in enumerate(
            _evaluation_sets(eval_set, sample_weight_eval_set)
        ):
            sets.append(
                (
                    read_features(X_eval, f"X in eval_set[{index}]", features.names).table,
                    self._read_evaluation_targets(y_eval, f"y in eval_set[{index}]", task),
                    _read_weights(weights, f"sample_weight_eval_set[{index}]"),
                )
            )
        ensemble, history = _core.train(task.objective, task.outputs, sets, params)
        evaluation = Evaluation.from_history(history)
        self._fitted = FittedModel(ensemble, features.names, task.classes, evaluation)
        return self

    def save_model(self, path: FilePath) -> None:
        """Write the model for load_model. A failure leaves any older file whole."""
        self._require_fitted().save(path)

    def get_trees(self) -> list[Tree]:
        """Return copies of the trees. Tree t adds to output t % len(intercept_)."""
        return read_trees(self._require_fitted().ensemble)

    @property
    def intercept_(self) -> Floats:
        """The raw score of each output before any tree."""
        return np.array(self._require_fitted().ensemble.intercepts)

    @property
    def n_estimators_(self) -> int:
        """The number of rounds that the model kept."""
        return self._require_fitted().ensemble.rounds

    @property
    def n_features_in_(self) -> int:
        """The number of columns in X."""
        return self._require_fitted().ensemble.features

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns, where X was a data frame."""
        names = self._require_fitted().feature_names
        if names is None:
            raise AttributeError("feature_names_in_ exists only after a fit on a data frame")
        return np.array(names, dtype=object)

    @property
    def evals_result_(self) -> dict[str, dict[str, list[float]]]:
        """The loss after each round, as {"validation_0": {metric: losses}, ...}."""
        return self._require_fitted().evaluation.losses

    @property
    def best_iteration_(self) -> int | None:
        """The round, from zero, with the lowest loss on the last evaluation set, if any."""
        return self._require_fitted().evaluation.best_round

    @property
    def best_score_(self) -> float | None:
        """The loss at best_iteration_."""
        return self._require_fitted().evaluation.best_loss

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def _require_fitted(self) -> FittedModel:
        if self._fitted is None:
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._fitted

    def _predict(self, fitted: FittedModel, X: Any, scale: _core.Scale) -> Floats:
        """A value for each row, or a row of them where the model has several outputs."""
        params = _parameters.engine_params(self, _parameters.SPEED_ROWS)
        features = read_features(X, "X", fitted.feature_names)
        outputs = fitted.ensemble.outputs
        predictions = np.empty(features.rows if outputs == 1 else (features.rows, outputs))
        fitted.ensemble.predict(features.table, scale, params, predictions)
        return predictions


def _read_weights(weights: Any, what: str) -> Floats | None:
    return None if weights is None else _arrays.as_floats(weights, what)


def _evaluation_sets(
    eval_set: Sequence[tuple[Any, Any]] | None, weights: Sequence[Any] | None
) -> list[tuple[Any, Any, Any]]:
    pairs = [] if eval_set is None else list(eval_set)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ValueError("eval_set must be a list of (X, y) pairs, such as [(X_valid, y_valid)]")
    if weights is None:
        weights = [None] * len(pairs)
    if len(weights) != len(pairs):
        raise ValueError(
            f"sample_weight_eval_set has {len(weights)} entries, but eval_set has {len(pairs)}"
        )
    return [(X, y, weight) for (X, y), weight in zip(pairs, weights, strict=True)]
