"""The engine's parameter table, as Python values, a signature and documentation."""

import inspect
import numbers
import textwrap
from collections.abc import Iterable

import numpy as np

from hornbeam import _core

Value = int | float | str | None

TABLE = _core.parameter_table()
DEFAULTS = {row.name: row.default for row in TABLE}
# The rows that prediction reads. They may change after a fit.
SPEED_ROWS = [row for row in TABLE if not row.affects_model]

_SEED = "random_state"
_INT64_LIMIT = 2**63


def engine_params(holder: object, rows: Iterable[_core.Parameter]) -> _core.Params:
    """Read the rows' values from attributes of `holder`, and have the engine check them."""
    params = _core.Params()
    for row in rows:
        params.set(row.name, _engine_value(row, getattr(holder, row.name)))
    return params


def _engine_value(row: _core.Parameter, value: object) -> Value:
    if value is None or isinstance(value, str):
        return value
    # Both of these pass for integers.
    if not isinstance(value, bool | np.timedelta64):
        if isinstance(value, numbers.Integral):
            if abs(int(value)) >= _INT64_LIMIT:
                raise ValueError(f"{row.name} does not fit in a signed 64-bit integer: {value}")
            return int(value)
        if isinstance(value, numbers.Real):
            return float(value)
    if row.name == _SEED and isinstance(value, np.random.RandomState | np.random.Generator):
        return int.from_bytes(value.bytes(4), "little")
    raise ValueError(f"{row.name} must be {_accepts(row)}; got {value!r}")


def parse_saved(lines: str) -> dict[str, Value]:
    """Read the `name=value` lines that the engine keeps in a model."""
    pairs = (line.split("=", 1) for line in lines.splitlines())
    return {name: _parse_value(text) for name, text in pairs}


def _parse_value(text: str) -> Value:
    for number_type in (int, float):
        try:
            return number_type(text)
        except ValueError:
            continue
    return None if text == "None" else text


def _accepts(row: _core.Parameter) -> str:
    if row.name == _SEED:
        return f"{row.accepts}, or a NumPy RandomState or Generator to draw one from"
    return row.accepts


def constructor_signature() -> inspect.Signature:
    instance = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in DEFAULTS.items()
    ]
    return inspect.Signature([instance, *keywords])


def docstring_section() -> str:
    indent = " " * 4
    wrapper = textwrap.TextWrapper(80, indent, indent, break_on_hyphens=False)
    entries = (
        f"{row.name} : {_accepts(row)}, default={row.default!r}\n{wrapper.fill(row.help)}"
        for row in TABLE
    )
    return "Parameters\n----------\n" + "\n\n".join(entries)


def markdown_table(rows: Iterable[_core.Parameter]) -> str:
    lines = ["| name | default | accepts | meaning |", "|---|---|---|---|"]
    for row in rows:
        default = repr(row.default).replace("'", '"')
        lines.append(f"| `{row.name}` | `{default}` | {_accepts(row)} | {row.help} |")
    return "\n".join(lines)
