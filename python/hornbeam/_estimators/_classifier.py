from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np

from hornbeam._core import MAX_CLASSES, Scale, Task, check_limit
from hornbeam._estimators._estimator import Estimator, for_task
from hornbeam._estimators._signatures import ClassifierParameters
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._labels import Labels
from hornbeam._inputs._sets import is_matrix, read_columns
from hornbeam._model._fitted import FittedModel
from hornbeam._predicting._prediction import for_each_class

# Comparing with an array is quicker than with a Python number, which one row would notice.
_ZERO = np.zeros(())


@for_task(Task.CLASSIFICATION)
class Classifier(ClassifierParameters, Estimator):
    """Gradient boosted trees for two or more classes with any labels, or for several 0/1 labels."""

    @property
    def classes_(self) -> Array:
        """What predict_proba's columns stand for: the sorted labels, or the columns of a 2d y."""
        return cast(Array, self._require_fitted().classes)

    def predict(self, X: Any, base_margin: Any = None) -> Array:
        """Return the likeliest label of each row, or its row of 0/1 labels."""
        return self._predict(X, base_margin, Scale.RAW, _likeliest, to_host=True)

    def predict_proba(self, X: Any, base_margin: Any = None) -> Floats:
        """Return a row of probabilities for each row, with a column for each of classes_."""
        return self._predict(X, base_margin, Scale.RESPONSE, for_each_class)

    def decision_function(self, X: Any, base_margin: Any = None) -> Floats:
        """Return raw scores: the log odds of the second of two classes, or else one per class."""
        return self._predict(X, base_margin, Scale.RAW, _decisions)

    def staged_predict(self, X: Any, base_margin: Any = None) -> Iterator[Array]:
        """Yield what predict would return after each round."""
        return self._stages(X, base_margin, Scale.RAW, _likeliest)

    def staged_predict_proba(self, X: Any, base_margin: Any = None) -> Iterator[Floats]:
        """Yield what predict_proba would return after each round."""
        return self._stages(X, base_margin, Scale.RESPONSE, for_each_class)

    def staged_decision_function(self, X: Any, base_margin: Any = None) -> Iterator[Floats]:
        """Yield what decision_function would return after each round."""
        return self._stages(X, base_margin, Scale.RAW, _decisions)

    def score(self, X: Any, y: Any, sample_weight: Any = None, base_margin: Any = None) -> float:
        """Return the accuracy. With several labels, a row counts only if all are right."""
        predicted = self.predict(X, base_margin)
        if sample_weight is None and (labels := _plain_labels(y, predicted)) is not None:
            return int(np.count_nonzero(labels == predicted)) / len(labels)
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def set_predict_proba_request(self, **aliases: bool | str | None) -> Self:
        """Say whether a meta-estimator should route base_margin to predict_proba."""
        return self._set_request("predict_proba", aliases)

    def set_decision_function_request(self, **aliases: bool | str | None) -> Self:
        """Say whether a meta-estimator should route base_margin to decision_function."""
        return self._set_request("decision_function", aliases)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags(multi_label=True)
        return tags

    def _takes_shares(self) -> bool:
        return bool(self.objective == "logistic")

    def _read_targets(self, y: Any, what: str, classes: Array | None) -> tuple[Floats, Array]:
        takes_shares = self._takes_shares()
        if is_matrix(y):
            columns = _read_label_columns(y, what, takes_shares)
            return columns, np.arange(len(columns)) if classes is None else classes
        labels = Labels(y, what)
        if takes_shares and labels.are_shares():
            if classes is not None and classes.tolist() != [0, 1]:
                raise ValueError(f"{what} has soft labels, but the classes are not 0 and 1")
            return read_columns(y, what), np.arange(2) if classes is None else classes
        labels.refuse_continuous()
        if classes is None:
            classes = labels.distinct
            check_limit(what, len(classes), "classes", MAX_CLASSES)
            if len(classes) < 2:
                found = f"only one class, {classes[0]}" if len(classes) else "no rows"
                raise ValueError(f"y has {found}; a classifier needs at least two classes")
        return labels.numbered(classes)[np.newaxis], classes


def _read_label_columns(y: Any, what: str, takes_shares: bool) -> Floats:
    columns = read_columns(y, what)
    is_label = (columns >= 0) & (columns <= 1) if takes_shares else (columns == 0) | (columns == 1)
    if not is_label.all():
        raise ValueError(
            f'a 2d {what} must hold 0 or 1 for each label, or with objective="logistic" a value '
            f"between them; got {columns[~is_label][0]}"
        )
    return columns


def _plain_labels(y: Any, predicted: Array) -> Array | None:
    """y, if it is sure to pass the checks of accuracy_score, which take longer than predicting."""
    if not (type(y) is np.ndarray or hasattr(y, "iloc")):
        return None
    labels = np.asarray(y)
    if labels.ndim != 1 or labels.shape != predicted.shape or not len(labels):
        return None
    kinds = labels.dtype.kind + predicted.dtype.kind
    if kinds == "OU":
        return labels if set(map(type, labels)) == {str} else None
    if kinds == "ff":  # They must be whole, which for small ones a cast to integers shows.
        are_small = (abs(labels) < 2**15).all() and (abs(predicted) < 2**15).all()
        return labels if are_small and (labels == labels.astype(np.int16)).all() else None
    return labels if kinds in ("bb", "ii", "uu", "UU") else None


def _likeliest(fitted: FittedModel, raw: Floats) -> Array:
    if raw.ndim == 2 and fitted.ensemble.objective != "softmax":
        return (raw > 0).astype(np.int64)
    return cast(Array, fitted.classes).take(raw > _ZERO if raw.ndim == 1 else raw.argmax(axis=1))


def _decisions(fitted: FittedModel, raw: Floats) -> Floats:
    is_pair = raw.shape[1:] == (2,) and fitted.ensemble.objective == "softmax"
    return raw[:, 1] - raw[:, 0] if is_pair else raw
