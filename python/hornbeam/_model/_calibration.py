"""Split conformal calibration: how far held-out targets fell outside the model's predictions."""

import bisect
import json
import math
import numbers
from typing import NamedTuple, Self

import numpy as np

from hornbeam._inputs._arrays import Floats

# Between kept errors lie at most these shares: of the errors above them, and of all errors.
_GAP_OF_TAIL = 32
_GAP_OF_ALL = 256


def _kept_ranks(rows: int) -> list[int]:
    """Ranks from the largest error down: fewer than 900 for any number of rows."""
    ranks, rank = [], 0
    while rank < rows:
        ranks.append(rank)
        rank += max(1, min(rank // _GAP_OF_TAIL, rows // _GAP_OF_ALL))
    return ranks


def _outer_predictions(predictions: Floats, targets: int) -> tuple[Floats, Floats]:
    """The outer two of several quantiles, or else each target's own prediction twice."""
    if len(predictions) > targets:
        return predictions[:1], predictions[-1:]
    return predictions, predictions


class Calibration(NamedTuple):
    """Targets and predictions have the shape (columns, rows)."""

    rows: int
    ranks: list[int]
    errors: Floats  # By target, then by rank.

    @classmethod
    def measure(cls, targets: Floats, predictions: Floats) -> Self:
        low, high = _outer_predictions(predictions, len(targets))
        errors = np.maximum(low - targets, targets - high)
        errors.sort(axis=1)
        rows = targets.shape[1]
        ranks = _kept_ranks(rows)
        # Rounded up, so that a prediction plus its own error always reaches its target.
        return cls(rows, ranks, np.nextafter(errors[:, ::-1][:, ranks] + 0.0, np.inf))

    def intervals(self, predictions: Floats, coverage: float) -> Floats:
        """The shape is (rows, targets, 2)."""
        widths = self.errors[:, [self._position(coverage)]]
        low, high = _outer_predictions(predictions, len(widths))
        # Quantiles that are too far apart get a negative width, which must not make them cross.
        middle = low / 2 + high / 2
        ends = np.minimum(low - widths, middle), np.maximum(high + widths, middle)
        return np.stack([end.T for end in ends], axis=-1)

    def _position(self, coverage: float) -> int:
        if not (isinstance(coverage, numbers.Real) and 0 < coverage < 1):
            raise ValueError(f"coverage must be above 0 and below 1; got {coverage!r}")
        covered = max(1, _ceil((self.rows + 1) * float(coverage)))
        if covered > self.rows:
            raise ValueError(
                f"a coverage of {coverage} needs at least {_ceil(coverage / (1 - coverage))} "
                f"calibration rows, but there are {self.rows}; call calibrate(X, y) with more"
            )
        return bisect.bisect_right(self.ranks, self.rows - covered) - 1

    def to_json(self) -> str:
        return json.dumps({"rows": self.rows, "ranks": self.ranks, "errors": self.errors.tolist()})

    @classmethod
    def from_json(cls, text: str, outputs: int) -> Self:
        saved = json.loads(text)
        ranks, errors = list(map(int, saved["ranks"])), np.array(saved["errors"], np.float64)
        is_whole = errors.shape in ((1, len(ranks)), (outputs, len(ranks)))
        if not (is_whole and ranks[:1] == [0] and ranks == sorted(ranks)):
            raise ValueError("the calibration does not suit the model")
        return cls(int(saved["rows"]), ranks, errors)


def _ceil(count: float) -> int:
    # In floating point, 25 * 0.28 is a little above 7.
    return math.ceil(round(count, 7))
