"""A peer's parameters, in the engine's terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hornbeam import _core
from hornbeam._params._parameter_values import engine_value
from hornbeam.compat._rows import Rows

Conversion = Callable[..., float]


class Reading(NamedTuple):
    name: str
    value: float
    rises: bool  # Whether higher is better.


class Metric(NamedTuple):
    name: str  # As the peer reports it.
    engine_names: tuple[str, ...]
    rises: bool = False
    # Given a set as the engine sees it, the function from the engine's values to the peer's.
    conversion_for: Callable[[Rows], Conversion] = lambda _: float


@dataclass(frozen=True, eq=False)
class Learning:
    """The objective and the metrics."""

    task: _core.Task
    classes: int  # Zero unless the task is classification.
    values: Mapping[str, Any]  # The engine's parameters, apart from eval_metric.
    metrics: Sequence[Metric]
    # A set as the engine should see it, with a weight for each row or none. The flag is true for
    # the set that is learned from, and false when the same rows are measured.
    for_engine: Callable[[Rows, bool], Rows]


@dataclass(frozen=True, eq=False)
class Plan:
    learning: Learning
    # The engine's other parameters. One that `learning` has too is taken from there.
    values: Mapping[str, Any] = field(default_factory=dict)
    intercepts_in_leaves: bool = False  # As LightGBM keeps them.
    asked_for_gpu: bool = False


def engine_params(values: Mapping[str, Any]) -> _core.Params:
    params = _core.Params()
    for name, value in values.items():
        params.set_any(name, int(value) if isinstance(value, bool) else engine_value(name, value))
    return params
