"""Loads a model, and says what it takes and gives."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

import hornbeam
from hornbeam._data_files.table import NDArray, Table
from hornbeam.cli.errors import CommandError
from hornbeam.cli.memo import Memo
from hornbeam.cli.parameter_flags import given_parameters
from hornbeam.cli.problem import ESTIMATORS, Problem


def load(path: Path) -> Any:
    try:
        return hornbeam.load_model(path)
    except ValueError as error:
        raise CommandError(error if str(path) in str(error) else f"{path}: {error}") from error


def load_to_predict(options: argparse.Namespace) -> Any:
    model = load(options.model)
    return model.set_params(**given_parameters(options))


def task_of(model: Any) -> str:
    return next(task for task, kind in ESTIMATORS.items() if isinstance(model, kind))


def feature_names(model: Any) -> list[str]:
    if hasattr(model, "feature_names_in_"):
        return list(model.feature_names_in_)
    return _numbered_names(model.n_features_in_)


def output_names(model: Any) -> list[str]:
    """What tells each of several outputs from the others. One output needs nothing."""
    outputs = len(model.intercept_)
    if outputs == 1:
        return []
    if isinstance(model, hornbeam.Classifier):
        return list(map(str, model.classes_))
    levels = model.get_params().get("quantile") or ()
    return list(map(str, levels if len(levels) == outputs else range(outputs)))


def top_features(model: Any, amounts: NDArray[np.float64], count: int) -> dict[str, float]:
    names, order = feature_names(model), np.argsort(-amounts, kind="stable")[:count]
    return {names[position]: float(amounts[position]) for position in order if amounts[position]}


class Signature(NamedTuple):
    task: str
    names: list[str] | None
    kinds: list[Any]
    categories: list[Any]  # For each column, the known ones or None.
    classes: NDArray[Any] | None
    memo: Memo

    @property
    def shown_names(self) -> list[str]:
        return self.names or _numbered_names(len(self.kinds))

    @classmethod
    def of_model(cls, model: Any) -> Self:
        names = feature_names(model) if hasattr(model, "feature_names_in_") else None
        categories = model.categories_
        # A categorical column with no vocabulary holds the categories' numbers.
        kinds = [
            "number" if kind == "category" and known is None else kind
            for kind, known in zip(model.feature_types_, categories, strict=True)
        ]
        classes = getattr(model, "classes_", None)
        return cls(task_of(model), names, kinds, categories, classes, Memo.of(model))

    @classmethod
    def of_problem(cls, problem: Problem) -> Self:
        count = problem.features.shape[1]
        if not isinstance(problem.features, Table):
            return cls(problem.task, None, ["number"] * count, [], problem.classes, problem.memo)
        columns = problem.features.columns
        kinds = ["number" if column.kind == "boolean" else column.kind for column in columns]
        categories = [column.categories or None for column in columns]
        names = problem.features.names
        return cls(problem.task, names, kinds, categories, problem.classes, problem.memo)


def _numbered_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]
