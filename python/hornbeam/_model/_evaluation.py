"""The engine's measurements on evaluation sets, by name."""

from typing import Any, NamedTuple, Self

import numpy as np

from hornbeam import _core
from hornbeam._params._callables import CallableMetric


def name_values(
    names: list[str], values: list[Any], custom: CallableMetric | None
) -> dict[str, dict[str, Any]]:
    """`values` is by set, then by metric, and holds numbers or curves."""
    if custom is not None:
        names = names[:-1]
        names.append(f"{custom.name}_callable" if custom.name in names else custom.name)
        values = [[*each[:-1], np.multiply(custom.sign, each[-1]).tolist()] for each in values]
    return {
        f"validation_{index}": dict(zip(names, each, strict=True))
        for index, each in enumerate(values)
    }


class Evaluation(NamedTuple):
    curves: dict[str, dict[str, list[float]]]  # By set, by metric, by round.
    best_round: int | None = None
    best_value: float | None = None
    first_round: int = 0  # Where the curves start: later, if the fit continued a model.

    @classmethod
    def from_history(cls, history: _core.History, custom: CallableMetric | None) -> Self:
        curves = name_values(history.metrics, history.values, custom)
        if history.best_round < 0:
            return cls(curves, first_round=history.first_round)
        best_value = history.best_value * (custom.sign if custom else 1)
        return cls(curves, history.best_round, best_value, history.first_round)

    def continued(self, later: Self, rises: bool) -> Self:
        """As if one fit had run on. `later` may repeat rounds. `rises` is of the last metric."""
        kept = later.first_round - self.first_round
        curves = {
            name: {
                metric: values[:kept] + later.curves[name][metric] for metric, values in own.items()
            }
            for name, own in self.curves.items()
        }
        best = self
        if self.best_value is not None and later.best_value is not None:
            improves = (
                later.best_value > self.best_value if rises else later.best_value < self.best_value
            )
            best = later if improves else self
        return best._replace(curves=curves, first_round=self.first_round)
