"""What is read from a file, and how the user names its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

_MOST_NAMES_LISTED = 20


@dataclass(frozen=True)
class Hints:
    """The user's word on what would otherwise be inferred."""

    header: bool | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    categorical: Sequence[str] = ()
    dates: str | None = None
    counts_from_zero: bool = False  # LibSVM indices do, even in a file where none is zero.


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "datetime", "category"]
    values: NDArray[np.float64]  # Numbers, seconds since 1970 or category indices; NaN if missing.
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    notes: Sequence[str]  # Everything that was skipped or assumed.

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


@dataclass(frozen=True)
class SparseTable:
    features: Any  # A SciPy CSR matrix.
    targets: NDArray[np.float64]
    queries: NDArray[np.int64] | None


def name_by_position(index: int) -> str:
    return f"column{index + 1}"


def find_column(names: Sequence[str], wanted: str) -> int:
    """Tries the exact name, then any letter case, then a position from 1."""
    exact = [i for i, name in enumerate(names) if name == wanted]
    loose = [i for i, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    matches = exact or loose
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = " and ".join(str(i + 1) for i in matches)
        raise ValueError(f"{wanted!r} names columns {positions}: give the position instead")
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    if all(name == name_by_position(i) for i, name in enumerate(names)):
        raise ValueError(
            f"there is no column {wanted!r}, as the file seems to have no header: "
            f"give a position from 1 to {len(names)}, or pass --header"
        )
    raise ValueError(f"there is no column {wanted!r} among {list_names(names)}")


def list_names(names: Sequence[str]) -> str:
    listed = ", ".join(map(repr, names[:_MOST_NAMES_LISTED]))
    others = len(names) - _MOST_NAMES_LISTED
    return f"{listed} and {others:,} more" if others > 0 else listed
