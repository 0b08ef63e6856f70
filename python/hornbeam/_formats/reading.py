"""What the readers share: checks of values that may be damaged."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array

MOST_OUTPUTS = _core.MAX_CLASSES
MOST_FEATURES = _core.MAX_FEATURES
LARGEST_INT32 = 2**31 - 1


class Purpose(NamedTuple):
    """The engine's nearest to a peer's objective."""

    task: _core.Task
    objective: str

    @classmethod
    def regression(cls, objective: str = "squared_error") -> "Purpose":
        return cls(_core.Task.REGRESSION, objective)


@contextlib.contextmanager
def naming_the_file(library: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ValueError(f"cannot read the {library} model: it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"cannot read the {library} model: {error}") from None


def count(text: Any, name: str, least: int, most: int) -> int:
    is_digits = isinstance(text, str) and text.isascii() and text.isdigit() and len(text) < 20
    if not (is_digits and least <= int(text) <= most):
        raise ValueError(f"{name} must be a whole number from {least} to {most}; got {text!r:.40}")
    return int(text)


def whole(values: Array, name: str, least: int, most: int) -> Array:
    if not ((values >= least) & (values <= most) & (values == np.floor(values))).all():
        raise ValueError(f"{name} must hold whole numbers from {least} to {most}")
    return values.astype(np.int32 if most <= LARGEST_INT32 else np.int64)


def require_sizes(starts: Array, sizes: Array, name: str) -> None:
    if len(wrong := np.flatnonzero(np.diff(starts) != sizes)):
        tree = wrong[0]
        found = starts[tree + 1] - starts[tree]
        raise ValueError(f"{name} of tree {tree} has {found} values, and should have {sizes[tree]}")
