"""From a file's contents and a target to what an estimator is given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hornbeam
from hornbeam._data_files.table import SparseTable, Table, find_column, list_names
from hornbeam.cli.errors import CommandError

MOST_INFERRED_NUMBER_CLASSES = 10
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Problem:
    task: str
    features: Any  # A NumPy array or a SciPy CSR matrix.
    targets: NDArray[Any]
    categorical: tuple[int, ...] = ()
    queries: NDArray[np.int64] | None = None
    notes: tuple[str, ...] = ()

    def take(self, rows: NDArray[np.intp]) -> "Problem":
        queries = None if self.queries is None else self.queries[rows]
        return replace(
            self, features=self.features[rows], targets=self.targets[rows], queries=queries
        )

    def fit(self, **parameters: Any) -> Any:
        parameters["categorical_features"] = list(self.categorical) or None
        if self.task == "ranking":
            return hornbeam.Ranker(**parameters).fit(self.features, self.targets, qid=self.queries)
        kind = hornbeam.Classifier if self.task == "classification" else hornbeam.Regressor
        return kind(**parameters).fit(self.features, self.targets)


def pose_problem(table: Table | SparseTable, target: str | None, task: str | None) -> Problem:
    """Infers the task unless it is given."""
    if isinstance(table, Table):
        problem = _separate_target(table, target, task)
    elif target in (None, "1"):
        task = task or (_infer_task(table.targets) if table.queries is None else "ranking")
        problem = Problem(task, table.features, table.targets, queries=table.queries)
    else:
        raise CommandError("a LibSVM file's target is its first field: leave out --target")
    return _check_targets(_leave_out_unlabelled(problem))


def _separate_target(table: Table, target: str | None, task: str | None) -> Problem:
    if target is None:
        raise CommandError(f"pass --target, with one of {list_names(table.names)}")
    features = list(table.columns)
    column = features.pop(find_column(table.names, target))
    if not features:
        raise CommandError(f"the file has no column but the target, {column.name!r}")
    if column.kind == "category":
        if task == "regression":
            raise CommandError(
                f"regression needs numbers, but {column.name!r} holds {column.categories[0]!r}"
            )
        task = task or "classification"
    categorical = tuple(i for i, feature in enumerate(features) if feature.kind == "category")
    notes = [*table.notes, f"The target is {column.name!r}."]
    if categorical:
        notes.append(f"Read as categories: {list_names([features[i].name for i in categorical])}.")
    return Problem(
        task or _infer_task(column.values),
        np.column_stack([feature.values for feature in features]),
        column.values,
        categorical,
        notes=tuple(notes),
    )


def _infer_task(targets: NDArray[np.float64]) -> str:
    values = np.unique(targets[~np.isnan(targets)])
    few_and_whole = len(values) <= MOST_INFERRED_NUMBER_CLASSES and np.all(values == values.round())
    return "classification" if len(values) == 2 or few_and_whole else "regression"


def _leave_out_unlabelled(problem: Problem) -> Problem:
    labelled = np.flatnonzero(~np.isnan(problem.targets))
    unlabelled = len(problem.targets) - len(labelled)
    if not unlabelled:
        return problem
    note = f"Rows left out because their target is missing: {unlabelled:,}."
    return replace(problem.take(labelled), notes=(*problem.notes, note))


def _check_targets(problem: Problem) -> Problem:
    if problem.task == "ranking" and problem.queries is None:
        raise CommandError("ranking needs a LibSVM file with qid fields")
    values, classes = np.unique(problem.targets, return_inverse=True)
    if len(values) < 2:
        raise CommandError("there is nothing to learn: the target has fewer than two values")
    if not np.isfinite(values).all():
        raise CommandError("the target holds an infinity")
    if problem.task != "classification":
        return problem
    if len(values) > MOST_CLASSES:
        raise CommandError(
            f"the target has {len(values):,} classes, and the limit here is {MOST_CLASSES:,}: "
            "check --target and --task"
        )
    return replace(problem, targets=classes)
