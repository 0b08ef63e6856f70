"""Training and cross-validation."""

from hornbeam.lightgbm._cv import CVBooster, cv
from hornbeam.lightgbm._train import train

__all__ = ["CVBooster", "cv", "train"]

CVBooster.__module__ = __name__  # As in basic.py.
