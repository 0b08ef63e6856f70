"""What an estimator has once it is fitted."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from hornbeam._inputs._arrays import Array
from hornbeam.lightgbm._booster import Booster
from hornbeam.lightgbm._callbacks import History


class FittedAttributes:
    """The private names are LightGBM's, so that its pickles load after compat.install()."""

    importance_type: str
    _Booster: Booster | None = None
    _objective: Any = None
    _evals_result: History
    _fitted_with_feature_names = False
    _best_iteration: int
    _best_score: dict[str, dict[str, float]]

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "fitted_", False)

    def _fitted(self, what: str) -> Booster:
        if self._Booster is None:
            raise NotFittedError(f"this {type(self).__name__} has no {what} yet: call fit first")
        return self._Booster

    @property
    def booster_(self) -> Booster:
        return self._fitted("booster")

    @property
    def n_features_(self) -> int:
        return self._fitted("n_features").num_feature()

    @property
    def n_features_in_(self) -> int:
        return self._fitted("n_features_in").num_feature()

    @n_features_in_.setter
    def n_features_in_(self, count: int) -> None:
        """scikit-learn's validate_data sets it in a subclass's fit. The booster knows it too."""

    @property
    def best_score_(self) -> dict[str, dict[str, float]]:
        self._fitted("best_score")
        return self._best_score

    @property
    def best_iteration_(self) -> int:
        """Counted from one, or zero without early stopping."""
        self._fitted("best_iteration")
        return self._best_iteration

    @property
    def objective_(self) -> Any:
        self._fitted("objective")
        return self._objective

    @property
    def n_estimators_(self) -> int:
        return self._fitted("n_estimators").current_iteration()

    @property
    def n_iter_(self) -> int:
        return self._fitted("n_iter").current_iteration()

    @property
    def evals_result_(self) -> History:
        self._fitted("results")
        return self._evals_result

    @property
    def feature_importances_(self) -> Array:
        return self._fitted("feature_importances").feature_importance(self.importance_type)

    @property
    def feature_name_(self) -> list[str]:
        return self._fitted("feature_name").feature_name()

    @property
    def feature_names_in_(self) -> Array:
        """Only where the training data had names."""
        names = self._fitted("feature_names_in_").feature_name()
        if not self._fitted_with_feature_names:
            raise AttributeError(
                f"this {type(self).__name__} was fitted on unnamed columns, so it has no "
                "feature_names_in_"
            )
        return np.array(names)

    @feature_names_in_.deleter
    def feature_names_in_(self) -> None:
        self._fitted_with_feature_names = False
