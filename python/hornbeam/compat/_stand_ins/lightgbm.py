"""What `import lightgbm` finds after hornbeam.compat.install()."""

from hornbeam.compat import _stand_in_for
from hornbeam.lightgbm import Booster, LGBMClassifier, LGBMRanker, LGBMRegressor

_stand_in_for("lightgbm")

# MLflow saves and trusts a model by the full name of its class.
Booster.__module__ = "lightgbm.basic"
LGBMClassifier.__module__ = LGBMRanker.__module__ = LGBMRegressor.__module__ = "lightgbm.sklearn"
