"""What a model knows of its columns: names, kinds and vocabularies."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from hornbeam._inputs._arrays import Array
from hornbeam._inputs._kinds import BLANK, CATEGORY, NUMBER, STRING, TEMPORAL
from hornbeam._inputs._origin import Origin
from hornbeam._inputs._vocabulary import Vocabulary

_NAMES = "feature_names"
_KINDS = "feature_kinds"
_VOCABULARIES = "feature_categories"
_ORIGIN = "origin"

_NONE: frozenset[type] = frozenset({type(None)})
_TYPES_OF_KIND: dict[str, frozenset[type]] = {
    NUMBER: frozenset({bool, int, float, np.float32, np.float64, np.int32, np.int64}),
    STRING: frozenset({str}),
}


@dataclass(frozen=True)
class Schema:
    columns: int
    names: list[str] | None = None  # Only data frames have them.
    # By position. Columns of numbers are left out, so that a wide table costs nothing.
    special: Mapping[int, str] = field(default_factory=dict)
    # A categorical column without one holds category numbers already.
    vocabularies: Mapping[int, Vocabulary] = field(default_factory=dict)
    origin: Origin | None = None  # If another library trained the model.

    @property
    def categorical(self) -> list[int]:
        return sorted(column for column, kind in self.special.items() if kind == CATEGORY)

    def kinds(self) -> list[str]:
        kinds = [NUMBER] * self.columns
        for column, kind in self.special.items():
            kinds[column] = NUMBER if kind == BLANK else kind
        return kinds

    def listed_categories(self, column: int) -> Vocabulary | None:
        """What the column's numbers stand for, if the model or a peer's file says."""
        known = self.origin.categories.get(column) if self.origin else None
        if known and self.special.get(column) == CATEGORY:
            return Vocabulary(tuple(known))
        return self.vocabularies.get(column)

    def categories(self, column: int) -> Array | None:
        """The column's categories as objects, each at the position of its number."""
        if self.origin and column in self.origin.levels:
            known = self.origin.categories.get(column, range(self.origin.levels[column]))
            return np.array(known, dtype=object)
        vocabulary = self.vocabularies.get(column)
        return None if vocabulary is None else np.array(vocabulary.values, dtype=object)

    def position(self, column: int | str, what: str) -> int:
        """The position of a column that the parameter `what` gives by name or by index."""
        if isinstance(column, str):
            if self.names is None:
                raise ValueError(f"{what} names the column {column!r}, but X has no column names")
            if column not in self._positions:
                raise ValueError(f"{what} names the column {column!r}, which X does not have")
            return self._positions[column]
        if isinstance(column, bool) or not isinstance(column, int | np.integer):
            raise ValueError(f"{what} must give columns by name or by index; got {column!r}")
        if not 0 <= column < self.columns:
            raise ValueError(
                f"{what} has the index {column}, but X has columns 0 to {self.columns - 1}"
            )
        return int(column)

    def label(self, column: int) -> str:
        """How a message refers to the column."""
        return f"column {column if self.names is None else self.names[column]!r}"

    @functools.cached_property
    def plain_types(self) -> list[frozenset[type]]:
        """For each column, types of value that need no check and no conversion but a look-up."""
        types = [_TYPES_OF_KIND[NUMBER] | _NONE] * self.columns
        for column, kind in self.special.items():
            if vocabulary := self.vocabularies.get(column):
                types[column] = _NONE.union(
                    *(_TYPES_OF_KIND.get(each, ()) for each in vocabulary.contents)
                )
            elif kind != CATEGORY:
                types[column] = _NONE
        return types

    @functools.cached_property
    def unusual(self) -> frozenset[int]:
        """The columns that take neither numbers nor strings as they are."""
        return frozenset(column for column in self.special if self.plain_types[column] == _NONE)

    @functools.cached_property
    def converted(self) -> frozenset[int]:
        """The columns whose plain numbers a model cannot be given as they are."""
        if self.origin:
            return frozenset()
        counted = (column for column, known in self.vocabularies.items() if known.counts_from_zero)
        return frozenset(self.special).difference(counted)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.columns, self.names, self.special, self.vocabularies, self.origin)

    @functools.cached_property
    def _positions(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names or ())}

    def to_attributes(self) -> dict[str, str]:
        saved = {
            _NAMES: self.names,
            _KINDS: sorted(item for item in self.special.items() if item[1] != CATEGORY),
            _VOCABULARIES: [
                (column, self.vocabularies[column].to_json())
                for column in sorted(self.vocabularies)
            ],
            _ORIGIN: self.origin and self.origin.to_json(),
        }
        return {name: json.dumps(value) for name, value in saved.items() if value}

    @classmethod
    def from_attributes(
        cls, attributes: dict[str, str], columns: int, categorical: list[int]
    ) -> Self:
        try:
            names = json.loads(attributes.get(_NAMES, "null"))
            kinds = _by_column(attributes.get(_KINDS, "[]"))
            vocabularies = {
                column: Vocabulary.from_json(saved)
                for column, saved in _by_column(attributes.get(_VOCABULARIES, "[]")).items()
            }
            origin = Origin.from_json(attributes[_ORIGIN]) if _ORIGIN in attributes else None
            if any(kind not in (BLANK, *TEMPORAL) for kind in kinds.values()):
                raise ValueError("a column of an unknown kind")
            if kinds.keys() & categorical or vocabularies.keys() - categorical:
                raise ValueError("categorical columns that are not those of its trees")
            special = kinds | dict.fromkeys(map(int, categorical), CATEGORY)
            if not all(0 <= column < columns for column in special):
                raise ValueError("a column that is out of range")
            if names is not None and not _are_names(names, columns):
                raise ValueError(f"feature names that are not {columns} distinct strings")
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise ValueError(
                f"the model's description of its columns is damaged: {error}"
            ) from None
        return cls(columns, names, special, vocabularies, origin)


def _by_column(text: str) -> dict[int, Any]:
    pairs = json.loads(text)
    found = dict(pairs)
    if len(found) < len(pairs) or not set(map(type, found)) <= {int}:
        raise ValueError("columns that are not distinct integers")
    return found


def _are_names(names: Any, columns: int) -> bool:
    return (
        type(names) is list
        and set(map(type, names)) <= {str}
        and len(set(names)) == len(names) == columns
    )
