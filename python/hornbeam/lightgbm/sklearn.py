"""The scikit-learn estimators."""

from hornbeam.lightgbm._estimator import LGBMModel
from hornbeam.lightgbm._estimators import LGBMClassifier, LGBMRanker, LGBMRegressor
from hornbeam.lightgbm._train import train

__all__ = ["LGBMClassifier", "LGBMModel", "LGBMRanker", "LGBMRegressor", "train"]

_LGBMModelBase = LGBMModel  # MLflow logs the fits of its subclasses.

for _kind in LGBMClassifier, LGBMModel, LGBMRanker, LGBMRegressor:  # As in basic.py.
    _kind.__module__ = __name__
