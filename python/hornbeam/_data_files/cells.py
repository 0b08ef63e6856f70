"""The requested columns of a source, in blocks of rows. What is not held is read anew."""

import itertools
import math
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from hornbeam._data_files.sources import Source
from hornbeam._data_files.spellings import MARKS, Speller
from hornbeam._data_files.table import Column, Hints, Kind, NDArray, Request, thread_count, tidy

# A column is read as values, with the decimal mark "point" or "comma", or else as WORDS.
WORDS = "words"
Plan = Mapping[int, str]
_CELLS_PER_SLAB = 1 << 22


class Part(NamedTuple):
    """A column's share of a block."""

    array: NDArray[Any]  # Values, or each row's place in `found`.
    # For values, the first cell of each spelling: with a "word", the values are not to be used.
    # Or else the distinct cells.
    found: Any


class Reading(NamedTuple):
    """How a column is fetched."""

    kind: Kind
    mode: str | None  # None if every value is missing.
    # Takes the values, or else the distinct cells as `Cells.clean` leaves them.
    convert: Callable[[Any], NDArray[np.float64]] = np.asarray


class Cells:
    def __init__(
        self,
        source: Source,
        requests: Sequence[Request],
        hints: Hints,
        rows_per_block: int,
        holds_values: bool,
    ) -> None:
        """A lone block is held whole. Of several, at most the values are, as words may be long."""
        self.source, self.requests, self._step = source, requests, rows_per_block
        self._threads = thread_count(hints.threads)
        self._held: dict[tuple[int, str], list[Part]] = {}
        self._holds_values = holds_values
        self.rows = source.counts.rows
        self.speller = Speller(hints.missing)
        self.names = [source.heading.names[request.position] for request in requests]
        self.types = [source.types[request.position] for request in requests]
        self.units: dict[int, str] = {}  # Of the columns that are undressed.

    def is_held(self, mode: str) -> bool:
        return self.rows <= self._step or (self._holds_values and mode != WORDS)

    def scan(self, plan: Plan, is_last: bool = False) -> Generator[dict[int, Part], None, None]:
        """In the file's order. The first scan checks the rows, even if it has no columns."""
        lacking = {i: mode for i, mode in plan.items() if (i, mode) not in self._held}
        held = {i: self._held[i, mode] for i, mode in plan.items() if i not in lacking}
        self._held = {key: parts for key, parts in self._held.items() if key[0] not in lacking}
        kept = {
            key: list[Part]() for key in lacking.items() if self.is_held(key[1]) and not is_last
        }
        with closing(self._read(lacking)) as fresh:
            for index in range(math.ceil(self.rows / self._step)):
                block = next(fresh) if lacking or not held else {}
                for (column, _), parts in kept.items():
                    parts.append(block[column])
                block |= {i: parts.pop(0) if is_last else parts[index] for i, parts in held.items()}
                yield block
        self._held |= kept

    def clean(self, column: int, cells: list[str]) -> list[str]:
        """Without spaces around them, and less any dress."""
        stripped = list(map(str.strip, cells))
        if column not in self.units:
            return stripped
        return [self.speller.undress(cell, self.units[column]) for cell in stripped]

    def find_stray(
        self, column: int, convert: Callable[[list[str]], NDArray[np.float64]]
    ) -> str | None:
        """A cell that is not missing, but is converted to NaN."""
        with closing(self._read({column: WORDS})) as blocks:
            for block in blocks:
                cells = self.clean(column, block[column].found)
                strays = (cells[index] for index in np.flatnonzero(np.isnan(convert(cells))))
                if found := [cell for cell in strays if cell.lower() not in self.speller.missing]:
                    return min(found)
        return None

    def fetch(self, readings: Sequence[Reading]) -> Generator[list[Column], None, None]:
        plan = {column: each.mode for column, each in enumerate(readings) if each.mode}
        with closing(self.scan(plan, is_last=True)) as blocks:
            for first, block in zip(range(0, self.rows, self._step), blocks, strict=True):
                rows = min(self._step, self.rows - first)
                yield [
                    self._finish(column, reading, block.pop(column))
                    if reading.mode
                    else Column(self.names[column], reading.kind, np.full(rows, np.nan))
                    for column, reading in enumerate(readings)
                ]

    def _read(self, plan: Plan) -> Generator[dict[int, Part], None, None]:
        modes = list(plan.values())
        positions = [self.requests[column].position for column in plan]
        with self.source.open(positions, [mode == WORDS for mode in modes]) as (reader, places):
            marks = [MARKS.get(mode, ".") for mode in modes]
            for first in range(0, self.rows, self._step):
                rows = min(self._step, self.rows - first)
                arrays = _empty_columns(modes, rows)
                wanted = list(zip(places, marks, arrays, strict=True))
                found = reader.read(wanted, rows, self.speller.engine, self._threads)
                block = dict(zip(plan, map(Part, arrays, found), strict=True))
                del arrays, wanted, found  # So that each part is freed as soon as it is used.
                yield block

    def _finish(self, column: int, reading: Reading, part: Part) -> Column:
        name, (kind, mode, convert) = self.names[column], reading
        if kind == "text":
            return Column(name, kind, np.array(part.found, object)[part.array])
        if kind == "category":
            numbers, categories = self._number(part.found)
            return Column(name, kind, numbers[part.array], categories)
        if mode == WORDS:
            values = convert(self.clean(column, part.found))[part.array]
            return Column(name, kind, values, unit=self.units.get(column, ""))
        if "word" in part.found or "local date" in part.found:
            raise ValueError("it changed while it was read")
        return Column(name, kind, convert(part.array))

    def _number(self, cells: list[str]) -> tuple[NDArray[np.float64], tuple[str, ...]]:
        """Among words, "NA" and "None" are words too: Namibia, or no garage."""
        words, missing = list(map(tidy, cells)), self.speller.declared_missing
        categories = sorted({word for word in words if word.lower() not in missing})
        places = {category: place for place, category in enumerate(categories)}
        return np.array([places.get(word, np.nan) for word in words], float), tuple(categories)


def _empty_columns(modes: Sequence[str], rows: int) -> list[NDArray[Any]]:
    """Short columns of values share slabs, which are large enough for NumPy to get huge pages."""
    count, step = len(modes) - modes.count(WORDS), max(1, _CELLS_PER_SLAB // rows)
    slabs = (np.empty((min(step, count - first), rows)) for first in range(0, count, step))
    values = itertools.chain.from_iterable(slabs)
    return [np.empty(rows, np.int64) if mode == WORDS else next(values) for mode in modes]
