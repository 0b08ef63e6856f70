"""`train` and `cv`, under XGBoost's name for their module."""

from hornbeam.xgboost._booster import Booster
from hornbeam.xgboost._cross_validation import CVPack, cv
from hornbeam.xgboost._training import train

__all__ = ["Booster", "CVPack", "cv", "train"]
