"""The engine sends a float64 left if it is at most the threshold. The peers differ a little."""

import numpy as np

from hornbeam._inputs._arrays import Array, Floats

# LightGBM reads anything up to this magnitude as zero.
_NEAR_ZERO = float(np.float32(1e-35))
_BELOW_ZERO = np.nextafter(-_NEAR_ZERO, -1)


def from_float32_bounds(bounds: Array) -> Floats:
    """The largest float64 that rounds to a float32 below each bound."""
    with np.errstate(over="ignore", invalid="ignore"):
        below = np.nextafter(bounds, np.float32(-np.inf))
        # Values round to infinity as if it were the next power of two.
        ends = np.clip(np.array([below, bounds], np.float64), -(2.0**128), 2.0**128)
        middle: Floats = (ends[0] + ends[1]) / 2
        return np.where(middle.astype(np.float32) < bounds, middle, np.nextafter(middle, -np.inf))


def to_float32_bounds(thresholds: Floats) -> Array:
    """The smallest float32 above each threshold."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        above = np.where(nearest > thresholds, nearest, np.nextafter(nearest, np.float32(np.inf)))
    return above + np.float32(0)  # Zero loses its sign.


def from_lightgbm(thresholds: Floats) -> Floats:
    beside_zero = np.where(thresholds < 0, _BELOW_ZERO, _NEAR_ZERO)
    return np.where(np.abs(thresholds) <= _NEAR_ZERO, beside_zero, thresholds)


def to_lightgbm(thresholds: Floats) -> Floats:
    return np.where(thresholds == _BELOW_ZERO, -_NEAR_ZERO, thresholds)
