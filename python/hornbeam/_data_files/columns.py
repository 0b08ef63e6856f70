"""Decides how each column is read, from all its values and any kind that was asked for."""

from typing import NoReturn

from hornbeam._data_files import spellings
from hornbeam._data_files.cells import Cells, Reading, Survey, as_written
from hornbeam._data_files.database import literal
from hornbeam._data_files.table import (
    LEAST_ROWS_TO_TELL_IDS,
    NUMBER_TYPES,
    Conventions,
    Hints,
    Kind,
)

_KINDS_OF_TYPE_PREFIXES: dict[tuple[str, ...], Kind] = {
    ("boolean",): "boolean",
    ("enum", "uuid", "blob"): "category",
    ("date", "timestamp"): "datetime",
    ("time",): "time",
    ("interval",): "duration",
}
_NUMBER_SPELLINGS = {"point", "comma", "unsure point", "unsure comma", "whole", "padded"}
_DATE_SPELLINGS = {"date", "local date"}
_KINDS_OF_SPELLINGS: list[tuple[set[str], Kind]] = [
    (_NUMBER_SPELLINGS, "number"),
    ({"boolean"}, "boolean"),
    (_DATE_SPELLINGS, "datetime"),
    ({"time"}, "time"),
]
_PLURALS = {"number": "numbers", "datetime": "dates", "time": "times", "duration": "durations"}
_FAR_WIDER = 3
_MOST_REPEATING_VALUES = 10_000  # Well under the rows of a batch.


class Readings:
    """Loads the cells, and settles every column before any row is fetched."""

    def __init__(self, cells: Cells, hints: Hints) -> None:
        self._cells, self._hints = cells, hints
        self._orders: set[str] = set()
        self.notes: list[str] = []
        self._load()
        kinds = [self._kind(column) for column in range(len(cells.names))]
        self._marks = {
            mark
            for column, survey in self._surveys.items()
            for mark in spellings.GROUP_MARKS
            if mark in survey and kinds[column] == "number"
        }
        self.columns = [
            Reading(kind, self._expression(column, kind), self._repeats(column))
            for column, kind in enumerate(kinds)
        ]
        self.conventions = Conventions(
            hints.decimal or _only(self._marks), hints.dates or _only(self._orders)
        )

    def _load(self) -> None:
        """Surveys are slow, so plain numbers get none unless something may change their meaning."""
        cells, hints = self._cells, self._hints
        asked = [request.kind for request in cells.requests]
        spelled = [
            column
            for column, kind in enumerate(asked)
            if cells.types[column] == "varchar" and kind not in ("category", "text")
        ]
        candidates = [i for i in spelled if asked[i] in (None, "label", "number")]
        expects_commas = "comma" in (hints.decimal, hints.usual.decimal)
        is_doubtful = cells.is_typed or expects_commas or self._doubts_points()
        self._plain = cells.load([] if is_doubtful else candidates)
        self._surveys = {i: cells.survey(i) for i in spelled if i not in self._plain}
        for column in candidates:
            if "dressed" in self._surveys.get(column, ()):
                self._undress(column)
        has_commas = any(
            {"comma", "unsure comma"} & survey.keys() and _is_mostly_numbers(survey)
            for survey in self._surveys.values()
        )
        if has_commas and self._plain:
            cells.load([])
            self._surveys |= {i: cells.survey(i) for i in self._plain}
            self._plain = set()

    def _doubts_points(self) -> bool:
        """A model was trained on decimal points unless it says otherwise."""
        return self._cells.may_group_with_points and not self._hints.expected_names

    def _undress(self, column: int) -> None:
        """Amounts that share a unit are numbers. Beside 12%, a bare 0.5 could mean two things."""
        cells, survey = self._cells, self._surveys[column]
        if not _is_mostly_numbers(survey):
            return
        name, (unit, *others) = cells.names[column], cells.find_units(column) or [""]
        if others:
            raise ValueError(
                f"column {name!r} mixes the units {unit!r} and {others[0]!r}: "
                "correct that, or pass --categorical with the column"
            )
        if unit == "%" and survey.keys() & _NUMBER_SPELLINGS:
            return
        cells.units[column] = unit
        self._surveys[column] = cells.survey(column)
        if unit:
            self.notes.append(f"{name!r} is read as numbers, without its {unit!r}.")

    def _repeats(self, column: int) -> bool:
        tallies = self._surveys.get(column, {}).values()
        distinct = sum(tally.distinct for tally in tallies)
        return 0 < distinct < min(_MOST_REPEATING_VALUES, sum(t.cells for t in tallies) // 2)

    def _kind(self, column: int) -> Kind:
        asked = self._cells.requests[column].kind
        if asked in ("category", "text"):
            return asked
        if column in self._surveys:
            return self._infer(column) if asked in (None, "label") else asked
        stored = self._stored_kind(column)
        if asked in (None, "label", stored) or (asked, stored) == ("number", "boolean"):
            return stored
        self._require_all_missing(column, asked)
        return asked

    def _stored_kind(self, column: int) -> Kind:
        column_type = self._cells.types[column]
        if column in self._plain or column_type in NUMBER_TYPES:
            return "number"
        for prefixes, kind in _KINDS_OF_TYPE_PREFIXES.items():
            if column_type.startswith(prefixes):
                return kind
        name = self._cells.names[column]
        raise ValueError(
            f"column {name!r} is a {column_type}, which trees cannot use: pass it to --ignore"
        )

    def _infer(self, column: int) -> Kind:
        name, survey = self._cells.names[column], self._surveys[column]
        if self._cells.is_typed and survey and survey.keys() <= {"whole", "padded"}:
            self.notes.append(
                f"{name!r} stores digits as text, so it is read as categories; "
                "--numeric reads it as numbers."
            )
            return "category"
        found = survey.keys() - {"missing"}
        if "padded" in found and found <= {"whole", "padded"}:
            if self._cells.requests[column].kind == "label":
                return "category"
            self.notes.append(
                f"{name!r} is read as numbers, but holds {survey['padded'].example!r}: "
                "if those are codes, pass it to --categorical."
            )
        for allowed, kind in _KINDS_OF_SPELLINGS:
            if found <= allowed:
                return kind
        if _is_mostly_numbers(survey):
            _refuse_stray(name, "numbers", survey, _NUMBER_SPELLINGS)
        dates = sum(survey[spelling].distinct for spelling in found & _DATE_SPELLINGS)
        if 2 * dates > sum(survey[spelling].distinct for spelling in found):
            _refuse_stray(name, "dates", survey, _DATE_SPELLINGS)
        distinct = sum(tally.distinct for tally in survey.values())
        is_long = distinct >= LEAST_ROWS_TO_TELL_IDS and self._cells.requests[column].kind is None
        if is_long and distinct == self._cells.count_rows()[0]:
            self.notes.append(
                f"Left out {name!r}, whose text differs in every row as an id's does, such as "
                f"{max(survey.values()).example[:60]!r}."
            )
            return "id"
        return "category"

    def _expression(self, column: int, kind: Kind) -> str:
        if kind in ("category", "text"):
            return as_written(column)
        if kind == "id":
            return "NULL"
        if column not in self._surveys:
            return self._stored(column, kind)
        cell = self._cells.text(column)
        if kind == "datetime":
            expression = self._dates(column)
        elif kind == "time":
            expression = f"epoch(try_strptime(upper({cell}), {spellings.TIME_FORMATS})) % 86400"
            expression = f"({expression} + 86400) % 86400"  # Those are times in 1900.
        elif kind == "duration":
            expression = f"epoch(try_cast({cell} AS INTERVAL))"
        else:
            return self._cells.if_present(column, self._numbers(column))
        if stray := self._cells.find_cell(column, f"{expression} ISNULL"):
            self._refuse_value(column, kind, stray)
        return self._cells.if_present(column, expression)

    def _stored(self, column: int, kind: Kind) -> str:
        if kind not in ("number", "boolean"):
            return f"epoch(c{column})" if self._stored_kind(column) == kind else "NULL"
        if self._stored_kind(column) not in ("number", "boolean"):
            return "NULL"
        value = f"c{column}::DOUBLE"
        for missing in self._hints.missing:
            value = f"nullif({value}, try_cast({literal(missing)} AS DOUBLE))"
        return value

    def _numbers(self, column: int) -> str:
        survey, cell = self._surveys[column], self._cells.text(column)
        if strays := survey.keys() - _NUMBER_SPELLINGS - {"missing", "boolean"}:
            self._refuse_value(column, "number", survey[min(strays)].example)
        groups = literal(f"[{spellings.GROUP_MARKS[self._decimal_mark(column)]}]")
        plain = f"replace(regexp_replace({cell}, {groups}, '', 'g'), ',', '.')"
        if "boolean" in survey:
            return f"CASE lower({cell}) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {plain} END"
        return plain

    def _decimal_mark(self, column: int) -> str:
        name, survey, given = self._cells.names[column], self._surveys[column], self._hints.decimal
        proofs = {mark: survey[mark].example for mark in ("point", "comma") if mark in survey}
        if len(proofs) == 2:
            raise ValueError(
                f"column {name!r} mixes decimal marks: {proofs['point']!r} and {proofs['comma']!r}"
            )
        if given and proofs and given not in proofs:
            (example,) = proofs.values()
            raise ValueError(f"column {name!r} holds {example!r}, against --decimal {given}")
        if mark := given or _only(set(proofs) or self._marks):
            return mark
        usual = self._hints.usual.decimal or (None if self._doubts_points() else "point")
        likely = None if self._marks else usual
        for mark in ("comma", "point"):
            if mark != likely and (unsure := survey.get(f"unsure {mark}")):
                raise ValueError(
                    f"in column {name!r}, {unsure.example!r} may have decimals or thousands: "
                    "pass --decimal point or --decimal comma"
                )
        return likely or "point"

    def _dates(self, column: int) -> str:
        """The order of day, month and year is the only one in which every cell is a date."""
        name, survey, hints = self._cells.names[column], self._surveys[column], self._hints
        if strays := survey.keys() - _DATE_SPELLINGS - {"missing"}:
            self._refuse_value(column, "datetime", survey[min(strays)].example)
        cell = self._cells.text(column)
        if "local date" not in survey:
            return _iso_seconds(cell)
        orders = [hints.dates] if hints.dates else self._plausible_orders(column)
        seconds = {order: _local_seconds(cell, order) for order in orders}
        whole = {
            o: s for o, s in seconds.items() if not self._cells.find_cell(column, f"{s} ISNULL")
        }
        if not whole:
            raise ValueError(
                f"column {name!r} looks like dates, but not all are {' or all '.join(orders)}: "
                "correct that, or pass --categorical with the column"
            )
        if hints.usual.dates not in whole and self._has_year_last(column, whole):
            del whole["year-first"]
        return whole[self._only_order(column, whole)]

    def _plausible_orders(self, column: int) -> list[str]:
        pattern = literal(spellings.MAY_START_WITH_YEAR)
        is_last = self._cells.find_cell(
            column, f"NOT regexp_matches({self._cells.text(column)}, {pattern})"
        )
        return [
            order for order in spellings.DATE_FORMATS if not (is_last and order == "year-first")
        ]

    def _has_year_last(self, column: int, seconds: dict[str, str]) -> bool:
        """Days that are taken for years scatter the dates over three decades."""
        if "year-first" not in seconds or len(seconds) == 1:
            return False
        *others, span = (self._cells.find_span(column, each) for each in seconds.values())
        if is_last := span > _FAR_WIDER * min(others):
            self.notes.append(
                f"Read {self._surveys[column]['local date'].example!r} in "
                f"{self._cells.names[column]!r} with the year last; see --dates."
            )
        return is_last

    def _only_order(self, column: int, seconds: dict[str, str]) -> str:
        name, usual, (first, *others) = self._cells.names[column], self._hints.usual.dates, seconds
        if not others:
            self._orders.add(first)
            return first
        differs = " OR ".join(f"{seconds[first]} != {seconds[other]}" for other in others)
        if not (unsure := self._cells.find_cell(column, differs)):
            return first
        if usual not in seconds:
            parts = " or the ".join(order.removesuffix("-first") for order in seconds)
            flags = " or ".join(f"--dates {order}" for order in seconds)
            raise ValueError(
                f"in column {name!r}, {unsure!r} may start with the {parts}: pass {flags}"
            )
        self.notes.append(f"Read {unsure!r} in {name!r} as {usual}, as in training.")
        return usual

    def _require_all_missing(self, column: int, kind: str) -> None:
        if stray := self._cells.find_cell(column, "true"):
            self._refuse_value(column, kind, stray)

    def _refuse_value(self, column: int, kind: str, value: str) -> NoReturn:
        raise ValueError(
            f"column {self._cells.names[column]!r} must hold {_PLURALS[kind]}, but holds "
            f"{value[:60]!r}: correct that, or pass --missing with the value"
        )


def _only(values: set[str]) -> str | None:
    return min(values) if len(values) == 1 else None


def _is_mostly_numbers(survey: Survey) -> bool:
    """By cells, or by distinct values."""
    present = [tally for spelling, tally in survey.items() if spelling != "missing"]
    numbers = [survey[spelling] for spelling in survey.keys() & {*_NUMBER_SPELLINGS, "dressed"}]
    most_cells = 2 * sum(t.cells for t in numbers) >= sum(t.cells for t in present)
    return most_cells or 2 * sum(t.distinct for t in numbers) > sum(t.distinct for t in present)


def _refuse_stray(name: str, plural: str, survey: Survey, allowed: set[str]) -> NoReturn:
    stray = min(survey[spelling] for spelling in survey.keys() - allowed - {"missing"})
    if stray.example == name:
        raise ValueError(f"{name!r} is among its own column's values: remove the repeated header")
    raise ValueError(
        f"column {name!r} looks like {plural}, but holds {stray.example[:60]!r}: "
        "correct that, or pass --missing with the value or --categorical with the column"
    )


def _iso_seconds(cell: str) -> str:
    """A plain TIMESTAMP is quicker, but would drop an offset from UTC."""
    zoned = f"regexp_replace({cell}, ' ([-+])', '\\1')"
    return f"""CASE WHEN regexp_matches({cell}, ':.*[-+ ]')
        THEN epoch(try_cast({zoned} AS TIMESTAMPTZ))
        ELSE epoch(try_cast({cell} AS TIMESTAMP)) END"""


def _local_seconds(cell: str, order: str) -> str:
    plain = cell
    for pattern, replacement in spellings.DATE_RESPELLINGS.items():
        plain = f"regexp_replace({plain}, '{pattern}', '{replacement}', 'g')"
    return f"""CASE
        WHEN NOT regexp_full_match({cell}, {literal(spellings.LOCAL_DATE)})
            THEN {_iso_seconds(cell)}
        WHEN regexp_matches({cell}, '^[0-9]{{4}}')
            THEN epoch(try_strptime({plain}, {spellings.YEAR_FIRST_FORMATS}))
        ELSE epoch(try_strptime({plain}, {spellings.DATE_FORMATS[order]})) END"""
