from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from hornbeam._core import Ensemble, Scale, Task
from hornbeam._estimators._estimator import Estimator, for_task
from hornbeam._estimators._signatures import RegressorParameters
from hornbeam._inputs._arrays import Floats, as_array
from hornbeam._inputs._sets import read_columns
from hornbeam._model._calibration import Calibration
from hornbeam._model._fitted import FittedModel, saved_values

# The targets that an objective allows, beyond which an interval need not reach.
_TARGET_RANGES = {
    "gamma": (0, np.inf),
    "logistic": (0, 1),
    "poisson": (0, np.inf),
    "tweedie": (0, np.inf),
}


@for_task(Task.REGRESSION)
class Regressor(RegressorParameters, Estimator):
    """Gradient boosted trees for one or several quantities, with squared error by default."""

    def predict(self, X: Any, base_margin: Any = None) -> Floats:
        """Return a prediction for each row, or a column for each of several targets or levels."""
        return self._predict(X, base_margin, Scale.RESPONSE)

    def staged_predict(self, X: Any, base_margin: Any = None) -> Iterator[Floats]:
        """Yield what predict would return after each round."""
        return self._stages(X, base_margin, Scale.RESPONSE)

    def predict_interval(self, X: Any, coverage: float = 0.9, base_margin: Any = None) -> Floats:
        """Return split conformal intervals, as (rows, 2), or (rows, targets, 2) for several.

        A new target lies in its interval with a probability of at least `coverage` if it is
        exchangeable with the calibration rows, and those had no say in the model. Rows given to
        calibrate can meet that; a fit's own held-out rows meet it approximately.
        """
        calibration = self._require_fitted().calibration
        if calibration is None:
            raise ValueError(
                "predict_interval needs rows that training did not learn from: call "
                "calibrate(X, y) with some, or fit with an eval_set or a validation_fraction"
            )

        def widen(fitted: FittedModel, predictions: Floats) -> Floats:
            intervals = calibration.intervals(np.atleast_2d(predictions.T), coverage)
            if limits := _TARGET_RANGES.get(fitted.ensemble.objective):
                intervals.clip(*limits, out=intervals)
            return intervals[:, 0] if intervals.shape[1] == 1 else intervals

        return self._predict(X, base_margin, Scale.RESPONSE, widen, to_host=True)

    def calibrate(self, X: Any, y: Any, base_margin: Any = None) -> Self:
        """Base predict_interval on these rows, which training should not have seen."""
        return self._calibrate(self._predict(X, base_margin, Scale.RESPONSE, to_host=True), y)

    def _calibrate(self, by_row: Floats, y: Any) -> Self:
        fitted = self._require_fitted()
        ensemble, predictions = fitted.ensemble, np.atleast_2d(by_row.T)
        targets = read_columns(y, "y")
        shape = (1 if has_several_levels(ensemble) else ensemble.outputs, predictions.shape[1])
        if targets.shape != shape:
            raise ValueError(
                f"y has {targets.shape[1]} rows of {len(targets)} targets, "
                f"but needs {shape[1]} rows of {shape[0]}"
            )
        if not targets.size:
            raise ValueError("calibrate got no rows")
        low, high = _TARGET_RANGES.get(ensemble.objective, (-np.inf, np.inf))
        if not (np.isfinite(targets) & (targets >= low) & (targets <= high)).all():
            raise ValueError(f"y must be finite, and between {low} and {high}")
        calibration = Calibration.measure(targets, predictions)
        self._fitted = fitted._replace(calibration=calibration)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None, base_margin: Any = None) -> float:
        """Return R^2, averaged over targets. Several quantiles are scored by their middle."""
        from sklearn.metrics import r2_score

        predictions = as_array(self.predict(X, base_margin))
        if has_several_levels(self._require_fitted().ensemble):
            predictions = np.median(predictions, axis=1)
        return float(r2_score(y, predictions, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor"
        tags.regressor_tags = RegressorTags()
        tags.target_tags.multi_output = True
        return tags


def has_several_levels(ensemble: Ensemble) -> bool:
    """Whether the outputs are quantiles of one target, and not one for each target."""
    return len(saved_values(ensemble, "parameters").get("quantile") or ()) > 1
