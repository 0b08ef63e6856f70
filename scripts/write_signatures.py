"""Prints _signatures.pyi from the parameter table of the installed package."""

from collections.abc import Iterable

from hornbeam import Classifier, Ranker, Regressor
from hornbeam._params._parameters import ROWS, Row

HEAD = """\
# Generated from src/params/params.h: python scripts/write_signatures.py
# ruff: noqa: E501
# fmt: off

from collections.abc import Callable, Collection, Mapping
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np

_Whole: TypeAlias = int | np.integer[Any]
_Number: TypeAlias = float | np.floating[Any] | np.integer[Any]
"""

# By how each alternative of a row's `accepts` begins: its type, and the types of a list's items.
# The first match counts.
FORMS = {
    '"auto"': ('Literal["auto"]', ""),
    '"balanced"': ('Literal["balanced"]', ""),
    "None": ("None", ""),
    "True or False": ("bool", ""),
    'True, False or "auto"': ('bool | Literal["auto"]', ""),
    "a NumPy RandomState": ("np.random.RandomState | np.random.Generator", ""),
    "a callable, alone or": ("Callable[..., Any]", "Callable[..., Any]"),
    "a callable": ("Callable[..., Any]", ""),
    "a dict of": ("Mapping[Any, _Number]", ""),
    "a finite number": ("_Number", ""),
    "a list of lists of numbers": ("", "Collection[_Whole | str]"),
    "a list of numbers": ("_Number", "_Number"),
    "a mask": ("", "np.bool"),
    "a name or a list of names": ("str", "str"),
    "a path": ("str | bytes | PathLike[Any]", ""),
    "a string": ("str", ""),
    "a weight for each class": ("", "_Number"),
    "a whole number": ("_Whole", ""),
    "column names": ("", "str"),
    "lists of column names": ("", "Collection[_Whole | str]"),
}


def union(types: Iterable[str]) -> str:
    return " | ".join(sorted(filter(None, dict.fromkeys(types)), key=lambda each: each == "None"))


def type_of(row: Row) -> str:
    forms = []
    for form in row.accepts.split(", or "):
        start = next((start for start in FORMS if form.startswith(start)), None)
        if start is None:
            raise ValueError(f"{row.name} accepts {form!r}, for which FORMS needs an entry")
        forms.append(FORMS[start])
    # One collection of a union, as mypy cannot match a mixed list to a union of collections.
    items = union(item for _, item in forms)
    return union([*(whole for whole, _ in forms), items and f"Collection[{items}]"])


def class_of(kind: type) -> str:
    rows = [ROWS[name] for name in kind().get_params()]
    lines = [
        f"class {kind.__name__}Parameters:",
        *(f"    {row.name}: {type_of(row)}" for row in rows),
        "    def __init__(\n        self,\n        *,",
        *(f"        {row.name}: {type_of(row)} = {row.default!r}," for row in rows),
        "    ) -> None: ...\n",
    ]
    return "\n".join(lines).replace("'", '"')


STUB = "\n".join([HEAD, *map(class_of, (Classifier, Ranker, Regressor))])

if __name__ == "__main__":
    print(STUB, end="")
