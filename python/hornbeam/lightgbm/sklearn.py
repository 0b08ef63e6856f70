"""The scikit-learn estimators."""

from hornbeam.lightgbm._estimator import LGBMModel
from hornbeam.lightgbm._estimators import LGBMClassifier, LGBMRanker, LGBMRegressor

__all__ = ["LGBMClassifier", "LGBMModel", "LGBMRanker", "LGBMRegressor"]
