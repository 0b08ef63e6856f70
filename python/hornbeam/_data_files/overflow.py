"""Moves a table that is too large for memory, and the work on it, to scratch files."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from hornbeam._data_files.table import Column, NDArray
from hornbeam._inputs._vocabulary import MISSING
from hornbeam._large_data._free_memory import free_memory
from hornbeam._large_data._scratch import Scratch
from hornbeam._large_data._stored import GrowingArray, GrowingCodes

# What a command needs to train on a table in memory, at most.
_BYTES_PER_CELL, _BYTES_PER_ROW = 20, 100


class Overflow(ExitStack):
    """Once it has taken a table, the thread allocates from scratch files until this is closed."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self._chosen = None if folder is None else Scratch.checked(folder)
        self._memory = free_memory()
        self._scratch: Scratch | None = None
        self._has_begun = False

    @property
    def folder(self) -> str | None:
        return self._chosen.folder if self._chosen else None

    @property
    def notes(self) -> list[str]:
        if self._scratch is None:
            return []
        return [f"The data is too large for memory, so it is kept in {self._scratch.folder}."]

    def is_needed(self, rows: int, columns: int) -> bool:
        return self._has_begun or rows * (_BYTES_PER_CELL * columns + _BYTES_PER_ROW) > self._memory

    def join(self, parts: Iterable[list[Column]], rows: int) -> list[Column]:
        """As if they had been fetched at once, except that numbers may be float32."""
        self._scratch = scratch = self._scratch or self._chosen or Scratch.checked(None)
        joined: list[_Joined] = []
        for part in parts:
            joined = joined or [_Joined(column, rows) for column in part]
            narrow = list(map(_narrowed, part))
            with scratch.storing():
                for held, column in zip(joined, narrow, strict=True):
                    held.append(column)
        with scratch.storing():
            return [held.column() for held in _emptying(joined)]

    def begin(self) -> None:
        """For when the reader has given its own memory back."""
        if self._scratch and not self._has_begun:
            self._has_begun = True
            self.enter_context(self._scratch.reading())
            self.enter_context(self._scratch.fitting())


class _Joined:
    def __init__(self, first: Column, rows: int) -> None:
        self._like = first._replace(values=np.empty(0))
        self._held = GrowingCodes(rows) if first.kind == "category" else GrowingArray(rows)

    def append(self, part: Column) -> None:
        if isinstance(self._held, GrowingCodes):
            self._held.append(part.values, list(part.categories))
        else:
            self._held.append(part.values)

    def column(self) -> Column:
        if isinstance(self._held, GrowingArray):
            return self._like._replace(values=self._held.values())
        categories = sorted(self._held.places)
        ranks = {category: rank for rank, category in enumerate(categories)}
        numbers = _as_singles(np.array([*map(ranks.get, self._held.places), np.nan]))
        values = numbers[self._held.codes.values()]
        return self._like._replace(values=values, categories=tuple(categories))


def _emptying(joined: list[_Joined]) -> Iterator[_Joined]:
    """So that a column's codes are released as soon as it is finished."""
    while joined:
        yield joined.pop(0)


def _narrowed(part: Column) -> Column:
    if part.kind == "category":
        return part._replace(values=np.nan_to_num(part.values, nan=MISSING).astype(np.int32))
    return (
        part._replace(values=_as_singles(part.values))
        if part.kind in ("number", "boolean")
        else part
    )


def _as_singles(values: NDArray[np.float64]) -> NDArray[np.floating]:
    """If that changes none."""
    with np.errstate(over="ignore"):
        singles = values.astype(np.float32)
    return singles if ((singles == values) | (values != values)).all() else values
