"""Cross-validation in which all folds take each round together."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hornbeam._inputs._arrays import Array
from hornbeam.compat._plan import Reading

Split = tuple[Array, Array]  # The rows to learn from, and those to measure.


class Summary(NamedTuple):
    set_name: str
    name: str
    mean: float
    rises: bool
    deviation: float


def splits_from_tests(tests: list[Array]) -> list[Split]:
    """Each fold learns from the rows of the others, in their order."""
    return [
        (np.concatenate(tests[:index] + tests[index + 1 :]), test)
        for index, test in enumerate(tests)
    ]


def rows_of_groups(sizes: Array, groups: Array) -> Array:
    """The rows of those groups, group after group."""
    own = sizes[groups]
    starts = (np.cumsum(sizes) - sizes)[groups]
    rows: Array = np.repeat(starts - (np.cumsum(own) - own), own)
    return rows + np.arange(len(rows))


def summarise(readings: Iterable[tuple[str, Reading]]) -> list[Summary]:
    """From every fold's readings, each with the name of its set. The order is the first fold's."""
    values = defaultdict(list)
    for set_name, (name, value, rises) in readings:
        values[set_name, name, rises].append(value)
    return [
        Summary(set_name, name, float(np.mean(own)), rises, float(np.std(own)))
        for (set_name, name, rises), own in values.items()
    ]
