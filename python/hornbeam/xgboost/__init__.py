"""XGBoost's Python API on hornbeam's engine: `from hornbeam import xgboost as xgb`."""

from hornbeam.xgboost import callback
from hornbeam.xgboost._version import VERSION
from hornbeam.xgboost.config import config_context, get_config, set_config
from hornbeam.xgboost.core import *
from hornbeam.xgboost.training import cv, train

__version__ = VERSION
