"""The names that other libraries import from XGBoost's module of this name."""

from sklearn.base import BaseEstimator as XGBModelBase
from sklearn.base import ClassifierMixin as XGBClassifierBase
from sklearn.base import RegressorMixin as XGBRegressorBase
from sklearn.model_selection import StratifiedKFold as XGBStratifiedKFold

__all__ = [
    "SKLEARN_INSTALLED",
    "XGBClassifierBase",
    "XGBModelBase",
    "XGBRegressorBase",
    "XGBStratifiedKFold",
]

SKLEARN_INSTALLED = True
