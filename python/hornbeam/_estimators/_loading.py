"""Turns a model file back into an estimator."""

from hornbeam._estimators._classifier import Classifier
from hornbeam._estimators._ranker import Ranker
from hornbeam._estimators._regressor import Regressor
from hornbeam._model._fitted import FilePath, FittedModel, saved_values

_KINDS: list[type[Classifier | Ranker | Regressor]] = [Classifier, Ranker, Regressor]


def load_model(path: FilePath) -> Classifier | Ranker | Regressor:
    """Read a file that save_model wrote, a checkpoint, or a model of XGBoost or LightGBM.

    The content decides which it is. No code from the file is run.

    The estimator has the saved parameters, labels and columns. Parameters that cannot change the
    model, such as the device, start from their defaults.
    """
    fitted = FittedModel.load(path)
    kind = next(kind for kind in _KINDS if kind._task is fitted.ensemble.task)
    saved = saved_values(fitted.ensemble, "parameters")
    estimator = kind(**{name: value for name, value in saved.items() if name in kind._defaults})
    estimator._fitted = fitted
    return estimator
