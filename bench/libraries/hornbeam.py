"""hornbeam, through its scikit-learn estimator."""

from dataclasses import asdict

import hornbeam
from bench.datasets import Features, Labels
from bench.libraries import Routes
from bench.settings import Settings

VERSION = getattr(hornbeam, "__version__", "")


def routes(X: Features, y: Labels, n_classes: int, settings: Settings) -> Routes:
    return {"Classifier": lambda: hornbeam.Classifier(**asdict(settings)).fit(X, y).predict_proba}
