"""What an XGBoost model file holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from hornbeam import _core


@dataclass(frozen=True, eq=False)
class XGBoostModel:
    # Its intercepts are the base score as a margin, and DART's weights are in its leaves. Each of
    # XGBoost's rounds is `parallel_trees` of its rounds. Nodes from a file remember their ids.
    ensemble: _core.Ensemble
    objective: str = "reg:squarederror"
    # The objective's parameters by their flat names, such as scale_pos_weight and num_class.
    settings: Mapping[str, Any] = field(default_factory=dict)
    parallel_trees: int = 1
    feature_names: list[str] | None = None
    feature_types: list[str] | None = None
    categories: Mapping[int, list[Any]] = field(default_factory=dict)  # By column, in code order.
    attributes: Mapping[str, str] = field(default_factory=dict)
    best_first: bool = False  # Whether trees that were trained here are numbered as by lossguide.
    boost_from_average: bool = True

    @property
    def rounds(self) -> int:
        return self.ensemble.rounds // self.parallel_trees

    def sliced(self, rounds: range) -> Self:
        per_round = self.parallel_trees
        own = [each * per_round + tree for each in rounds for tree in range(per_round)]
        return replace(self, ensemble=self.ensemble.with_rounds(own))
