"""Errors, warnings and log lines."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

from hornbeam.compat._errors import ErrorBoundary


class LightGBMError(Exception):
    """Raised where LightGBM's native library would report an error."""


class LGBMDeprecationWarning(FutureWarning):
    """For what LightGBM has deprecated."""


engine_errors = ErrorBoundary(LightGBMError)


def warn_the_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """The warning points at the first line outside hornbeam."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("hornbeam."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


_outlets: dict[str, Callable[[str], object]] = {"info": print, "warning": warn_the_caller}


def register_logger(
    logger: Any, info_method_name: str = "info", warning_method_name: str = "warning"
) -> None:
    """Send log lines and warnings to these two methods of `logger`."""
    names = (info_method_name, warning_method_name)
    methods: list[Any] = [getattr(logger, name, None) for name in names]
    if not all(map(callable, methods)):
        raise TypeError(f"the logger, a {type(logger).__name__}, lacks one of the methods {names}")
    _outlets["info"], _outlets["warning"] = methods


def log_info(message: str) -> None:
    _outlets["info"](message)


def log_warning(message: str) -> None:
    _outlets["warning"](message)
