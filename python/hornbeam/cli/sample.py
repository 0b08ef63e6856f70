"""The rows of a file that `explain` keeps."""

import functools
from typing import Any

import numpy as np

from hornbeam.cli.features import join_rows, take_rows
from hornbeam.cli.text import counted

SAMPLED_ROWS = 2000


class Sample:
    """The row that was asked for, or a fair sample of the rows so far."""

    def __init__(self, row: int | None) -> None:
        self._row = row
        self._keys = np.empty(0)
        self.rows = self.size = 0  # Of the file, and of the sample.
        self.X: Any = None
        self.shap_values: Any = None  # If they were found on the way.

    def add(self, X: Any, rows: int) -> None:
        joined = X if self.X is None else join_rows(self.X, X)
        self.rows, self.size = self.rows + rows, self.size + rows
        most = 1 if self._row else SAMPLED_ROWS
        if self.size <= most:
            self.X = joined
            return
        places = np.arange(self.rows - self.size + len(self._keys), self.rows) + 1
        fresh = places != self._row if self._row else self._random.random(len(places))
        keys = np.concatenate([self._keys, fresh])
        kept = np.sort(np.argsort(keys)[:most])
        self.X, self._keys, self.size = take_rows(joined, kept), keys[kept], most

    @functools.cached_property
    def _random(self) -> "np.random.Generator":
        """A short file is spared its import."""
        return np.random.default_rng(0)

    def __str__(self) -> str:
        return f"{self.size:,} of " * (self.size < self.rows) + counted(self.rows, "row")
