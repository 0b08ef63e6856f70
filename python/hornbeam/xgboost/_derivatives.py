"""Gradients and hessians that the user computes."""

import warnings
from collections.abc import Callable
from typing import Any

from hornbeam._inputs._arrays import Array
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost._inputs import read_numbers
from hornbeam.xgboost.objective import Objective, TreeObjective


def call(objective: Callable[..., Any], iteration: int, margins: Array, data: DMatrix) -> Any:
    if not isinstance(objective, Objective):
        return objective(margins, data)
    grad, hess = objective(iteration, margins, data)
    if isinstance(objective, TreeObjective) and objective.split_grad(iteration, grad, hess):
        raise XGBoostError("split_grad is not supported: hornbeam has no vector leaves")
    return grad, hess


def by_row(given: Any, rows: int, what: str) -> Array:
    values = read_numbers(given, what)
    if values.shape[:1] == (rows,):
        return values
    if values.size % rows or values.size != max(values.shape, default=0):
        raise XGBoostError(f"{what} has shape {values.shape}, but there are {rows} rows")
    warnings.warn(
        "Since 2.1.0, the shape of the gradient and hessian is required to be "
        "(n_samples, n_targets) or (n_samples, n_classes).",
        FutureWarning,
        stacklevel=2,
    )
    return values.reshape(rows, -1)
