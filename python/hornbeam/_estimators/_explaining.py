"""The estimators' methods that explain a fitted model."""

from collections.abc import Callable, Sequence
from typing import Any

from hornbeam import _core
from hornbeam._inputs._arrays import Floats, own_card_current
from hornbeam._model._fitted import FittedModel
from hornbeam._predicting import _dependence, _shap
from hornbeam._predicting._dependence import PartialDependence
from hornbeam._predicting._on_card import CardInput
from hornbeam._predicting._subjects import Subjects


class Explaining:
    _require_fitted: Callable[[], FittedModel]
    _prediction_params: Callable[[], _core.Params]

    def shap_values(
        self,
        X: Any,
        base_margin: Any = None,
        *,
        background: Any = None,
        cover: str | None = None,
        sparse: bool = False,
    ) -> Any:
        """Return each column's exact share of each raw score, and last the bias.

        The shape is (rows, columns + 1), or (rows, outputs, columns + 1) for several outputs.
        The sum over the last axis is the raw score.

        Parameters
        ----------
        X : 2d array, sparse matrix or data frame
            The rows to explain.
        base_margin : array in the shape of the raw scores, default=None
            It stands in for the intercept, within the bias.
        background : the same as X, default=None
            Rows from which unknown features take their values, for interventional SHAP values.
            These are computed on the CPU, whatever the device.
        cover : "rows" or "hessian", default=None
            With no background, what weighs a split's children where its feature is unknown.
            None is "rows", or "hessian" for a model from XGBoost.
        sparse : bool, default=False
            Whether to return a SciPy CSR array, or a list of them for several outputs.
        """
        fitted, params = self._require_fitted(), self._prediction_params()
        if background is None and not sparse and (given := CardInput.of(X, params)):
            with own_card_current(X):
                return _shap.values_on_card(fitted, params, given, base_margin, cover)
        find = _shap.sparse_values if sparse else _shap.dense_values
        return find(self._subjects(X, base_margin), background, cover)

    def shap_interaction_values(
        self, X: Any, base_margin: Any = None, *, cover: str | None = None
    ) -> Floats:
        """Return shap_values with each spread over one more axis of columns + 1.

        A pair's interaction is halved between its two cells, and the diagonal has the rest.
        They are computed on the CPU, whatever the device.
        """
        return _shap.interaction_values(self._subjects(X, base_margin), cover)

    def explain(
        self, X: Any, base_margin: Any = None, *, background: Any = None, cover: str | None = None
    ) -> Any:
        """Return shap_values as a shap.Explanation, for the plots of the shap package."""
        return _shap.explanation(self._subjects(X, base_margin), background, cover)

    def partial_dependence(
        self,
        X: Any,
        features: int | str | Sequence[int | str],
        *,
        grid: Any = None,
        grid_resolution: int = 100,
        individual: bool = False,
        scale: str = "response",
        base_margin: Any = None,
    ) -> PartialDependence:
        """Return the mean prediction for X with one or two columns set to each point of a grid.

        Parameters
        ----------
        X : 2d array, sparse matrix or data frame
            The rows to average over.
        features : a column, or a list of one or two
            By name or by position.
        grid : the column's values, or for a list of features a list of those, default=None
            None takes the column's distinct values in X. If there are too many, it takes the
            commonest categories, or even steps from the 5th percentile to the 95th.
        grid_resolution : int, default=100
            The most points for a column whose grid is None.
        individual : bool, default=False
            Whether to return each row's curve too.
        scale : "response" or "raw", default="response"
            Predictions, which for a classifier are probabilities, or raw scores.
        base_margin : array in the shape of the raw scores, default=None
            It stands in for the intercept.
        """
        return _dependence.partial_dependence(
            self._subjects(X, base_margin), features, grid, grid_resolution, scale, individual
        )

    def _subjects(self, X: Any, base_margin: Any) -> Subjects:
        return Subjects(self._require_fitted(), self._prediction_params(), X, base_margin)
