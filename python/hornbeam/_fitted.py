"""Everything that a fit produces, and the part of it that a model file holds."""

import json
import os
from typing import NamedTuple, Self

import numpy as np

from hornbeam import _core, _labels
from hornbeam._arrays import Array

FilePath = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_CLASSES = "classes"
_FEATURE_NAMES = "feature_names"


class Evaluation(NamedTuple):
    losses: dict[str, dict[str, list[float]]]  # By set, by metric, by round.
    best_round: int | None = None
    best_loss: float | None = None

    @classmethod
    def from_history(cls, history: _core.History) -> Self:
        curves = history.losses
        losses = {f"validation_{i}": {history.metric: curve} for i, curve in enumerate(curves)}
        if history.best_round < 0:
            return cls(losses)
        return cls(losses, history.best_round, curves[-1][history.best_round])


class FittedModel(NamedTuple):
    """An estimator swaps this in with one assignment, so it is never half fitted."""

    ensemble: _core.Ensemble
    feature_names: list[str] | None
    classes: Array | None
    evaluation: Evaluation

    def save(self, path: FilePath) -> None:
        attributes = {}
        if self.feature_names is not None:
            attributes[_FEATURE_NAMES] = json.dumps(self.feature_names)
        if self.classes is not None:
            attributes[_CLASSES] = _labels.classes_to_json(self.classes)
        self.ensemble.save(os.fsencode(path), attributes)

    @classmethod
    def from_saved(cls, ensemble: _core.Ensemble) -> Self:
        return cls(ensemble, _saved_names(ensemble), _saved_classes(ensemble), Evaluation({}))


def _saved_names(ensemble: _core.Ensemble) -> list[str] | None:
    text = ensemble.attributes.get(_FEATURE_NAMES)
    if text is None:
        return None
    names = [str(name) for name in json.loads(text)]
    if not len(names) == len(set(names)) == ensemble.features:
        raise ValueError(f"expected {ensemble.features} distinct feature names")
    return names


def _saved_classes(ensemble: _core.Ensemble) -> Array | None:
    if ensemble.objective is _core.Objective.SQUARED_ERROR:
        return None
    count = max(2, ensemble.outputs)
    text = ensemble.attributes.get(_CLASSES)
    # A model that was trained from C++ knows its classes only by number.
    classes = np.arange(count) if text is None else _labels.classes_from_json(text)
    if classes.shape != (count,):
        raise ValueError(f"expected {count} class labels")
    return classes
