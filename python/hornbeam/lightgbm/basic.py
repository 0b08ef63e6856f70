"""Data, boosters, errors and logging."""

from hornbeam.lightgbm._booster import Booster
from hornbeam.lightgbm._dataset import Dataset
from hornbeam.lightgbm._features import Sequence
from hornbeam.lightgbm._messages import LGBMDeprecationWarning, LightGBMError, register_logger
from hornbeam.lightgbm._results import EvalResult

__all__ = [
    "Booster",
    "Dataset",
    "EvalResult",
    "LGBMDeprecationWarning",
    "LightGBMError",
    "Sequence",
    "register_logger",
]

# Pickles then name no private module, and tools that read a type's name find the ending they know.
for _kind in Booster, Dataset, EvalResult, LightGBMError, Sequence:
    _kind.__module__ = __name__
