"""Recognises data frames, and matches their columns by name."""

import functools
import importlib
from collections import Counter
from collections.abc import Callable
from typing import Any, NoReturn

from hornbeam._inputs._columns import NamedSource

_MOST_NAMES_SHOWN = 10


@functools.lru_cache
def libraries_of(kind: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in kind.__mro__)


def is_pandas(data: object) -> bool:
    kind: type = type(data)
    return "pandas" in libraries_of(kind)


@functools.lru_cache
def reader_of(kind: type, what: str) -> Callable[[Any], NamedSource]:
    libraries = libraries_of(kind)
    if hasattr(kind, "collect") and "pandas" not in libraries:
        raise TypeError(f"{what} is a lazy frame; collect it first")
    library = min(libraries & {"pandas", "polars"}, default="arrow")
    if hasattr(kind, "__dask_graph__"):
        raise TypeError(f"{what} is a Dask frame; compute it, or use hornbeam.dask's estimators")
    if library == "arrow" and not hasattr(kind, "__arrow_c_stream__"):
        raise TypeError(f"{what} is a {kind.__name__}, which does not export an Arrow stream")
    # Each reader imports its library, which the user need not have.
    module = importlib.import_module(f"hornbeam._inputs._{library}_frames")
    return module.Frame  # type: ignore[no-any-return]


def match_names(frame: NamedSource, what: str, names: list[str] | None) -> NamedSource:
    """Where `names` are given, the frame must have just those columns, and takes their order."""
    found = frame.names
    if found == names:
        return frame
    require_names(found, found if names is None else names, what)
    if names is not None:
        position = dict(zip(found, range(len(found)), strict=True))
        frame.reorder([position[name] for name in names])
        frame.names = names
    return frame


def require_names(found: list[str], expected: list[str], what: str) -> None:
    """In any order."""
    distinct = set(found)
    if len(distinct) < len(found):
        repeated = [name for name, count in Counter(found).items() if count > 1]
        raise ValueError(f"{what} has duplicate columns: {_listed(repeated)}")
    if distinct != set(expected):
        _refuse_names(found, expected, what)


def _refuse_names(found: list[str], expected: list[str], what: str) -> NoReturn:
    problems = []
    for problem, names, others in (("missing", expected, found), ("unexpected", found, expected)):
        if absent := set(names) - set(others):
            problems.append(f"{problem} {_listed([name for name in names if name in absent])}")
    raise ValueError(f"the columns of {what} are not those of training: {'; '.join(problems)}")


def _listed(names: list[str]) -> str:
    shown = ", ".join(map(repr, names[:_MOST_NAMES_SHOWN]))
    hidden = len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {hidden} more" if hidden > 0 else shown
