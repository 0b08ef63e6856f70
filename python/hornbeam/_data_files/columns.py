"""Decides each column's kind from all its values, and fetches it from DuckDB.

The table is `cells`, with columns c0, c1... so that no text of the user's enters a query.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from hornbeam._data_files import spellings
from hornbeam._data_files.table import Column, Hints, find_column

_CAST_TO_NUMBER = {
    *("varchar", "boolean", "float", "double", "decimal"),
    *("tinyint", "smallint", "integer", "bigint", "hugeint"),
    *("utinyint", "usmallint", "uinteger", "ubigint", "uhugeint"),
}
_LABELS = {"enum", "uuid", "blob"}

# "point" and "comma" prove the decimal mark. 1.234 and 1,234 are numbers under either.
_SURVEY = """
    SELECT CASE
        WHEN list_contains($missing, lower(cell)) THEN 'missing'
        WHEN regexp_full_match(cell, $point) THEN CASE
            WHEN NOT regexp_full_match(cell, $comma) THEN 'point'
            WHEN contains(cell, ',') THEN 'unsure comma'
            WHEN contains(cell, '.') THEN 'unsure point'
            ELSE 'whole' END
        WHEN regexp_full_match(cell, $comma) THEN 'comma'
        WHEN regexp_full_match(cell, $local_date) THEN 'local date'
        WHEN regexp_full_match(cell, $dressed) THEN 'dressed'
        WHEN regexp_matches(cell, '^[0-9]{{4}}[-/]') AND try_cast(cell AS TIMESTAMP) NOTNULL
            THEN 'date'
        ELSE 'text' END AS spelling, count(*), approx_count_distinct(cell), min(cell)
    FROM ({cells}) WHERE cell NOTNULL GROUP BY spelling HAVING spelling != 'missing'
"""
_NUMBER_SPELLINGS = {"point", "comma", "unsure point", "unsure comma", "whole"}
_DATE_SPELLINGS = {"date", "local date"}


class _Tally(NamedTuple):
    cells: int
    distinct: int
    example: str


_Survey = dict[str, _Tally]


def fetch_columns(
    database: duckdb.DuckDBPyConnection, names: Sequence[str], hints: Hints
) -> list[Column]:
    fetcher = _Fetcher(database, hints)
    types = [column_type.id for column_type in database.table("cells").types]
    categorical = {find_column(names, name) for name in hints.categorical}
    categorical |= {index for index, column_type in enumerate(types) if column_type in _LABELS}
    inferred = [index for index in range(len(names)) if index not in categorical]
    surveys = _survey_text(fetcher, [i for i in inferred if types[i] == "varchar"], hints)
    plain = fetcher.plain_numbers(
        [i for i in inferred if i not in surveys and types[i] in _CAST_TO_NUMBER]
    )
    numeric = {i for i, survey in surveys.items() if _holds_numbers(names[i], survey)}
    marks_in_file = {mark for i in numeric for mark in spellings.GROUP_MARKS if mark in surveys[i]}

    columns = []
    for index, (name, column_type) in enumerate(zip(names, types, strict=True)):
        if index in plain:
            columns.append(Column(name, "number", plain[index]))
        elif index in numeric:
            mark = _decimal_mark(name, surveys[index], marks_in_file, hints)
            columns.append(Column(name, "number", fetcher.spelled_numbers(index, mark)))
        elif index in surveys and surveys[index].keys() <= _DATE_SPELLINGS:
            seconds = _read_dates(fetcher, index, name, surveys[index], hints)
            columns.append(Column(name, "datetime", seconds))
        elif index in categorical or index in surveys:
            columns.append(Column(name, "category", *fetcher.categories(index)))
        elif column_type.startswith(("date", "time", "interval")):
            columns.append(Column(name, "datetime", fetcher.values(f"epoch(c{index})")))
        else:
            raise ValueError(f"column {name!r} is a {column_type}, which trees cannot use")
    return columns


def _survey_text(fetcher: "_Fetcher", indices: list[int], hints: Hints) -> dict[int, _Survey]:
    """Surveys are slow, so plain numbers get none unless something may change their meaning."""
    surveys = {index: fetcher.survey(index) for index in fetcher.find_uncastable(indices)}
    has_commas = any({"comma", "unsure comma"} & set(survey) for survey in surveys.values())
    if has_commas or hints.decimal or hints.missing:
        surveys |= {index: fetcher.survey(index) for index in indices if index not in surveys}
    return surveys


def _holds_numbers(name: str, survey: _Survey) -> bool:
    """Refuses a column in which most cells, or most distinct values, but not all, are numbers."""
    others = [tally for spelling, tally in survey.items() if spelling not in _NUMBER_SPELLINGS]
    if not others:
        return True
    words = [tally for spelling, tally in survey.items() if spelling in {"text", *_DATE_SPELLINGS}]
    most_cells = 2 * sum(t.cells for t in words) > sum(t.cells for t in survey.values())
    most_values = 2 * sum(t.distinct for t in words) >= sum(t.distinct for t in survey.values())
    if most_cells and most_values:
        return False
    raise ValueError(
        f"column {name!r} looks like numbers, but holds {min(others).example[:60]!r}: "
        "correct that, or pass --missing with the value or --categorical with the column"
    )


def _decimal_mark(name: str, survey: _Survey, marks_in_file: set[str], hints: Hints) -> str:
    proofs = {mark: survey[mark].example for mark in ("point", "comma") if mark in survey}
    if len(proofs) == 2:
        raise ValueError(
            f"column {name!r} mixes decimal marks: {proofs['point']!r} and {proofs['comma']!r}"
        )
    if hints.decimal and proofs and hints.decimal not in proofs:
        (example,) = proofs.values()
        raise ValueError(f"column {name!r} holds {example!r}, against --decimal {hints.decimal}")
    if hints.decimal:
        return hints.decimal
    if len(marks := set(proofs) or marks_in_file) == 1:
        return next(iter(marks))
    unsure = survey.get("unsure comma") or (survey.get("unsure point") if marks else None)
    if unsure:
        raise ValueError(
            f"in column {name!r}, {unsure.example!r} may have decimals or thousands: "
            "pass --decimal point or --decimal comma"
        )
    return "point"


def _read_dates(
    fetcher: "_Fetcher", index: int, name: str, survey: _Survey, hints: Hints
) -> NDArray[np.float64]:
    """The order of day and month is the only one in which every cell is a date."""
    cells = sum(tally.cells for tally in survey.values())
    orders = [hints.dates] if hints.dates else spellings.DATE_FORMATS
    readings = [fetcher.spelled_dates(index, order) for order in orders]
    whole = [seconds for seconds in readings if np.count_nonzero(~np.isnan(seconds)) == cells]
    if not whole:
        raise ValueError(
            f"column {name!r} looks like dates, but not all are {' or all '.join(orders)}: "
            "correct that, or pass --categorical with the column"
        )
    if not np.array_equal(whole[0], whole[-1], equal_nan=True):
        raise ValueError(
            f"in column {name!r}, {survey['local date'].example!r} may start with the day or the "
            "month: pass --dates day-first or --dates month-first"
        )
    return whole[0]


class _Fetcher:
    def __init__(self, database: duckdb.DuckDBPyConnection, hints: Hints) -> None:
        self._database = database
        self._declared_missing = ["", *(text.strip().lower() for text in hints.missing)]
        self._missing = [*spellings.MISSING, *self._declared_missing]

    def find_uncastable(self, indices: Sequence[int]) -> list[int]:
        if not indices:
            return []
        # A cast would take the label 1_2 for twelve.
        tests = [
            f"bool_or(c{i} NOTNULL AND (try_cast(c{i} AS DOUBLE) ISNULL OR contains(c{i}, '_')))"
            for i in indices
        ]
        (failures,) = self._database.execute(f"SELECT {', '.join(tests)} FROM cells").fetchall()
        return list(itertools.compress(indices, failures))

    def survey(self, index: int) -> _Survey:
        query = _SURVEY.format(cells=f"SELECT {_text(index)} AS cell FROM cells")
        parameters = {
            "missing": self._missing,
            "point": spellings.POINT_NUMBER,
            "comma": spellings.COMMA_NUMBER,
            "local_date": spellings.LOCAL_DATE,
            "dressed": spellings.DRESSED_NUMBER,
        }
        rows = self._database.execute(query, parameters).fetchall()
        return {spelling: _Tally(*tally) for spelling, *tally in rows}

    def plain_numbers(self, indices: Sequence[int]) -> dict[int, NDArray[np.float64]]:
        arrays = self._fetch([f"c{index}" for index in indices], {}) if indices else []
        return dict(zip(indices, arrays, strict=True))

    def values(self, expression: str, **parameters: object) -> NDArray[np.float64]:
        return self._fetch([expression], parameters)[0]

    def spelled_numbers(self, index: int, mark: str) -> NDArray[np.float64]:
        plain = f"replace(regexp_replace({_text(index)}, $groups, '', 'g'), ',', '.')"
        groups = f"[{spellings.GROUP_MARKS[mark]}]"
        return self.values(_if_present(index, plain), missing=self._missing, groups=groups)

    def spelled_dates(self, index: int, order: str) -> NDArray[np.float64]:
        cell = _text(index)
        spaced = f"regexp_replace({cell}, '{spellings.DATE_SEPARATORS}', ' ', 'g')"
        seconds = f"""epoch(CASE WHEN regexp_full_match({cell}, $local_date)
            THEN try_strptime({spaced}, {spellings.DATE_FORMATS[order]})
            ELSE try_cast({cell} AS TIMESTAMP) END)"""
        present = _if_present(index, seconds)
        return self.values(present, missing=self._missing, local_date=spellings.LOCAL_DATE)

    def categories(self, index: int) -> tuple[NDArray[np.float64], tuple[str, ...]]:
        """Among words, "NA" and "None" are words too: Namibia, or no garage."""
        cell = _if_present(index, _text(index))
        query = f"SELECT DISTINCT {cell} AS cell FROM cells WHERE cell NOTNULL ORDER BY cell"
        rows = self._database.execute(query, {"missing": self._declared_missing}).fetchall()
        rank = f"dense_rank() OVER (ORDER BY {cell} NULLS LAST) - 1"
        indices = self.values(_if_present(index, rank), missing=self._declared_missing)
        return indices, tuple(category for (category,) in rows)

    def _fetch(
        self, expressions: Sequence[str], parameters: dict[str, object]
    ) -> list[NDArray[np.float64]]:
        outputs = [
            f"coalesce(({each})::DOUBLE, 'NaN') AS v{i}" for i, each in enumerate(expressions)
        ]
        query = f"SELECT {', '.join(outputs)} FROM cells ORDER BY rowid"
        fetched = self._database.execute(query, parameters).fetchnumpy()
        return [np.asarray(array, dtype=np.float64) for array in fetched.values()]


def _text(index: int) -> str:
    return f"trim(c{index}::VARCHAR)"


def _if_present(index: int, expression: str) -> str:
    return f"CASE WHEN NOT list_contains($missing, lower({_text(index)})) THEN {expression} END"
