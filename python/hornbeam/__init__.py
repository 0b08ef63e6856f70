"""Gradient boosted trees that give the same model on every CPU and GPU."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0.dev0"
__all__ = [
    "Classifier",
    "Dataset",
    "DeviceError",
    "FitReport",
    "GridSearchCV",
    "PartialDependence",
    "Progress",
    "RandomizedSearchCV",
    "Ranker",
    "Regressor",
    "Stretch",
    "Tree",
    "WorkerReport",
    "cross_validate",
    "describe_machine",
    "describe_parameters",
    "fit_each",
    "instruction_set",
    "load_model",
]

# Each name is imported when it is first used. The searches bring scikit-learn, which takes far
# longer than a small fit, and the command must prepare the process before NumPy is imported.
_MODULES = {
    "Classifier": "_estimators._classifier",
    "Dataset": "_fitting._dataset",
    "DeviceError": "_core",
    "FitReport": "_model._report",
    "GridSearchCV": "_tuning._search",
    "PartialDependence": "_predicting._dependence",
    "Progress": "_fitting._callbacks",
    "RandomizedSearchCV": "_tuning._search",
    "Ranker": "_estimators._ranker",
    "Regressor": "_estimators._regressor",
    "Stretch": "_model._report",
    "Tree": "_model._trees",
    "WorkerReport": "_model._report",
    "cross_validate": "_tuning._cross_validation",
    "describe_machine": "_about",
    "describe_parameters": "_about",
    "fit_each": "_tuning._fit_each",
    "instruction_set": "_core",
    "load_model": "_estimators._loading",
}

if TYPE_CHECKING:
    from hornbeam import dask as dask
    from hornbeam import plot as plot
    from hornbeam._about import describe_machine, describe_parameters
    from hornbeam._core import DeviceError, instruction_set
    from hornbeam._estimators._classifier import Classifier
    from hornbeam._estimators._loading import load_model
    from hornbeam._estimators._ranker import Ranker
    from hornbeam._estimators._regressor import Regressor
    from hornbeam._fitting._callbacks import Progress
    from hornbeam._fitting._dataset import Dataset
    from hornbeam._model._report import FitReport, Stretch, WorkerReport
    from hornbeam._model._trees import Tree
    from hornbeam._predicting._dependence import PartialDependence
    from hornbeam._tuning._cross_validation import cross_validate
    from hornbeam._tuning._fit_each import fit_each
    from hornbeam._tuning._search import GridSearchCV, RandomizedSearchCV
else:

    def __getattr__(name: str) -> object:
        if name in ("dask", "plot"):  # Not in __all__ or dir(), as they need optional packages.
            return importlib.import_module(f"hornbeam.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"hornbeam.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
