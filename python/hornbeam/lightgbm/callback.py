"""Callbacks for train, cv and fit."""

from hornbeam.lightgbm._callbacks import (
    CallbackEnv,
    EarlyStopException,
    log_evaluation,
    print_evaluation,
    record_evaluation,
    reset_parameter,
)
from hornbeam.lightgbm._early_stopping import early_stopping
from hornbeam.lightgbm._results import EvalResult

__all__ = [
    "CallbackEnv",
    "EarlyStopException",
    "EvalResult",
    "early_stopping",
    "log_evaluation",
    "print_evaluation",
    "record_evaluation",
    "reset_parameter",
]
