"""Turns a model file back into an estimator."""

import os

from hornbeam import _core, _parameters
from hornbeam._classifier import Classifier
from hornbeam._fitted import FilePath, FittedModel
from hornbeam._regressor import Regressor


def load_model(path: FilePath) -> Classifier | Regressor:
    """Read a file that save_model wrote. It runs no code from the file.

    The estimator has the saved parameters, labels and feature names. Parameters that cannot
    change the model, such as the device, start from their defaults.
    """
    ensemble = _core.Ensemble.load(os.fsencode(path))
    try:
        fitted = FittedModel.from_saved(ensemble)
        kind = Regressor if fitted.classes is None else Classifier
        estimator = kind(**_parameters.parse_saved(ensemble.attributes.get("parameters", "")))
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"cannot use the attributes of {os.fsdecode(path)}: {error}") from error
    estimator._fitted = fitted
    return estimator
