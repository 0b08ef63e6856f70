from typing import Any

from hornbeam import _arrays, _core
from hornbeam._arrays import Floats
from hornbeam._estimator import Estimator, Task, with_parameter_docs


@with_parameter_docs
class Regressor(Estimator):
    """Gradient boosted trees that minimise squared error."""

    def predict(self, X: Any) -> Floats:
        """Return the predicted target of each row."""
        return self._predict(self._require_fitted(), X, _core.Scale.RESPONSE)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the coefficient of determination, R^2."""
        from sklearn.metrics import r2_score

        return float(r2_score(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor"
        tags.regressor_tags = RegressorTags()
        return tags

    def _read_training_targets(self, y: Any) -> tuple[Task, Floats]:
        return Task(_core.Objective.SQUARED_ERROR, 1), _arrays.as_floats(y, "y")

    def _read_evaluation_targets(self, y: Any, what: str, task: Task) -> Floats:
        return _arrays.as_floats(y, what)
