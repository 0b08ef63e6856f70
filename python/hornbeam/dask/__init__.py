"""Training and prediction on a Dask cluster, with the model that one machine would give."""

import importlib
from typing import TYPE_CHECKING

try:
    from hornbeam.dask._cluster import WorkerLost
    from hornbeam.dask._estimators import Classifier, Ranker, Regressor
except ModuleNotFoundError as error:
    raise ImportError(
        f'hornbeam.dask needs {error.name}: pip install "hornbeam[dask]"', name=error.name
    ) from error

__all__ = [
    "Classifier",
    "GridSearchCV",
    "RandomizedSearchCV",
    "Ranker",
    "Regressor",
    "WorkerLost",
    "cross_validate",
]

if TYPE_CHECKING:
    from hornbeam.dask._search import GridSearchCV, RandomizedSearchCV, cross_validate
else:

    def __getattr__(name: str) -> object:
        # The searches import scikit-learn, which a worker that only trains should not wait for.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("hornbeam.dask._search"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
