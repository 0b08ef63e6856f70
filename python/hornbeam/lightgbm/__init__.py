"""LightGBM's Python API on hornbeam's engine: `from hornbeam import lightgbm as lgb`."""

from hornbeam.lightgbm import compat as compat
from hornbeam.lightgbm.basic import Booster, Dataset, EvalResult, Sequence, register_logger
from hornbeam.lightgbm.callback import (
    EarlyStopException,
    early_stopping,
    log_evaluation,
    print_evaluation,
    record_evaluation,
    reset_parameter,
)
from hornbeam.lightgbm.dask import DaskLGBMClassifier, DaskLGBMRanker, DaskLGBMRegressor
from hornbeam.lightgbm.engine import CVBooster, cv, train
from hornbeam.lightgbm.plotting import (
    create_tree_digraph,
    plot_importance,
    plot_metric,
    plot_split_value_histogram,
    plot_tree,
)
from hornbeam.lightgbm.sklearn import LGBMClassifier, LGBMModel, LGBMRanker, LGBMRegressor

__version__ = "4.7.0"  # Of the API that this follows.
__all__ = [
    "Booster",
    "CVBooster",
    "DaskLGBMClassifier",
    "DaskLGBMRanker",
    "DaskLGBMRegressor",
    "Dataset",
    "EarlyStopException",
    "EvalResult",
    "LGBMClassifier",
    "LGBMModel",
    "LGBMRanker",
    "LGBMRegressor",
    "Sequence",
    "create_tree_digraph",
    "cv",
    "early_stopping",
    "log_evaluation",
    "plot_importance",
    "plot_metric",
    "plot_split_value_histogram",
    "plot_tree",
    "print_evaluation",
    "record_evaluation",
    "register_logger",
    "reset_parameter",
    "train",
]
