"""The scikit-learn estimators."""

from hornbeam.lightgbm._estimator import LGBMModel
from hornbeam.lightgbm._estimators import LGBMClassifier, LGBMRanker, LGBMRegressor

__all__ = ["LGBMClassifier", "LGBMModel", "LGBMRanker", "LGBMRegressor"]

# As in basic.py.
for _kind in LGBMClassifier, LGBMModel, LGBMRanker, LGBMRegressor:
    _kind.__module__ = __name__
