"""Decides how each column is read, from all its values and any kind that was asked for."""

import functools
from collections.abc import Iterable
from contextlib import closing
from typing import NoReturn

import numpy as np

from hornbeam._data_files import dates
from hornbeam._data_files.cells import WORDS, Cells, Reading
from hornbeam._data_files.dates import DAY_FIRST, MONTH_FIRST, YEAR_FIRST
from hornbeam._data_files.spellings import BOOLEANS, CODES, DATES, MARKS, NUMBERS, Floats
from hornbeam._data_files.survey import Survey, Surveyor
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
_KINDS_OF_SPELLINGS: list[tuple[set[str], Kind]] = [
    (NUMBERS, "number"),
    ({"boolean"}, "boolean"),
    (DATES, "datetime"),
    ({"time"}, "time"),
]
_PLURALS = {"number": "numbers", "datetime": "dates", "time": "times", "duration": "durations"}
_NUMBERS_AND_BOOLEANS = {*NUMBERS, "boolean"}


class Readings:
    """Surveys the cells, and settles every column before any row is fetched."""

    def __init__(self, cells: Cells, hints: Hints) -> None:
        self._cells, self._hints = cells, hints
        self._orders: set[str] = set()
        self.notes: list[str] = []
        self._modes = {column: self._first_mode(column) for column in range(len(cells.names))}
        self._surveyors: dict[int, Surveyor] = {}
        self._surveys: dict[int, Survey] = {}
        self._survey_all()
        kinds = [self._kind(column) for column in range(len(cells.names))]
        self._marks = {
            mark
            for column, survey in self._surveys.items()
            for mark in MARKS
            if mark in survey and kinds[column] == "number"
        }
        self.columns = [self._reading(column, kind) for column, kind in enumerate(kinds)]
        self.conventions = Conventions(
            hints.decimal or _only(self._marks), hints.dates or _only(self._orders)
        )

    def _first_mode(self, column: int) -> str:
        cells, hints = self._cells, self._hints
        position, asked = cells.requests[column]
        if asked in ("category", "text"):
            return WORDS
        if cells.types[column] != "varchar":
            return WORDS if self._stored_kind(column) == "category" else "point"
        if asked in ("time", "duration") or position in cells.source.likely_words:
            return WORDS
        return hints.decimal or hints.usual.decimal or "point"

    def _survey_all(self) -> None:
        """Words are slow, so a column is read as values until a cell proves that it has others."""
        cells = self._cells
        spelled = [
            column
            for column, (_, asked) in enumerate(cells.requests)
            if cells.types[column] == "varchar" and asked not in ("category", "text")
        ]
        # The others are read now if they will be kept, or if only that would find damage.
        is_typed = cells.source.is_typed
        others = [i for i, mode in self._modes.items() if is_typed or cells.is_held(mode)]
        self._survey(spelled, others)
        mixed = [i for i in spelled if self._modes[i] != WORDS and _is_mixed(self._surveys[i])]
        if mixed:
            self._modes |= dict.fromkeys(mixed, WORDS)
            self._survey(mixed)
        for column in spelled:
            may_be_number = cells.requests[column].kind in (None, "label", "number")
            if may_be_number and "dressed" in self._surveys[column]:
                self._undress(column)
        if cells.units:
            self._survey(list(cells.units))

    def _survey(self, columns: list[int], others: Iterable[int] = ()) -> None:
        cells = self._cells
        surveyors = {column: Surveyor(cells.speller) for column in columns}
        plan = {column: self._modes[column] for column in (*others, *columns)}
        with closing(cells.scan(plan)) as blocks:
            for block in blocks:
                for column, surveyor in surveyors.items():
                    array, found = block[column]
                    if plan[column] == WORDS:
                        surveyor.add_words(cells.clean(column, found), array)
                    else:
                        surveyor.add_examples(found)
        self._surveyors |= surveyors
        self._surveys |= {column: surveyor.survey for column, surveyor in surveyors.items()}

    def _doubts_points(self) -> bool:
        """A model was trained on decimal points unless it says otherwise."""
        return self._cells.source.may_group_with_points and not self._hints.expected_names

    def _undress(self, column: int) -> None:
        """Amounts that share a unit are numbers. Beside 12%, a bare 0.5 could mean two things."""
        cells, survey = self._cells, self._surveys[column]
        if not _is_mostly_numbers(survey):
            return
        name, (unit, *others) = cells.names[column], self._surveyors[column].units or [""]
        if others:
            raise ValueError(
                f"column {name!r} mixes the units {unit!r} and {others[0]!r}: "
                "correct that, or pass --categorical with the column"
            )
        if unit == "%" and survey.keys() & NUMBERS:
            return
        cells.units[column] = unit
        if unit:
            self.notes.append(f"{name!r} is read as numbers, without its {unit!r}.")

    def _kind(self, column: int) -> Kind:
        asked = self._cells.requests[column].kind
        if asked in ("category", "text"):
            return asked
        if column in self._surveys:
            return self._infer(column) if asked in (None, "label") else asked
        stored = self._stored_kind(column)
        if asked in (None, "label", stored) or (asked, stored) == ("number", "boolean"):
            return stored
        if stray := self._cells.find_stray(column, lambda cells: np.full(len(cells), np.nan)):
            self._refuse_value(column, asked, stray)
        return asked

    def _stored_kind(self, column: int) -> Kind:
        column_type = self._cells.types[column]
        if column_type in NUMBER_TYPES:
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
        if self._cells.source.is_typed and survey and survey.keys() <= {"whole", "padded"}:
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
            _refuse_stray(name, "numbers", survey, NUMBERS)
        days = sum(survey[spelling].distinct for spelling in found & DATES)
        if 2 * days > sum(survey[spelling].distinct for spelling in found):
            _refuse_stray(name, "dates", survey, DATES)
        distinct = sum(tally.distinct for tally in survey.values())
        is_long = distinct >= LEAST_ROWS_TO_TELL_IDS and self._cells.requests[column].kind is None
        if is_long and distinct == self._cells.rows:
            self.notes.append(
                f"Left out {name!r}, whose text differs in every row as an id's does, such as "
                f"{max(survey.values()).example[:60]!r}."
            )
            return "id"
        return "category"

    def _reading(self, column: int, kind: Kind) -> Reading:
        if kind in ("category", "text"):
            return Reading(kind, WORDS)
        if kind == "id":
            return Reading(kind, None)
        if column not in self._surveys:
            return self._stored(column, kind)
        if kind == "datetime":
            return self._dates(column)
        if kind == "time":
            self._allow_only(column, kind, {"time"})
            return Reading(kind, WORDS, functools.partial(dates.read_times, self._cells.speller))
        if kind == "duration":
            if stray := self._cells.find_stray(column, self._read_durations):
                self._refuse_value(column, kind, stray)
            return Reading(kind, WORDS, self._read_durations)
        return self._numbers(column, kind)

    def _stored(self, column: int, kind: Kind) -> Reading:
        stored = self._stored_kind(column)
        if {kind, stored} <= {"number", "boolean"}:
            return Reading(kind, "point", self._cells.speller.blank_missing_numbers)
        return Reading(kind, "point" if kind == stored else None)

    def _numbers(self, column: int, kind: Kind) -> Reading:
        self._allow_only(column, "number", _NUMBERS_AND_BOOLEANS)
        mark, mode, survey = self._decimal_mark(column), self._modes[column], self._surveys[column]
        if mode == WORDS:
            return Reading(kind, WORDS, functools.partial(self._read_numbers, mark))
        is_unsure = "unsure point" in survey or "unsure comma" in survey
        return Reading(kind, mark if is_unsure else mode, self._cells.speller.blank_missing_numbers)

    def _read_numbers(self, mark: str, cells: list[str]) -> Floats:
        codes, values = self._cells.speller.read(cells, mark)
        values = self._cells.speller.blank_missing_numbers(values)
        for index in np.flatnonzero(codes == CODES["boolean"]):
            values[index] = BOOLEANS[cells[index].lower()]
        return values

    def _read_durations(self, cells: list[str]) -> Floats:
        from hornbeam._data_files.database import cast_to_seconds

        missing = self._cells.speller.missing
        return cast_to_seconds(["?" if c.lower() in missing else c for c in cells], "INTERVAL")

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

    def _dates(self, column: int) -> Reading:
        self._allow_only(column, "datetime", DATES)
        if self._modes[column] != WORDS:
            return Reading("datetime", self._modes[column])
        is_local, speller = "local date" in self._surveys[column], self._cells.speller
        order = self._order(column) if is_local else "year-first"
        return Reading("datetime", WORDS, lambda cells: dates.read_dates(speller, cells)[order])

    def _order(self, column: int) -> str:
        """The order of day, month and year is the only one in which every cell is a date."""
        name, given = self._cells.names[column], self._hints.dates
        calendar = self._surveyors[column].calendar
        whole = [order for order in calendar.whole if given in (None, order)]
        if whole == [YEAR_FIRST] and not given:
            self._check_year_first(column)
        elif YEAR_FIRST in whole and not given and self._has_year_last(column):
            whole.remove(YEAR_FIRST)
        if not whole:
            usual = [o for o in dates.ORDERS if o != YEAR_FIRST or calendar.often_starts_with_year]
            orders = [given] if given else usual
            best = max((calendar.fits[order] for order in orders), key=lambda fit: fit.dates)
            raise ValueError(
                f"column {name!r} looks like dates, but not all are {' or all '.join(orders)}, "
                f"such as {best.stray!r}: correct that, or pass --categorical with the column"
            )
        return self._only_order(column, whole)

    def _has_year_last(self, column: int) -> bool:
        """For dates that fit with the year at either end."""
        calendar, usual = self._surveyors[column].calendar, self._hints.usual.dates
        if usual in calendar.whole:
            return usual != YEAR_FIRST and not calendar.often_starts_with_year
        *lasts, first = (calendar.fits[order] for order in calendar.whole)
        if not calendar.often_starts_with_year:
            return not all(last.scatters(first) for last in lasts)
        if is_last := any(first.scatters(last) for last in lasts):
            self.notes.append(
                f"Read {self._surveys[column]['local date'].example!r} in "
                f"{self._cells.names[column]!r} with the year last; see --dates."
            )
        return is_last

    def _check_year_first(self, column: int) -> None:
        """One slip, such as 31/02/24, must not turn all the days of a column into years."""
        calendar, usual = self._surveyors[column].calendar, self._hints.usual.dates
        for order in (DAY_FIRST, MONTH_FIRST) if usual != YEAR_FIRST else ():
            fit = calendar.fits[order]
            is_rival = fit.dates > (fit.strays if calendar.often_starts_with_year else 0)
            if order == usual or (is_rival and calendar.fits[YEAR_FIRST].scatters(fit)):
                raise ValueError(
                    f"column {self._cells.names[column]!r} looks like {order} dates, but holds "
                    f"{fit.stray!r}: correct that, or pass --dates year-first"
                )

    def _only_order(self, column: int, orders: list[str]) -> str:
        name, usual, (first, *others) = self._cells.names[column], self._hints.usual.dates, orders
        if not others:
            self._orders.add(first)
            return first
        disputes = self._surveyors[column].calendar.disputes
        disputed = [disputes[first, other] for other in others if (first, other) in disputes]
        if not (unsure := min(disputed, default=None)):
            return first
        if usual not in orders:
            parts = " or the ".join(order.removesuffix("-first") for order in orders)
            flags = " or ".join(f"--dates {order}" for order in orders)
            raise ValueError(
                f"in column {name!r}, {unsure!r} may start with the {parts}: pass {flags}"
            )
        self.notes.append(f"Read {unsure!r} in {name!r} as {usual}, as in training.")
        return usual

    def _allow_only(self, column: int, kind: str, allowed: set[str]) -> None:
        survey = self._surveys[column]
        if strays := survey.keys() - allowed - {"missing"}:
            self._refuse_value(column, kind, survey[min(strays)].example)

    def _refuse_value(self, column: int, kind: str, value: str) -> NoReturn:
        raise ValueError(
            f"column {self._cells.names[column]!r} must hold {_PLURALS[kind]}, but holds "
            f"{value[:60]!r}: correct that, or pass --missing with the value"
        )


def _only(values: set[str]) -> str | None:
    return min(values) if len(values) == 1 else None


def _is_mixed(survey: Survey) -> bool:
    has_words = "word" in survey or "local date" in survey
    return has_words or ("date" in survey and not NUMBERS.isdisjoint(survey))


def _is_mostly_numbers(survey: Survey) -> bool:
    """By cells, or by distinct values."""
    present = [tally for spelling, tally in survey.items() if spelling != "missing"]
    numbers = [survey[spelling] for spelling in survey.keys() & {*NUMBERS, "dressed"}]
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
