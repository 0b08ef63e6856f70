"""What a DMatrix or a Dataset holds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._peer_matrix import Matrix


@dataclass(frozen=True, eq=False)
class Rows:
    """Nothing in it may change: a setter makes a new one, and a booster notices that."""

    matrix: Matrix
    labels: Floats | None = None  # (rows,) or (rows, targets).
    weights: Floats | None = None  # As the user gave them: XGBoost's may be one for each group.
    margins: Floats | None = None  # (rows,) or (rows, outputs).
    groups: NDArray[np.int64] | None = None  # The sizes of consecutive queries.
    categorical: tuple[int, ...] = ()  # Columns that trees split into sets.

    def queries(self) -> NDArray[np.int64] | None:
        """Each row's."""
        return None if self.groups is None else np.repeat(np.arange(len(self.groups)), self.groups)

    def take(self, rows: Array) -> Self:
        """Neighbouring rows of one query stay a group."""

        def some(values: Floats | None) -> Floats | None:
            return None if values is None else values[rows]

        part = replace(
            self,
            matrix=self.matrix.take(rows),
            labels=some(self.labels),
            margins=some(self.margins),
        )
        if (queries := self.queries()) is None:
            return replace(part, weights=some(self.weights))
        kept = queries[rows]
        starts = np.flatnonzero(np.diff(kept, prepend=-1))
        weights = self.weights
        if weights is not None:
            weights = weights[rows if len(weights) == len(queries) else kept[starts]]
        return replace(part, weights=weights, groups=np.diff(starts, append=len(kept)))
