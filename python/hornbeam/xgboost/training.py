"""`train` and `cv`, under XGBoost's name for their module."""

from hornbeam.xgboost._cross_validation import CVPack, cv
from hornbeam.xgboost._training import train

__all__ = ["CVPack", "cv", "train"]
