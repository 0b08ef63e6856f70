"""One module a library, each with a `VERSION` and a `routes(X, y, n_classes, settings)`.

A route is one honest way to do the whole fit from the NumPy array, binning and copies included.
"""

from collections.abc import Callable
from typing import Any

from bench.datasets import Features

# Gives a column a class, or for two classes perhaps only the second one's probability.
Predictor = Callable[[Features], Any]
Routes = dict[str, Callable[[], Predictor]]


class Unavailable(Exception):
    """The library cannot run this case here. The message is short enough for a table cell."""
