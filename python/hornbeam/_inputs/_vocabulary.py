"""The categories of one column. A value's position is the number that the engine sees."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hornbeam._inputs._arrays import Array
from hornbeam._inputs._kinds import NUMBER, STRING, TEMPORAL

Level = str | int | float
MISSING = -1


def contents_of(levels: Iterable[Level | None], kind: str) -> set[str]:
    """The kinds among the levels, where those that are not strings are of `kind`."""
    types = set(map(type, levels)) - {type(None)}
    return {STRING if found is str else kind for found in types}


@dataclass(frozen=True)
class Vocabulary:
    values: tuple[Level, ...] = ()
    kind: str = NUMBER  # Of the values that are not strings. Dates and times are held as seconds.

    @functools.cached_property
    def contents(self) -> set[str]:
        return contents_of(self.values, self.kind)

    @functools.cached_property
    def numbers(self) -> dict[Level | None, int]:
        return dict(zip(self.values, itertools.count()))

    @functools.cached_property
    def counts_from_zero(self) -> bool:
        """Whether each value is its own number."""
        return self.contents == {NUMBER} and self.values == tuple(range(len(self.values)))

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.values, self.kind)

    def extended(self, levels: list[Level | None], kind: str) -> Self:
        """Append the new levels: numbers in ascending order, then strings by code point."""
        new = set(levels).difference(self.values)
        strings = [level for level in new if isinstance(level, str)]
        numbers = [_plainest(level) for level in new if isinstance(level, int | float)]
        values = (*self.values, *sorted(numbers), *sorted(strings))
        return type(self)(values, kind if numbers else self.kind)

    def number(self, levels: list[Level | None]) -> Array:
        """The number of each level, and last that of the missing code, -1. Unseen is missing."""
        numbers = map(self.numbers.get, [*levels, None], itertools.repeat(MISSING))
        return np.fromiter(numbers, np.min_scalar_type(-len(self.values) - 1), len(levels) + 1)

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "values": self.values}

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        kind, values = saved["kind"], saved["values"]
        if kind not in (NUMBER, *TEMPORAL):
            raise ValueError(f"categories of the unknown kind {kind!r}")
        if type(values) is not list or not set(map(type, values)) <= {str, int, float}:
            raise ValueError("categories that are not a list of strings and numbers")
        if len(set(values)) < len(values) or any(value != value for value in values):
            raise ValueError("categories that are repeated or NaN")
        return cls(tuple(values), kind)


def _plainest(number: int | float) -> int | float:
    """Of equal numbers such as True, 1 and 1.0, the model keeps the integer."""
    return number if isinstance(number, float) and not number.is_integer() else int(number)
