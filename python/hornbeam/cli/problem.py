"""What an estimator learns from or is scored on."""

from typing import Any, NamedTuple, Self

import numpy as np

import hornbeam
from hornbeam._data_files.table import NDArray, Table
from hornbeam.cli.errors import CommandError
from hornbeam.cli.features import as_whole_input
from hornbeam.cli.memo import Memo

ESTIMATORS: dict[str, Any] = {
    "classification": hornbeam.Classifier,
    "regression": hornbeam.Regressor,
    "ranking": hornbeam.Ranker,
}
Rows = NDArray[np.intp]


class Problem(NamedTuple):
    task: str
    features: Any  # A Table, a NumPy array or a SciPy CSR matrix.
    targets: NDArray[Any]  # Numbers, or positions in `classes` with -1 for an unknown label.
    categorical: tuple[int, ...] = ()  # Columns of a matrix.
    queries: NDArray[Any] | None = None
    weights: NDArray[np.float64] | None = None
    classes: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    memo: Memo = Memo()

    @property
    def rows(self) -> int:
        return len(self.targets)

    @property
    def X(self) -> Any:
        return as_whole_input(self.features, self.memo)

    @property
    def y(self) -> NDArray[Any]:
        return self.targets if self.classes is None else self.classes[self.targets]

    def take(self, rows: Rows) -> Self:
        return self._replace(
            features=self.features[rows],
            targets=self.targets[rows],
            queries=None if self.queries is None else self.queries[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def noting(self, *notes: str) -> Self:
        return self._replace(notes=(*self.notes, *notes))

    def numbered(self) -> Self:
        """As a matrix, which gives the same trees and is quicker to fit many times."""
        if not isinstance(self.features, Table):
            return self
        columns = self.features.columns
        categorical = tuple(i for i, column in enumerate(columns) if column.kind == "category")
        matrix = np.array([column.values for column in columns]).T
        return self._replace(features=matrix, categorical=categorical)

    def without_unlabelled(self) -> Self:
        labelled = np.flatnonzero(~np.isnan(self.targets))
        if not len(labelled):
            raise CommandError("the target is missing in every row")
        if not (unlabelled := self.rows - len(labelled)):
            return self
        note = f"Rows left out because their target is missing: {unlabelled:,}."
        return self.take(labelled).noting(note)

    def checked(self) -> Self:
        if not np.isfinite(self.targets).all():
            raise CommandError("the target holds an infinity")
        if self.queries is not None and np.isnan(self.queries).any():
            raise CommandError(f"the query, {self.memo.query!r}, is missing in some rows")
        weights = self.weights
        if weights is not None and not (
            ((weights >= 0) & (weights < np.inf)).all() and weights.any()
        ):
            raise CommandError(
                f"the weights, {self.memo.weight!r}, must be finite, at least 0 and not all 0, "
                "with none missing"
            )
        return self

    def estimator(self, **parameters: Any) -> Any:
        if self.categorical:
            parameters["categorical_features"] = list(self.categorical)
        return ESTIMATORS[self.task](**parameters)

    def dataset(self) -> "hornbeam.Dataset":
        weights, queries = self.weights, self.queries
        return hornbeam.Dataset(self.X, self.y, sample_weight=weights, qid=queries, copy=False)

    def fit(self, watched: "Problem | None" = None, start: Any = None, **parameters: Any) -> Any:
        data: dict[str, Any] = {"sample_weight": self.weights, "init_model": start}
        if self.task == "ranking":
            data["qid"] = self.queries
        if watched is not None:
            if watched.classes is not None:
                watched = watched.take(np.flatnonzero(watched.targets >= 0))
            data["eval_set"] = [(watched.X, watched.y)]
            data["sample_weight_eval_set"] = [watched.weights]
            if self.task == "ranking":
                data["eval_qid"] = [watched.queries]
        return self.estimator(**parameters).fit(self.X, self.y, **data)

    def deal(self, seed: int) -> NDArray[np.float64]:
        """A random place in (0, 1] for each row, spread evenly within each class.

        A query's rows share their place. One row of each class, or one query, has the place 1.
        """
        random = np.random.default_rng(seed)
        if self.queries is not None:
            ids, queries = np.unique(self.queries, return_inverse=True)
            return np.asarray((random.permutation(len(ids)) + 1)[queries] / len(ids))
        if self.classes is None:
            return (random.permutation(self.rows) + 1) / self.rows
        places = np.empty(self.rows)
        for label in range(len(self.classes)):
            rows = np.flatnonzero(self.targets == label)
            places[rows] = (random.permutation(len(rows)) + 1) / len(rows)
        return places
