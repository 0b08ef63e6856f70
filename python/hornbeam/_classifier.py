from typing import Any, cast

import numpy as np

from hornbeam import _core
from hornbeam._arrays import Array, Floats
from hornbeam._estimator import Estimator, Task, with_parameter_docs
from hornbeam._labels import Labels


@with_parameter_docs
class Classifier(Estimator):
    """Gradient boosted trees that minimise log loss, for two or more classes with any labels."""

    @property
    def classes_(self) -> Array:
        """The labels in ascending order, which is that of predict_proba's columns."""
        return cast(Array, self._require_fitted().classes)

    def predict(self, X: Any) -> Array:
        """Return the likeliest label of each row."""
        fitted = self._require_fitted()
        scores = self._predict(fitted, X, _core.Scale.RAW)
        best = scores > 0 if scores.ndim == 1 else scores.argmax(axis=1)
        return cast(Array, fitted.classes).take(best)

    def predict_proba(self, X: Any) -> Floats:
        """Return a row of probabilities for each row, with a column for each of classes_."""
        predicted = self._predict(self._require_fitted(), X, _core.Scale.RESPONSE)
        if predicted.ndim == 2:
            return predicted
        both = np.empty((len(predicted), 2))
        np.subtract(1, predicted, out=both[:, 0])
        both[:, 1] = predicted
        return both

    def decision_function(self, X: Any) -> Floats:
        """Return raw scores: the log odds of the second of two classes, or else one per class."""
        return self._predict(self._require_fitted(), X, _core.Scale.RAW)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags()
        return tags

    def _read_training_targets(self, y: Any) -> tuple[Task, Floats]:
        labels = Labels(y, "y")
        classes = labels.distinct
        if len(classes) < 2:
            found = f"only one class, {classes[0]}" if len(classes) else "no rows"
            raise ValueError(f"y has {found}; a classifier needs at least two classes")
        if len(classes) == 2:
            return Task(_core.Objective.LOGISTIC, 1, classes), labels.numbered(classes)
        return Task(_core.Objective.SOFTMAX, len(classes), classes), labels.numbered(classes)

    def _read_evaluation_targets(self, y: Any, what: str, task: Task) -> Floats:
        return Labels(y, what).numbered(cast(Array, task.classes))
