"""Joins columns into lines of text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._data_files.table import NDArray, thread_count


class Texts(NamedTuple):
    codes: NDArray[np.int64]  # For each row, a place in `written`.
    written: list[str]


def join_cells(
    columns: Sequence[tuple[str, NDArray[Any] | Texts]],
    ending: str,
    not_finite: str = "",
    threads: int | None = None,
) -> list[bytes]:
    """The lines, in pieces. A column is what comes before each of its cells, and the cells.

    Numbers are written as `repr` writes them, unless `not_finite` has a text for them.
    """
    given = [
        (before, *cells) if isinstance(cells, Texts) else (before, np.asarray(cells, np.float64))
        for before, cells in columns
    ]
    return _core.join_cells(given, ending, not_finite, thread_count(threads))
