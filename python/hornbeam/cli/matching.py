"""Reads a file as a model needs it: the model, and not the file, says what each column is."""

import argparse
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hornbeam._data_files.files import read_batches
from hornbeam._data_files.table import (
    Column,
    Heading,
    Paths,
    Request,
    SparseTable,
    Table,
    find_column,
    find_columns,
    list_names,
    loose_name,
    name_by_position,
    tidy,
)
from hornbeam.cli.arguments import refuse_flags
from hornbeam.cli.data_options import refuse_table_flags
from hornbeam.cli.errors import CommandError
from hornbeam.cli.features import as_input
from hornbeam.cli.models import Signature
from hornbeam.cli.problem import Problem

if TYPE_CHECKING:
    from hornbeam._data_files.overflow import Overflow

CELLS_PER_BATCH = 1 << 22
_BOOLEANS = {"true": 1, "false": 0}


class Batch(NamedTuple):
    features: Any  # A Table or a matrix, with the model's columns.
    carried: Sequence[Column]  # The --id columns.
    roles: dict[str, Column]  # The target, weight and query, if they were asked for.

    @property
    def rows(self) -> int:
        return int(self.features.shape[0])


class Matcher:
    def __init__(
        self, signature: Signature, options: argparse.Namespace, overflow: "Overflow | None" = None
    ) -> None:
        self._signature, self._options, self._overflow = signature, options, overflow
        self._roles: dict[str, int] = {}
        self._lookups = {
            position: _Lookup(known)
            for position, known in enumerate(signature.categories)
            if known is not None
        }
        self._notes: dict[str, None] = {}
        self._unseen: dict[str, int] = defaultdict(int)
        self._examples: dict[str, Any] = {}

    @property
    def notes(self) -> list[str]:
        unseen = [
            f"{name!r} has categories that training did not see, such as {self._examples[name]!r}; "
            f"rows in which they count as missing: {rows:,}."
            for name, rows in self._unseen.items()
        ]
        return [*self._notes, *unseen]

    def batches(
        self, path: Paths, cells: int | None, labelled: bool = False
    ) -> Generator[Batch, None, None]:
        signature, options = self._signature, self._options
        hints = signature.memo.hints(
            options,
            overflow=self._overflow,
            expected_names=signature.shown_names,
            keeps_empty_rows=getattr(options, "keep_empty_rows", False),
        )
        tables = read_batches(path, hints, lambda heading: self._choose(heading, labelled), cells)
        with closing(tables):
            for table in tables:
                yield self._match(table) if isinstance(table, Table) else self._match_sparse(table)

    def problem(self, path: Paths, learns: bool = False) -> Problem:
        signature = self._signature
        (batch,) = self.batches(path, cells=None, labelled=True)
        if learns:  # Then new categories are learned.
            self._unseen.clear()
        roles = {
            role: np.asarray(column.values, np.float64) for role, column in batch.roles.items()
        }
        if signature.task == "ranking" and "query" not in roles:
            raise CommandError("a ranking model needs --query COLUMN, or LibSVM's qid fields")
        if signature.task != "ranking":
            refuse_flags(self._options, "query", "is only for a ranking model")
            roles.pop("query", None)
        names = {role: column.name for role, column in batch.roles.items() if column.name}
        problem = Problem(
            signature.task,
            batch.features,
            roles["target"],
            queries=roles.get("query"),
            weights=roles.get("weight"),
            notes=tuple(self.notes),
            memo=signature.memo._replace(**names),  # type: ignore[arg-type]
        )
        problem = problem.without_unlabelled().checked()
        if signature.classes is None:
            return problem
        return _number_labels(problem, batch.roles["target"], signature.classes)

    def _choose(self, heading: Heading, labelled: bool) -> list[Request]:
        signature, options = self._signature, self._options
        refuse_flags(options, "first_index", "applies only to a LibSVM file")
        names = self._names(heading)
        carried = sorted(find_columns(names, getattr(options, "id", None) or ()))
        ignored = find_columns(names, options.ignore or ())
        if labelled:
            self._roles = self._find_roles(names, ignored)
        features = self._find_features(names, heading, {*carried, *ignored, *self._roles.values()})
        if labelled and "target" not in self._roles:
            others = sorted(set(range(len(names))) - {*features, *ignored, *self._roles.values()})
            if len(others) != 1 or signature.memo.target:
                wanted = (
                    f", as it has no {signature.memo.target!r}" if signature.memo.target else ""
                )
                raise ValueError(f"pass --target with the column of true values{wanted}")
            self._roles["target"] = others[0]
        has_text_labels = signature.classes is not None and signature.classes.dtype.kind in "OUS"
        kinds: dict[str, Any] = {"target": "category" if has_text_labels else "number"}
        kinds |= {"weight": "number", "query": "category"}
        self._carried_names = [names[position] for position in carried]
        return [
            *map(Request, features, signature.kinds),
            *(Request(position, kinds[role]) for role, position in self._roles.items()),
            *(Request(position, "text") for position in carried),
        ]

    def _names(self, heading: Heading) -> list[str]:
        """A file with no header is laid out as the training file was, perhaps less its target."""
        memo = self._signature.memo
        self._notes |= dict.fromkeys(heading.notes)
        if not heading.has_names:
            without_target = [name for name in memo.columns if name != memo.target]
            for names in (memo.columns, without_target):
                if len(names) == len(heading.names):
                    if any(name != name_by_position(i) for i, name in enumerate(memo.columns)):
                        self._notes["Found no header, so columns are in training's order."] = None
                    return list(names)
        return list(heading.names)

    def _find_roles(self, names: list[str], ignored: set[int]) -> dict[str, int]:
        roles = {}
        for role in ("target", "weight", "query"):
            remembered = getattr(self._signature.memo, role)
            if given := getattr(self._options, role):
                roles[role] = find_column(names, given)
            elif remembered and (found := _by_name(names, [remembered])[0]) not in (None, *ignored):
                roles[role] = found
            elif remembered and role == "weight":
                self._notes[f"Without {remembered!r}, all rows count equally."] = None
        return roles

    def _find_features(self, names: list[str], heading: Heading, others: set[int]) -> list[int]:
        wanted, count = self._signature.names, len(self._signature.kinds)
        is_named = heading.has_names or names != list(heading.names)
        if wanted and (is_named or names == list(self._signature.memo.columns)):
            found = _by_name(names, wanted)
            absent = [
                name for name, position in zip(wanted, found, strict=True) if position is None
            ]
            if not absent:
                return found
            is_numbered = all(re.fullmatch("(column|Column_|f)?[0-9]+", name) for name in wanted)
            if not is_numbered or len(absent) < count:
                raise ValueError(f"it lacks columns that the model needs: {list_names(absent)}")
        rest = [position for position in range(len(names)) if position not in others]
        if len(rest) != count:
            advice = "pass the others to --ignore" if len(rest) > count else "check the file"
            raise ValueError(
                f"its columns can be matched only by position, but it has {len(rest):,} and the "
                f"model takes {count:,}: {advice}"
            )
        self._notes["Columns are matched to the model's by position."] = None
        return rest

    def _match(self, table: Table) -> Batch:
        signature, count = self._signature, len(self._signature.kinds)
        self._notes |= dict.fromkeys([*table.notes, *table.describe_empty_rows()])
        features = [
            column if column.name == name else column._replace(name=name)
            for column, name in zip(table.columns, signature.shown_names, strict=False)
        ]
        for column in features:
            self._check_unit(column)
        for position, lookup in self._lookups.items():
            features[position] = self._match_categories(features[position], lookup)
        roles = dict(zip(self._roles, table.columns[count:], strict=False))
        carried = zip(table.columns[count + len(roles) :], self._carried_names, strict=True)
        matched = Table(features) if signature.names else as_input(Table(features), by_name=False)
        return Batch(matched, [column._replace(name=name) for column, name in carried], roles)

    def _check_unit(self, column: Column) -> None:
        """Bare numbers are taken to be in the other file's unit, but 12% may have been 0.12."""
        name, unit = column.name, column.unit
        trained = self._signature.memo.units.get(name, "")
        if unit and unit != trained and (trained or unit == "%"):
            was = f"in {trained!r}" if trained else "bare numbers"
            raise CommandError(f"column {name!r} is in {unit!r}, but in training it was {was}")
        if trained == "%" and not unit:
            self._notes[f"{name!r} was in '%' in training, so 12 is taken for 12%."] = None

    def _match_categories(self, column: Column, lookup: "_Lookup") -> Column:
        found = list(map(lookup.find, column.categories))
        if unseen := [code for code, category in enumerate(found) if category is None]:
            self._unseen[column.name] += int(np.isin(column.values, unseen).sum())
            self._examples.setdefault(column.name, column.categories[unseen[0]])
            for code in unseen:
                found[code] = lookup.new_value(str(column.categories[code]))
        return column._replace(categories=tuple(found))

    def _match_sparse(self, table: SparseTable) -> Batch:
        refuse_table_flags(self._options, "id keep_empty_rows")
        matrix, count = table.features, len(self._signature.kinds)
        if self._signature.memo.file_format == "table":
            raise CommandError("the model was trained on a table, and this is a LibSVM file")
        if getattr(self._options, "first_index", None):
            if (matrix.indices == 0).any():
                raise CommandError("the file has the index 0, against --first-index 1")
            matrix = matrix[:, 1:]
        if matrix.shape[1] > count:
            if self._signature.memo.file_format != "libsvm":
                raise CommandError(
                    f"the file has indices beyond the model's {count:,} columns: if the model's "
                    "first column is index 1, pass --first-index 1"
                )
            self._notes[f"Indices from {count:,} up were not in training, and are unused."] = None
        matrix.resize(matrix.shape[0], count)
        roles = {"target": Column("", "number", table.targets)}
        if table.queries is not None:
            roles["query"] = Column("", "number", table.queries)
        return Batch(matrix, (), roles)


class _Lookup:
    """Finds the model's value that a cell spells. 007 and 7 are different text."""

    def __init__(self, known: Iterable[Any]) -> None:
        known = list(known)
        texts = [value for value in known if isinstance(value, str)]
        self._numbers = {value: value for value in known if not isinstance(value, str)}
        self._texts = {_respelled(tidy(value)): value for value in texts}
        self._texts |= {value: value for value in texts}

    def find(self, cell: str | float) -> Any:
        if not isinstance(cell, str):
            return self._numbers.get(cell, self._texts.get(_respelled(repr(cell))))
        found = self._texts.get(cell, self._texts.get(_respelled(cell)))
        return self._numbers.get(_as_number(cell)) if found is None and self._numbers else found

    def new_value(self, cell: str) -> Any:
        return cell if self._texts else _as_number(cell)


def _respelled(text: str) -> str:
    """Spreadsheets write TRUE, and pandas writes whole numbers as 3.0 beside a missing one."""
    if text.lower() in _BOOLEANS:
        return text.lower()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


def _as_number(cell: str) -> int | float | None:
    try:
        return int(cell) if cell.lstrip("-").isdecimal() else float(cell)
    except ValueError:
        return _BOOLEANS.get(cell.lower())


def _by_name(names: Sequence[str], wanted: Sequence[str]) -> list[Any]:
    """The position of each, or None. Letter case matters only where it tells columns apart."""
    exact = {name: position for position, name in enumerate(names)}
    loose: dict[str, int | None] = {}
    for name in exact.keys() - set(wanted):
        loose[loose_name(name)] = None if loose_name(name) in loose else exact[name]
    return [exact[name] if name in exact else loose.get(loose_name(name)) for name in wanted]


def _number_labels(problem: Problem, target: Column, classes: Any) -> Problem:
    values, codes = np.unique(problem.targets, return_inverse=True)
    labels = [target.categories[int(v)] for v in values] if target.categories else values.tolist()
    lookup, positions = _Lookup(classes.tolist()), {c: i for i, c in enumerate(classes.tolist())}
    known = np.array([positions.get(lookup.find(label), -1) for label in labels])
    strange = list_names([labels[code] for code in np.flatnonzero(known < 0)])
    if (known < 0).all():
        raise CommandError(
            f"the target holds {strange}, but the model's classes are {list_names(list(positions))}"
        )
    if strange:
        problem = problem.noting(f"Labels that the model does not know count as wrong: {strange}.")
    return problem._replace(targets=known[codes], classes=classes)
