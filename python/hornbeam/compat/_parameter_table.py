"""Turns the parameters that users pass into a peer's canonical names, with typed values."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

Reader = Callable[[Any], Any]

LARGEST_COUNT = 2**31 - 2
# For the peers' zeros and infinities, where the engine takes neither.
TINY = 1e-300
HUGE = 1e300
_SEED_LIMIT = 2**31 - 1
_MOST_BINS = 65535
_TRUTHS = {"true": True, "+": True, "1": True, "false": False, "-": False, "0": False}


class ParameterTable:
    """`rows` have a name and its aliases, the strongest first, as one key, and then its default.

    A value gets the type of its default, unless its name has a reader.
    """

    def __init__(self, rows: Mapping[str, Any], readers: Mapping[str, Reader]) -> None:
        self.spellings = {key.split()[0]: key.split() for key in rows}
        self.defaults = dict(zip(self.spellings, rows.values(), strict=True))
        self.name_of = {alias: name for name, own in self.spellings.items() for alias in own}
        self._readers = {
            name: readers.get(name) or _READERS[type(default)]
            for name, default in self.defaults.items()
        }

    def typed(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """None means unset. Unknown names stay as they are."""
        given = {alias: value for alias, value in params.items() if value is not None}
        typed = {}
        for alias, value in given.items():
            if (name := self.name_of.get(alias)) is None:
                typed[alias] = value
            elif alias == next(filter(given.__contains__, self.spellings[name])):
                try:
                    typed[name] = self._readers[name](value)
                except (TypeError, ValueError) as error:
                    raise ValueError(f"{alias} cannot be {value!r}: {error}") from None
        return typed

    def unknown(self, params: Iterable[str]) -> list[str]:
        return sorted(name for name in params if name not in self.name_of)


def number(value: Any) -> float:
    if math.isnan(found := float(value)):
        raise ValueError("it must be a number")
    return found


def whole(value: Any) -> int:
    """Search libraries often propose whole numbers as floats."""
    if not number(value).is_integer():
        raise ValueError("it must be a whole number")
    return int(float(value)) if isinstance(value, str) and not value.isdigit() else int(value)


def truth(value: Any) -> bool:
    if (found := _TRUTHS.get(str(value).lower())) is None:
        raise ValueError("it must be true or false")
    return found


_READERS: dict[type, Reader] = {float: number, int: whole, bool: truth, str: str}


def within(read: Reader, low: float, high: float = math.inf) -> Reader:
    """A `low` of TINY means above zero."""
    limits = "above 0" if low == TINY else f"at least {low}"
    limits += f" and at most {high}" if high < math.inf else ""

    def read_within(value: Any) -> Any:
        if not low <= (found := read(value)) <= high:
            raise ValueError(f"it must be {limits}")
        return found

    return read_within


def one_of(*rows: str) -> Reader:
    """Each row is a choice and its synonyms."""
    choices = {word: row.split()[0] for row in rows for word in row.split()}

    def read_choice(value: Any) -> str:
        if (found := choices.get(str(value).lower())) is None:
            raise ValueError(f"it must be one of {', '.join(choices)}")
        return found

    return read_choice


def list_of(read: Reader) -> Reader:
    """From one item, a collection, or text such as "1,2" and "(1, 2)"."""

    def read_list(value: Any) -> list[Any]:
        if isinstance(value, str):
            value = re.findall(r"[^\s,()\[\]]+", value)
        return list(map(read, value)) if isinstance(value, Iterable) else [read(value)]

    return read_list


def groups_of(read: Reader) -> Reader:
    """From nested collections, or text such as "[0,1],[2]" with or without outer brackets."""

    def read_groups(value: Any) -> list[list[Any]]:
        if not isinstance(value, str):
            return [list(map(read, group)) for group in value]
        if re.sub(r"\[[^\[\]]*\]", "", value).strip("[], \n"):
            raise ValueError("it must be a list of lists")
        return [*filter(None, map(list_of(whole), re.findall(r"\[[^\[\]]*\]", value)))]

    return read_groups


def sharing(readers: Mapping[str, Reader]) -> dict[str, Reader]:
    """From keys that hold several names."""
    return {name: read for names, read in readers.items() for name in names.split()}


def unsupported(name: str, value: Any, what: str) -> ValueError:
    return ValueError(f"{name}={value!r} is not supported: hornbeam has no {what}")


def limit_or_none(limit: int, most: int = LARGEST_COUNT) -> int | None:
    """To both peers, a limit of zero or less is none."""
    return min(limit, most) if limit > 0 else None


def bin_count(max_bin: int) -> int:
    return min(max_bin, _MOST_BINS)


def drawn_seed(random_state: Any) -> Any:
    """A generator gives the seed that both peers' estimators would draw. Anything else stays."""
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(_SEED_LIMIT)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_SEED_LIMIT))
    return random_state
