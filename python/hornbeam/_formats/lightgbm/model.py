"""What a LightGBM model file holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from hornbeam import _core


@dataclass(frozen=True, eq=False)
class LightGBMModel:
    # It gives the raw score; with `average_output`, that score divided by the rounds. Intercepts
    # are written into the leaves. Nodes from a file remember their numbers and their missing type.
    ensemble: _core.Ensemble
    objective: str | None = "regression"  # None for a custom one.
    # The rest of the objective's line: num_class, sigmoid and reg_sqrt.
    settings: Mapping[str, Any] = field(default_factory=dict)
    feature_names: Sequence[str] | None = None  # None stands for Column_0 and so on.
    # "[low:high]", codes joined by ":", or "none". None makes them up from the splits.
    feature_infos: Sequence[str] | None = None
    average_output: bool = False
    # Whether splits that were trained here saw zeros as missing. Those from a file need no help.
    zero_as_missing: bool = False
    # The columns that had NaN in training; None for all. It changes no prediction.
    nan_features: frozenset[int] | None = None
    shrinkages: Sequence[float] = ()  # By tree, and 1 after its end. It changes no prediction.
    monotone_constraints: Sequence[int] = ()
    parameters: Mapping[str, str] = field(default_factory=dict)  # As the file spells them.
    pandas_categorical: list[list[Any]] | None = None

    def every_shrinkage(self) -> list[float]:
        trees = self.ensemble.rounds * self.ensemble.outputs
        return [*self.shrinkages, *[1.0] * trees][:trees]

    def sliced(self, first_round: int, end_round: int) -> Self:
        whole = self.ensemble
        if (first_round, end_round) == (0, whole.rounds):
            return self
        part = whole.slice(first_round, end_round, {})
        if self.average_output and part.rounds:
            part = part.with_values(
                part.node_values() * whole.rounds / part.rounds, part.intercepts
            )
        trees = slice(first_round * whole.outputs, end_round * whole.outputs)
        return replace(self, ensemble=part, shrinkages=self.shrinkages[trees])
