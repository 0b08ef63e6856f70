"""Settings that apply to every booster in a thread."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from hornbeam.xgboost._errors import XGBoostError

__all__ = ["config_context", "get_config", "set_config"]

_DEFAULTS = {"nthread": 0, "use_cuda_async_pool": False, "use_rmm": False, "verbosity": 1}


class _Settings(threading.local):
    values: dict[str, Any] = _DEFAULTS  # Replaced, and never changed.


settings = _Settings()


def get_config() -> dict[str, Any]:
    """Return the current settings."""
    return dict(settings.values)


def set_config(**new_config: Any) -> None:
    """Change settings: `verbosity` 0 silences warnings, and `nthread` is the default for boosters.

    `use_rmm` and `use_cuda_async_pool` are accepted. hornbeam manages a GPU's memory itself.
    """
    changes = {name: value for name, value in new_config.items() if value is not None}
    if unknown := sorted(changes.keys() - _DEFAULTS.keys()):
        raise XGBoostError(
            f"there is no global setting {unknown[0]!r}: choose one of {[*_DEFAULTS]}"
        )
    for name, value in changes.items():
        if not str(value).removeprefix("-").isdecimal() and not isinstance(value, bool):
            raise XGBoostError(f"{name} must be a whole number or a boolean; got {value!r}")
        changes[name] = type(_DEFAULTS[name])(int(value))
    if not 0 <= changes.get("verbosity", 0) <= 3:
        raise XGBoostError(f"verbosity must be from 0 to 3; got {changes['verbosity']}")
    settings.values = settings.values | changes


@contextlib.contextmanager
def config_context(**new_config: Any) -> Iterator[None]:
    """Change settings for a block. All of them are restored at its end."""
    before = settings.values
    set_config(**new_config)
    try:
        yield
    finally:
        settings.values = before
