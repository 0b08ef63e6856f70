"""The scikit-learn estimators, under XGBoost's name for their module."""

from hornbeam.xgboost._booster import Booster
from hornbeam.xgboost._dmatrix import DMatrix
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
    "Booster",
    "DMatrix",
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
    "train",
]

# As in core.py.
for _kind in XGBClassifier, XGBModel, XGBRanker, XGBRegressor, XGBRFClassifier, XGBRFRegressor:
    _kind.__module__ = "hornbeam.xgboost.sklearn"
