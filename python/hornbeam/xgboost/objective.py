"""Custom objectives that are told the round."""

from abc import ABC, abstractmethod
from typing import Any

from hornbeam._inputs._arrays import Array
from hornbeam.xgboost._dmatrix import DMatrix

__all__ = ["Objective", "TreeObjective"]


class Objective(ABC):
    @abstractmethod
    def __call__(self, iteration: int, y_pred: Any, dtrain: DMatrix) -> tuple[Array, Array]:
        """Return the gradients and hessians at the margins `y_pred`."""


class TreeObjective(Objective):
    def split_grad(self, iteration: int, grad: Any, hess: Any) -> tuple[Array, Array] | None:
        """It must return None: other derivatives for splits need vector leaves."""
        return None
