"""The scikit-learn estimators, under XGBoost's name for their module."""

from hornbeam.xgboost._estimators import (
    XGBClassifier,
    XGBRanker,
    XGBRegressor,
    XGBRFClassifier,
    XGBRFRegressor,
)
from hornbeam.xgboost._model import XGBModel

__all__ = [
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
]

for _name in __all__:  # As in core.py.
    globals()[_name].__module__ = "hornbeam.xgboost.sklearn"
