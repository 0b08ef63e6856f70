"""XGBoost's Python API on hornbeam's engine: `from hornbeam import xgboost as xgb`."""

import importlib
from typing import TYPE_CHECKING

from hornbeam.xgboost import collective, interpret
from hornbeam.xgboost._version import VERSION, build_info
from hornbeam.xgboost.config import config_context, get_config, set_config
from hornbeam.xgboost.core import Booster, DataIter, DMatrix, ExtMemQuantileDMatrix, QuantileDMatrix
from hornbeam.xgboost.plotting import plot_importance, plot_tree, to_graphviz
from hornbeam.xgboost.training import cv, train

__version__ = VERSION
__all__ = [
    "Booster",
    "DMatrix",
    "DataIter",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
    "build_info",
    "collective",
    "config_context",
    "cv",
    "get_config",
    "interpret",
    "plot_importance",
    "plot_tree",
    "set_config",
    "to_graphviz",
    "train",
]

# These import scikit-learn, which takes far longer than loading a model or a small fit.
_LAZY_MODULES = ("compat", "sklearn")
_LEFT_OUT = ("RabitTracker", "dask", "federated", "rabit", "spark", "tracker")

if TYPE_CHECKING:
    from hornbeam.xgboost.sklearn import (
        XGBClassifier,
        XGBModel,
        XGBRanker,
        XGBRegressor,
        XGBRFClassifier,
        XGBRFRegressor,
    )
else:

    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return importlib.import_module(f"{__name__}.{name}")
        if name in __all__:
            return getattr(__getattr__("sklearn"), name)
        advice = ": the drop-in trains on one machine, and hornbeam.dask on a cluster"
        reason = advice if name in _LEFT_OUT else ""
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}{reason}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, *_LAZY_MODULES})
