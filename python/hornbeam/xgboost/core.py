"""The data and the model, under XGBoost's name for their module."""

from types import SimpleNamespace

from hornbeam.xgboost._batches import DataIter
from hornbeam.xgboost._booster import Booster
from hornbeam.xgboost._categories import Categories
from hornbeam.xgboost._dmatrix import DMatrix, ExtMemQuantileDMatrix, QuantileDMatrix
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost._version import build_info
from hornbeam.xgboost.objective import Objective

__all__ = [
    "Booster",
    "Categories",
    "DMatrix",
    "DataIter",
    "ExtMemQuantileDMatrix",
    "Objective",
    "QuantileDMatrix",
    "XGBoostError",
    "build_info",
]

# Pickles then name no private module, and tools that read a type's name find the ending they know.
for _kind in Booster, DataIter, DMatrix, ExtMemQuantileDMatrix, QuantileDMatrix, XGBoostError:
    _kind.__module__ = "hornbeam.xgboost.core"

# onnxmltools looks for this symbol to tell that XGBoost is recent, and never calls it.
_LIB = SimpleNamespace(XGBoosterDumpModelEx=None)
