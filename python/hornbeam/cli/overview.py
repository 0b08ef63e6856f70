"""Says how the training file was read."""

from collections import Counter
from typing import Any

import numpy as np

from hornbeam._data_files.table import Column, Table
from hornbeam.cli.features import as_array
from hornbeam.cli.problem import Problem
from hornbeam.cli.text import Report, counted, format_number, format_table

_MOST_COLUMNS_SHOWN = 24
_MOST_VALUES_SHOWN = 3
_MOST_CLASSES_SHOWN = 7


def describe_problem(problem: Problem, path: str, report: Report) -> None:
    rows, features = problem.features.shape
    size = f"Read {counted(rows, 'row')} and {counted(features, 'feature')} from {path}"
    report.add(data=path, rows=rows, task=problem.task, target=problem.memo.target)
    if isinstance(problem.features, Table):
        columns = problem.features.columns
        listed = [{"name": c.name, "kind": c.kind, "missing": _missing(c)} for c in columns]
        report.add(f"{size}:\n{_describe_columns(problem.features)}", features=listed)
    else:
        report.add(f"{size}: all numbers, named x0 to x{features - 1}.", features=features)
    if problem.classes is not None:
        report.add(classes=problem.classes.tolist())
    report.add(f"\n{_describe_target(problem)}")
    report.note(*problem.notes)


def _describe_columns(table: Table) -> str:
    """Of many, it shows first those that are not plain numbers."""
    order = sorted(range(table.shape[1]), key=lambda i: table.columns[i].kind == "number")
    shown = [table.columns[i] for i in sorted(order[:_MOST_COLUMNS_SHOWN])]
    lines = [[c.name, c.kind, _describe_missing(c), _describe_values(c)] for c in shown]
    text = format_table(lines, "<<><")
    if others := Counter(table.columns[i].kind for i in order[_MOST_COLUMNS_SHOWN:]):
        kinds = ", ".join(counted(count, f"{kind} column") for kind, count in others.items())
        text += f"\n  and {kinds}; --json lists all"
    return text


def _missing(column: Column) -> int:
    return int(np.isnan(column.values).sum())


def _describe_missing(column: Column) -> str:
    return f"{missing:,} missing" if (missing := _missing(column)) else ""


def _describe_values(column: Column) -> str:
    values = column.values
    if _missing(column) == len(values):
        return ""
    if column.kind == "category":
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp))
        common = np.argsort(-counts, kind="stable")[:_MOST_VALUES_SHOWN]
        listed = ", ".join(str(column.categories[code]) for code in common)
        return f"{len(column.categories):,}: {listed}{', ...' * (len(counts) > len(common))}"
    ends = np.array([np.nanmin(values), np.nanmax(values)], np.float64)
    if column.kind in ("number", "boolean"):
        return " to ".join(map(format_number, ends))
    moments: Any = as_array(Column(column.name, column.kind, ends)).tolist()
    return " to ".join(str(moment).removesuffix(" 00:00:00") for moment in moments)


def _describe_target(problem: Problem) -> str:
    memo, targets = problem.memo, problem.targets
    name = repr(memo.target) if memo.target else "the first field"
    if problem.classes is None:
        values = _describe_values(Column("", "number", targets))
    else:
        counts = np.bincount(targets, minlength=len(problem.classes))
        common = np.argsort(-counts, kind="stable")[:_MOST_CLASSES_SHOWN]
        labels = problem.classes.tolist()
        shares = ", ".join(f"{labels[i]!r} {counts[i] / problem.rows:.0%}" for i in common)
        values = f"{len(counts):,} classes: {shares}{', ...' * (len(counts) > len(common))}"
    if problem.queries is not None:
        values += (
            f", in {counted(len(np.unique_counts(problem.queries).values), 'query', 'queries')}"
        )
    if problem.weights is not None:
        values += f", weighted by {memo.weight!r}"
    return f"{problem.task.capitalize()} of {name}, {values}."
