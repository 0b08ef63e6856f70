"""Reads short tables value by value, which spares most columns the making of arrays."""

import itertools
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._columns import Source
from hornbeam._inputs._schema import Schema
from hornbeam._inputs._vocabulary import MISSING

# Up to here, looking up each value is quicker than finding a column's distinct ones first.
MOST_ROWS = 256
_BUILT_IN = frozenset({bool, float, int, str, type(None)})


def category_numbers(source: Source, schema: Schema, position: int) -> Array | None:
    """None unless the column has a vocabulary, and all of its values are plain."""
    vocabulary = schema.vocabularies.get(position)
    if vocabulary is None or position in schema.unusual:
        return None
    values = source.objects(position)
    if values is None or not (schema.plain_types[position] & _BUILT_IN).issuperset(
        map(type, values)
    ):
        return None
    numbers = map(vocabulary.numbers.get, values, itertools.repeat(MISSING))
    return np.fromiter(numbers, np.int32, len(values))


def read_row(
    source: Source, schema: Schema, special: Collection[int], read_column: Callable[[int], Any]
) -> Floats | None:
    """Any value that is not plain is left to `read_column`. None leaves it the whole row.

    `special` has the columns in which even a float must be converted.
    """
    given = source.only_row(schema.unusual)
    if given is None:
        return None
    values, vocabularies = list(given), schema.vocabularies
    # A float in a column of numbers needs nothing.
    others = [position for position, value in enumerate(given) if type(value) is not float]
    try:
        for position in sorted({*others, *special}):
            value = given[position]
            if type(value) not in schema.plain_types[position]:
                values[position] = read_column(position)[0]
            elif position in vocabularies:
                # NumPy's scalars round whatever they are compared with.
                key = value.item() if isinstance(value, np.generic) else value
                values[position] = vocabularies[position].numbers.get(key, MISSING)
            elif type(value) is int:
                values[position] = float(value)
    except OverflowError:
        return None
    return np.array([values], np.float64)
