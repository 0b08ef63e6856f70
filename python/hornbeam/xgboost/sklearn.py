"""The scikit-learn estimators, under XGBoost's name for their module."""

from hornbeam.xgboost._estimators import (
    XGBClassifier,
    XGBRanker,
    XGBRegressor,
    XGBRFClassifier,
    XGBRFRegressor,
)
from hornbeam.xgboost._model import XGBModel
from hornbeam.xgboost._training import train

__all__ = [
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
    "train",
]

for _name in __all__[:-1]:  # As in core.py.
    globals()[_name].__module__ = "hornbeam.xgboost.sklearn"
