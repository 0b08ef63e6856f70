"""The names of columns, and the arguments that choose columns."""

import re
from collections import Counter
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.lightgbm._messages import LightGBMError, log_warning

_JSON_SIGNS = re.compile(r'[",:\[\]{}\n\r]')


def is_auto(choice: Any) -> bool:
    return isinstance(choice, str) and choice == "auto"


def spelled(names: Iterable[Any]) -> list[str]:
    """As a model file has them."""
    return [str(name).replace(" ", "_") for name in names]


def _checked(names: Iterable[Any], columns: int) -> list[str]:
    if len(names := spelled(names)) != columns:
        raise ValueError(f"feature_name has {len(names)} names for {columns} columns")
    if _JSON_SIGNS.search("".join(names)):
        name = next(filter(_JSON_SIGNS.search, names))
        raise LightGBMError(f"the feature name {name!r} has a sign that JSON reserves: rename it")
    if len(set(names)) < columns:
        name = Counter(names).most_common(1)[0][0]
        raise LightGBMError(f"two features are named {name!r}: rename one")
    return names


def names_for(matrix: Matrix, given: Any) -> list[str]:
    """Frames are matched by name, so a column must not get the name of another."""
    names = _checked(given, matrix.columns)
    if not is_reordering(names, matrix.names):
        return names
    log_warning("feature_name has the frame's names in another order; the frame's order is used")
    return spelled(matrix.names or ())


def is_reordering(names: list[str], others: Iterable[Any] | None) -> bool:
    return others is not None and (own := spelled(others)) != names and sorted(own) == sorted(names)


def find_columns(wanted: Any, names: list[str]) -> tuple[int, ...]:
    """From positions and names, or text such as "0,2" and "name:a,b"."""
    if isinstance(wanted, str):
        words = [word for word in wanted.removeprefix("name:").split(",") if word]
        is_named = wanted.startswith("name:")
        wanted = [int(word) if word.strip().isdigit() and not is_named else word for word in words]
    items = [wanted] if isinstance(wanted, Integral) else list(wanted)
    position = {name: column for column, name in enumerate(names)} if items else {}
    columns: set[Any] = set()
    for item in items:
        column = int(item) if isinstance(item, Integral) else position.get(*spelled([item]))
        if column is None:
            raise TypeError(
                f"{item!r} is neither the index nor the name of a column, in a list such as "
                "categorical_feature"
            )
        columns.add(column)
    return tuple(sorted(columns))
