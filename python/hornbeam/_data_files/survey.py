"""How a column's cells are spelled, in memory that does not grow with the file."""

import itertools
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._data_files import spellings
from hornbeam._data_files.dates import Calendar

_MOST_HASHES = 1 << 16


class Tally(NamedTuple):
    cells: int
    distinct: int
    example: str


Survey = dict[str, Tally]  # By spelling. Blank cells are left out.


class Surveyor:
    """Takes a column's blocks in turn."""

    def __init__(self, speller: spellings.Speller) -> None:
        self._speller = speller
        self._distinct: dict[str, _Distinct] = {}
        self.survey: Survey = {}
        self.units: list[str] = []  # Of the dressed numbers. Two are enough.

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self._speller)

    def add_examples(self, examples: Mapping[str, str]) -> None:
        """For a column of values, whose cells are not counted."""
        for spelling, example in examples.items():
            if spelling not in self.survey and spelling != "blank":
                self.survey[spelling] = Tally(1, 1, example)

    def add_words(self, words: list[str], codes: np.ndarray) -> None:
        spelled, counts = self._speller.read(words)[0], np.bincount(codes, minlength=len(words))
        for code in set(spelled.tolist()) - {spellings.CODES["blank"]}:
            spelling, is_so = spellings.NAMES[code], spelled == code
            cells = list(itertools.compress(words, is_so.tolist()))
            earlier = self.survey.get(spelling, Tally(0, 0, cells[0]))
            total = earlier.cells + int(counts[is_so].sum())
            distinct = self._distinct.setdefault(spelling, _Distinct()).add(cells, total)
            self.survey[spelling] = Tally(total, distinct, min(earlier.example, min(cells)))
            if spelling == "dressed":
                self.units = sorted({*self.units, *map(spellings.unit_of, cells)} - {""})[:2]
            elif spelling in spellings.DATES:
                self.calendar.add(cells)


class _Distinct:
    """Counts exactly up to _MOST_HASHES, and then from those cells whose hashes are least."""

    def __init__(self) -> None:
        self._hashes = np.empty(0, np.uint64)
        self._halvings = 0
        self._words = 0
        self._repeats = False

    def add(self, words: list[str], cells: int) -> int:
        """`cells` counts those of all the blocks so far. Returns how many of them differ."""
        hashes = np.concatenate([self._hashes, _core.hash_cells(words)])
        hashes = np.sort(hashes[hashes <= (2**64 - 1) >> self._halvings])
        self._hashes = np.concatenate([hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]]])
        self._words += len(words)
        self._repeats |= len(self._hashes) < len(hashes) or self._words < cells
        while len(self._hashes) > _MOST_HASHES:
            self._halvings += 1
            self._hashes = self._hashes[self._hashes <= (2**64 - 1) >> self._halvings]
        return min(len(self._hashes) << self._halvings, cells - 1) if self._repeats else cells
