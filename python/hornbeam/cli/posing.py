"""From a file and the flags to a problem to learn."""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam._data_files.files import read_file
from hornbeam._data_files.overflow import Overflow
from hornbeam._data_files.table import (
    LEAST_ROWS_TO_TELL_IDS,
    Column,
    Heading,
    NDArray,
    Paths,
    Request,
    SparseTable,
    Table,
    find_column,
    find_columns,
    list_names,
    loose_name,
    name_by_position,
)
from hornbeam.cli.data_options import refuse_table_flags
from hornbeam.cli.errors import CommandError
from hornbeam.cli.memo import Memo
from hornbeam.cli.problem import Problem

MOST_INFERRED_NUMBER_CLASSES = 10
MOST_CLASSES = 1000
_TARGET_NAMES = {"target", "label"}
_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|index|key|row|unnamed)($|[^a-z]))|[a-z]I[Dd]$")
_LOOKALIKES = {
    r"(\W*|[A-Z]{3} )\d[\d.,]* ?[^\d\s]{0,10}": "if those are amounts, remove their units",
    r"(.*\W)?(\d\d?\W+\w+\W+(19|20)\d\d|(19|20)\d\d[-/]\d\d|\d+:\d\d)([\WT].*)?": (
        "if those are dates or times, write them as 2024-01-31 or 14:05"
    ),
}
_FLAGS_OF_NAMES = {"qid": "--query", "query id": "--query", "sample weight": "--weight"}
_MISSING_LABELS = {"na", "n/a", "nan", "null", "?", "#n/a"}


def load_problem(
    options: argparse.Namespace,
    paths: Paths,
    task: str | None = None,
    overflow: Overflow | None = None,
) -> Problem:
    """Infers the task unless it is given here or by a flag."""
    task = options.task or task or ("ranking" if options.query else None)
    if options.query and task != "ranking":
        raise CommandError(f"--query is for ranking, not {task}")
    roles = _Roles(options, task)
    hints = Memo().hints(options, overflow=overflow)
    table = read_file(paths, hints, roles.choose)
    if isinstance(table, SparseTable):
        return _pose(_from_libsvm(table, options, task), None, task)
    columns = list(table.columns)
    found = {role: columns.pop(0) for role in roles.positions}
    features, notes = _choose_features(columns, roles.named)
    if not features:
        raise CommandError(
            " ".join(["the file has no column to learn from.", *table.notes, *notes])
        )
    names = {role: column.name for role, column in found.items()}
    memo = Memo(
        names["target"],
        names.get("weight"),
        names.get("query"),
        *table.conventions,
        missing=list(hints.missing),
        columns=roles.names,
        units={column.name: column.unit for column in features if column.unit},
        file_format="table",
    )
    values = {role: np.asarray(column.values, np.float64) for role, column in found.items()}
    problem = Problem(
        task or "",
        Table(features),
        values["target"],
        queries=values.get("query"),
        weights=values.get("weight"),
        notes=(*roles.notes, *table.notes, *table.describe_empty_rows(), *notes),
        memo=memo,
    )
    return _pose(problem, found["target"], task)


class _Roles:
    """Asks the reader for the target, the weights and the queries, and then the features."""

    def __init__(self, options: argparse.Namespace, task: str | None) -> None:
        self._options, self._task = options, task

    def choose(self, heading: Heading) -> list[Request]:
        options = self._options
        self.names = names = list(heading.names)
        self.notes = list(heading.notes)
        if not heading.has_names:
            self.notes.append(f"Found no header, so the columns are {names[0]} to {names[-1]}.")
        given = {"target": options.target or _guess_target(heading)}
        given |= {role: name for role in ("weight", "query") if (name := getattr(options, role))}
        filled = names[: len(names) - heading.padding]
        self.positions = {
            role: find_column(filled if name == "last" else names, name)
            for role, name in given.items()
        }
        ignored, categorical, numeric = (
            find_columns(names, getattr(options, flag) or ())
            for flag in ("ignore", "categorical", "numeric")
        )
        target = self.positions["target"]
        uses = [
            *self.positions.values(),
            *ignored,
            *(categorical - {target}),
            *(numeric - {target}),
        ]
        if twice := [names[position] for position, count in Counter(uses).items() if count > 1]:
            raise ValueError(f"column {twice[0]!r} is given to two flags")
        kinds: dict[int, Any] = {
            self.positions.get("weight", -1): "number",
            self.positions.get("query", -1): "category",
            target: "label" if self._task in (None, "classification") else "number",
        }
        kinds |= dict.fromkeys(categorical, "category") | dict.fromkeys(numeric, "number")
        self.named = {names[position] for position in categorical | numeric}
        skipped = {*self.positions.values(), *ignored}
        features = [position for position in range(len(names)) if position not in skipped]
        return [Request(each, kinds.get(each)) for each in (*self.positions.values(), *features)]


def _guess_target(heading: Heading) -> str:
    likely = [name for name in heading.names if loose_name(name) in _TARGET_NAMES]
    if len(likely) == 1:
        return likely[0]
    if heading.has_names:
        raise ValueError(f"pass --target, with one of {list_names(heading.names)}")
    raise ValueError(
        "it has no header: pass --target first, --target last or a position from 1 to "
        f"{len(heading.names)}"
    )


def _choose_features(columns: Sequence[Column], named: set[str]) -> tuple[list[Column], list[str]]:
    features, notes = [], []
    for column in (column for column in columns if column.kind != "id"):
        name, rows = column.name, len(column.values)
        is_telling = rows >= LEAST_ROWS_TO_TELL_IDS and name not in named
        if np.isnan(column.values).all():
            if not re.fullmatch("column[0-9]+", name):  # Separators at the end of every line.
                notes.append(f"Left out {name!r}, which is empty.")
            continue
        features.append(column)
        if name not in named and (advice := _advise_on_categories(column)):
            notes.append(
                f"{name!r} is read as categories, as it holds {column.categories[0]!r}: {advice}."
            )
        elif is_telling and _is_row_id(column):
            notes.append(f"{name!r} looks like a row id: if it is, pass it to --ignore.")
        elif flag := _FLAGS_OF_NAMES.get(loose_name(name)):
            notes.append(f"{name!r} is used as a feature: did you mean {flag} {name}?")
    return features, notes


def _advise_on_categories(column: Column) -> str | None:
    """12kg may be an amount, and 12A a seat, so the reader cannot refuse either."""
    some = column.categories[:: 1 + len(column.categories) // 100]
    for pattern, advice in _LOOKALIKES.items() if some else ():
        if 2 * sum(map(bool, map(re.compile(pattern).fullmatch, map(str, some)))) > len(some):
            return advice
    return None


def _is_row_id(column: Column) -> bool:
    """Distinct whole numbers that count the rows, or have an id's name."""
    values, start = column.values, column.values[:LEAST_ROWS_TO_TELL_IDS]
    if column.kind != "number" or (start != start.round()).any() or len(set(start)) < len(start):
        return False
    steps = np.diff(np.sort(values))
    is_named = column.name == name_by_position(0) or bool(_ID_NAME.search(column.name))
    return bool((steps == 1).all() or (is_named and (steps >= 1).all()))


def _from_libsvm(table: SparseTable, options: argparse.Namespace, task: str | None) -> Problem:
    refuse_table_flags(options)
    queries = table.queries if task in (None, "ranking") else None
    memo = Memo(file_format="libsvm")
    return Problem(task or "", table.features, table.targets, queries=queries, memo=memo)


def _pose(problem: Problem, target: Column | None, task: str | None) -> Problem:
    kind = target.kind if target else "number"
    if target and kind not in ("number", "boolean", "category"):
        raise CommandError(f"the target, {target.name!r}, holds dates or times, not numbers")
    if target and kind == "category" and task in ("regression", "ranking"):
        raise CommandError(f"{task} needs numbers, so the target cannot be --categorical")
    problem = problem.without_unlabelled().checked()
    if target and kind == "number":
        problem = _without_total(problem)
    # Without counts it imports numpy.ma.
    values = np.unique(problem.targets, return_counts=True)[0]
    if len(values) < 2:
        name = repr(target.name) if target else "the first field"
        raise CommandError(f"there is nothing to learn: the target, {name}, has only one value")
    if task is None and problem.queries is not None:
        task = "ranking"
    elif task is None:
        few = len(values) <= MOST_INFERRED_NUMBER_CLASSES and np.all(values == values.round())
        task = "classification" if kind != "number" or len(values) == 2 or few else "regression"
        if kind == "number" and few and len(values) > 2:
            problem = problem.noting(
                f"The target's {len(values)} whole numbers are taken as classes; "
                "--task regression takes them as amounts."
            )
    if task == "ranking" and problem.queries is None:
        raise CommandError("ranking needs --query COLUMN, or a LibSVM file with qid fields")
    problem = problem._replace(task=task)
    return _number_classes(problem, values, target) if task == "classification" else problem


def _without_total(problem: Problem) -> Problem:
    """A spreadsheet's last row may sum the others, under a word in any language."""
    others, last = problem.targets[:-1], problem.targets[-1]
    if len(others) and abs(last) > 5 * abs(others).max() and np.isclose(last, others.sum(), 1e-3):
        note = "Left out the last row, whose target is the total of the others."
        return problem.take(np.arange(len(others))).noting(note)
    return problem


def _number_classes(problem: Problem, values: NDArray[Any], target: Column | None) -> Problem:
    if len(values) > MOST_CLASSES or 2 * len(values) > problem.rows >= LEAST_ROWS_TO_TELL_IDS:
        raise CommandError(
            f"the target has {len(values):,} classes in {problem.rows:,} rows, which is too "
            "many: check --target and --task"
        )
    if target and target.kind == "category":
        labels = _plainest([str(target.categories[int(value)]) for value in values])
    elif target and target.kind == "boolean":
        labels = values.astype(bool)
    else:
        labels = _plainest([repr(value).removesuffix(".0") for value in values.tolist()])
    for label in labels:
        if str(label).lower() in _MISSING_LABELS:
            problem = problem.noting(f"{label!r} is a class; --missing {label!r} leaves it out.")
    classes, positions = np.unique(labels, return_inverse=True)
    return problem._replace(
        targets=positions[values.searchsorted(problem.targets)], classes=classes
    )


def _plainest(labels: list[str]) -> NDArray[Any]:
    """Integers, if that loses nothing."""
    if all(re.fullmatch("(0|-?[1-9][0-9]{0,17})([.]0)?", label) for label in labels):
        return np.array([int(label.removesuffix(".0")) for label in labels])
    return np.array(labels, dtype=object)
