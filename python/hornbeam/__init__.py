"""Gradient boosted trees that give the same model on every CPU and GPU."""

import importlib
from typing import TYPE_CHECKING

from hornbeam._about import describe_machine, describe_parameters
from hornbeam._callbacks import Progress
from hornbeam._classifier import Classifier
from hornbeam._core import DeviceError, instruction_set
from hornbeam._dataset import Dataset
from hornbeam._dependence import PartialDependence
from hornbeam._loading import load_model
from hornbeam._ranker import Ranker
from hornbeam._regressor import Regressor
from hornbeam._report import FitReport, Stretch, WorkerReport
from hornbeam._trees import Tree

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
    "instruction_set",
    "load_model",
]

# These import scikit-learn, which takes far longer than loading a model or a small fit.
_LAZY_MODULES = {
    "GridSearchCV": "hornbeam._search",
    "RandomizedSearchCV": "hornbeam._search",
    "cross_validate": "hornbeam._cross_validation",
}

if TYPE_CHECKING:
    from hornbeam import dask as dask
    from hornbeam import plot as plot
    from hornbeam._cross_validation import cross_validate
    from hornbeam._search import GridSearchCV, RandomizedSearchCV
else:

    def __getattr__(name: str) -> object:
        if name in ("dask", "plot"):  # Not in __all__ or dir(), as they need optional packages.
            return importlib.import_module(f"hornbeam.{name}")
        if name not in _LAZY_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY_MODULES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY_MODULES})
