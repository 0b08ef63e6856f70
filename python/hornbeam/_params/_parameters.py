"""The engine's parameter table with Python's additions, as signatures and documentation."""

import functools
import inspect
import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

from hornbeam import _core
from hornbeam._core import Task


class Row(NamedTuple):
    name: str
    default: Any
    accepts: str
    help: str
    affects_model: bool = False
    affects_prediction: bool = False


# What Python accepts beyond what the engine does.
_MORE_FORMS = {
    "objective": "a callable",
    "eval_metric": "a callable, alone or at the end of the list",
    "monotone_constraints": "a dict of signs by column name or index",
    "interaction_constraints": "lists of column names",
    "categorical_features": "column names, or a mask",
    "class_weight": "a dict of weights by label",
    "random_state": "a NumPy RandomState or Generator to draw one from",
}
_PYTHON_ROWS = [
    Row(
        "warm_start",
        False,
        "True or False",
        "Whether fit continues the estimator's model, until it has n_estimators rounds in all.",
    ),
    Row(
        "verbose",
        "auto",
        'True, False or "auto"',
        'Whether a fit shows a progress bar. "auto": at a terminal or in a notebook, once it has '
        "run for two seconds.",
    ),
]
_ONLY_FOR = {
    "quantile": Task.REGRESSION,
    "huber_delta": Task.REGRESSION,
    "tweedie_power": Task.REGRESSION,
    "class_weight": Task.CLASSIFICATION,
    "ranking_depth": Task.RANKING,
}


def _from_engine(row: _core.Parameter) -> Row:
    more = f", or {_MORE_FORMS[row.name]}" if row.name in _MORE_FORMS else ""
    return Row(
        row.name,
        row.default,
        row.accepts + more,
        row.help,
        row.affects_model,
        row.affects_prediction,
    )


ENGINE_ROWS = {row.name: _from_engine(row) for row in _core.parameter_table()}
ROWS = ENGINE_ROWS | {row.name: row for row in _PYTHON_ROWS}


def rows_for(task: Task) -> list[Row]:
    return [row for row in ROWS.values() if _ONLY_FOR.get(row.name, task) is task]


def refusal(name: str, value: object) -> ValueError:
    return ValueError(f"{name} must be {ROWS[name].accepts}; got {value!r}")


def constructor_signature(rows: Iterable[Row]) -> inspect.Signature:
    instance = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    keywords = [
        inspect.Parameter(row.name, inspect.Parameter.KEYWORD_ONLY, default=row.default)
        for row in rows
    ]
    return inspect.Signature([instance, *keywords])


def docstring_section(rows: Iterable[Row]) -> str:
    entries = (
        f"{row.name} : {row.accepts}, default={row.default!r}\n{_wrapped(row.help)}" for row in rows
    )
    return "Parameters\n----------\n" + "\n\n".join(entries)


@functools.cache  # Each estimator asks again, as it is imported.
def _wrapped(text: str) -> str:
    indent = " " * 4
    return textwrap.TextWrapper(80, indent, indent, break_on_hyphens=False).fill(text)
