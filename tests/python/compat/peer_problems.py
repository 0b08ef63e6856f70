"""Small seeded data sets whose features have so few values that binning cannot differ."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Problem(NamedTuple):
    X: np.ndarray
    y: np.ndarray

    def split(self):
        """Three quarters to learn from, and the rest."""
        end = len(self.y) * 3 // 4
        return Problem(self.X[:end], self.y[:end]), Problem(self.X[end:], self.y[end:])


def regression(rows=600, columns=5, seed=0, missing=0.0):
    """Features are whole numbers from 1 to 8. `missing` is the share of them that are NaN."""
    random = np.random.default_rng(seed)
    X = random.integers(1, 9, (rows, columns)).astype(np.float32)
    signal = (X - 4.5) @ 0.5 ** np.arange(1, columns + 1) + (X[:, 0] > 4) * (X[:, -1] > 3)
    y = signal + random.normal(0, 0.5, rows)
    X[random.random(X.shape) < missing] = np.nan
    return Problem(X, y.astype(np.float32).astype(np.float64))


def classification(classes=2, **options):
    """Noisy, so that few leaves are pure. Classes are 0, 1 and so on, and differ in size."""
    X, y = regression(**options)
    y = y + np.random.default_rng(len(y)).normal(0, 1, len(y))
    return Problem(X, np.digitize(y, np.quantile(y, (np.arange(1, classes) / classes) ** 0.8)))


def positive(**options):
    X, y = regression(**options)
    return Problem(X, np.exp(y / 3))


def counts(**options):
    X, y = positive(**options)
    return Problem(X, np.random.default_rng(len(y)).poisson(2 * y).astype(np.float64))


def ranking(**options):
    """Features, grades from 0 to 3, and the sizes of consecutive queries."""
    X, y = classification(4, **options)
    ends = np.cumsum(np.random.default_rng(len(y)).integers(5, 25, len(y)))
    return X, y, np.diff([0, *ends[ends < len(y) - 4], len(y)])


def weights(rows=600, seed=0):
    return np.random.default_rng([seed, 1]).integers(2, 17, rows) / 8


def frame(rows=600, seed=0):
    """A pandas frame with floats, integers, booleans, and categories out of alphabetical order."""
    X, y = regression(rows, 5, seed)
    codes = X.astype(int) - 1
    towns = ["oslo", "bern", "rome", "kyiv", "lima", "baku", "doha", "apia"]
    columns = {
        "size": X[:, 0].astype(np.float64) / 2,
        "town": pd.Categorical.from_codes(codes[:, 1] * 3 % 8, towns),
        "rooms": codes[:, 2],
        "is_new": X[:, 3] > 4,
        "grade": pd.Categorical.from_codes(codes[:, 4] // 3, ["low", "mid", "high"]),
    }
    return Problem(pd.DataFrame(columns), y)
