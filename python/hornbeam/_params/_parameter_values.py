"""Parameter values on their way to the engine, and back from a model's attributes."""

import json
import numbers
import os
from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._schema import Schema
from hornbeam._params._parameters import ENGINE_ROWS, refusal

# These name columns or classes, so they can be converted only once the data is read.
NEEDING_DATA = (
    "categorical_features",
    "class_weight",
    "interaction_constraints",
    "monotone_constraints",
)
_BY_POSITION = ("class_weight", "monotone_constraints")
_INT64_LIMIT = 2**63


def engine_params(values: Mapping[str, Any]) -> _core.Params:
    params = _core.Params()
    set_values(params, values)
    return params


def set_values(target: _core.Params | _core.Progress, values: Mapping[str, Any]) -> None:
    """The engine checks each value's range."""
    for name, value in values.items():
        target.set(name, engine_value(name, value))


def is_generator(value: object) -> bool:
    # Naming np.random imports it, which a plain seed should not pay for.
    return not isinstance(value, int | None) and isinstance(
        value, np.random.RandomState | np.random.Generator
    )


def engine_value(name: str, value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    if _is_number(value):
        if not isinstance(value, numbers.Integral):
            return float(value)
        if abs(int(value)) >= _INT64_LIMIT:
            raise ValueError(f"{name} does not fit in a signed 64-bit integer: {value}")
        return int(value)
    if name == "random_state" and is_generator(value):
        return int.from_bytes(value.bytes(4), "little")
    if name == "checkpoint_path" and isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if _is_collection(value) and not (name in _BY_POSITION and isinstance(value, Set)):
        items = _engine_list(list(value))
        if items is not None:
            return (sorted(items) if isinstance(value, Set) else items) or None
    raise refusal(name, value)


def _engine_list(items: list[Any]) -> list[Any] | None:
    """Names, numbers or groups of numbers; None for anything else."""
    if all(isinstance(item, str) for item in items):
        return items
    if all(map(_is_number, items)):
        return [float(item) for item in items]
    if all(_is_collection(group) and all(map(_is_number, group)) for group in items):
        return [sorted(map(float, group)) for group in items]
    return None


def _is_number(value: object) -> bool:
    # Both of these pass for integers.
    return isinstance(value, numbers.Real) and not isinstance(value, bool | np.timedelta64)


def _is_collection(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    # An iterator is refused, because a second fit would find it empty.
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)


def by_position(values: Mapping[str, Any], schema: Schema, classes: Array | None) -> dict[str, Any]:
    """The values of NEEDING_DATA, with positions in place of column names and class labels."""
    found = {
        "categorical_features": schema.categorical,
        "interaction_constraints": _groups(values["interaction_constraints"], schema),
        "monotone_constraints": _signs(values["monotone_constraints"], schema),
    }
    if classes is not None:
        found["class_weight"] = _class_weights(values["class_weight"], classes)
    return found


def _signs(given: Any, schema: Schema) -> Any:
    if not hasattr(given, "items"):
        return given
    signs = {schema.position(key, "monotone_constraints"): sign for key, sign in given.items()}
    if len(signs) < len(given):
        raise ValueError("monotone_constraints names a column twice")
    return [signs.get(column, 0) for column in range(schema.columns)]


def _groups(given: Any, schema: Schema) -> Any:
    if not (_is_collection(given) and all(map(_is_collection, given))):
        return given
    groups = [
        sorted({schema.position(key, "interaction_constraints") for key in group})
        for group in given
    ]
    return sorted(groups) if isinstance(given, Set) else groups


def _class_weights(given: Any, classes: Array) -> Any:
    if not hasattr(given, "items"):
        return given
    weights = dict(given.items())
    unknown = weights.keys() - set(classes)
    # As in scikit-learn, a spare label is no mistake if all are covered: a fold may lack a class.
    if unknown and len(weights) - len(unknown) < len(classes):
        raise ValueError(
            f"class_weight has labels that are not classes of y: {sorted(map(repr, unknown))}"
        )
    return [weights.get(label, 1) for label in classes]


def parse_saved(lines: str) -> dict[str, Any]:
    """Read the `name=value` lines that the engine keeps in a model."""
    pairs = (line.split("=", 1) for line in lines.splitlines())
    values = {name: _parse_value(text) for name, text in pairs}
    if unknown := values.keys() - ENGINE_ROWS.keys():
        raise ValueError(f"unknown parameters: {', '.join(sorted(unknown))}")
    return values


def _parse_value(text: str) -> Any:
    if text[:1].isalpha():
        return None if text == "None" else text
    return json.loads(text, parse_float=_parse_number)


def _parse_number(text: str) -> int | float:
    # The engine writes the shortest text, which for column 100000 is 1e+05.
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
