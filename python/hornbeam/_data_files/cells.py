"""The requested columns as a DuckDB table, which is surveyed whole and then fetched in parts.

The table is `cells`, with a column c0, c1... for each request. It spills to disk.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import duckdb
import numpy as np
from numpy.typing import NDArray

from hornbeam._data_files import spellings
from hornbeam._data_files.database import literal, literals
from hornbeam._data_files.sources import Source
from hornbeam._data_files.table import Column, Hints, Kind, Request, tidy

_SAMPLED_ROWS = 2048
_CELLS_PER_FETCH = 1 << 22
_NOT_PLAIN = "not a plain number"

# "point" and "comma" prove the decimal mark. 1.234 and 1,234 are numbers under either.
_SPELLING = f"""CASE
    WHEN regexp_full_match(cell, {literal(spellings.POINT_NUMBER)}) THEN CASE
        WHEN regexp_full_match(cell, '0[0-9]+') THEN 'padded'
        WHEN NOT regexp_full_match(cell, {literal(spellings.COMMA_NUMBER)}) THEN 'point'
        WHEN contains(cell, ',') THEN 'unsure comma'
        WHEN contains(cell, '.') THEN 'unsure point'
        ELSE 'whole' END
    WHEN regexp_full_match(cell, {literal(spellings.COMMA_NUMBER)}) THEN 'comma'
    WHEN lower(cell) IN ('true', 'false') THEN 'boolean'
    WHEN regexp_full_match(cell, {literal(spellings.LOCAL_DATE)}) THEN 'local date'
    WHEN regexp_full_match(cell, {literal(spellings.DRESSED_NUMBER)}) THEN 'dressed'
    WHEN regexp_matches(cell, '^[0-9]{{4}}[-/]') AND try_cast(cell AS TIMESTAMP) NOTNULL THEN 'date'
    WHEN regexp_full_match(cell, {literal(spellings.TIME_OF_DAY)}) THEN 'time'
    ELSE 'text' END"""


class Tally(NamedTuple):
    cells: int
    distinct: int
    example: str


Survey = dict[str, Tally]  # By spelling.


class Reading(NamedTuple):
    """How a column is fetched."""

    kind: Kind
    expression: str
    repeats: bool = False  # Then the expression is worked out once for each distinct cell.


class Cells:
    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        source: Source,
        requests: Sequence[Request],
        hints: Hints,
    ) -> None:
        self._database, self._source, self.requests = database, source, requests
        self._kept = "true" if hints.keeps_empty_rows else "NOT is_empty"
        self._declared_missing = {"", *(text.strip().lower() for text in hints.missing)}
        self._missing = literals(sorted({*spellings.MISSING, *self._declared_missing}))
        self.names = [source.heading.names[request.position] for request in requests]
        self.types = [source.types[request.position] for request in requests]
        self.is_typed = source.is_typed
        self.may_group_with_points = source.may_group_with_points
        self.units: dict[int, str] = {}  # Of the columns that were undressed.

    def load(self, candidates: Sequence[int]) -> set[int]:
        """Returns the candidates that held only plain numbers, and so are stored as numbers."""
        limit = f"LIMIT {_SAMPLED_ROWS}"
        while True:
            try:
                plain = self._find_plain(candidates, limit)
                self._create(plain)
                return plain
            except duckdb.InvalidInputException as error:
                if limit and _NOT_PLAIN in str(error):
                    limit = ""
                elif not self._source.mend():
                    raise

    def count_rows(self) -> tuple[int, int]:
        """Those that are kept, and those that are not."""
        query = f"SELECT count(*) FILTER ({self._kept}), count(*) FROM cells"
        ((kept, total),) = self._database.execute(query).fetchall()
        return kept, total - kept

    def count_joined_rows(self) -> int:
        return self._source.count_joined_rows(self._database, sum(self.count_rows()))

    def text(self, column: int) -> str:
        """A cell as an expression, less any dress."""
        cell = f"trim(c{column}::VARCHAR)"
        if column not in self.units:
            return cell
        bare = f"trim(replace({cell}, {literal(self.units[column])}, ''))"
        signed = (
            f"regexp_replace({bare}, '^[-{spellings.MINUS_SIGNS}] *|^[(] *(.*?) *[)]$', '-\\1')"
        )
        # Accountants write zero as "$ -".
        return f"""CASE WHEN {self._is_missing(cell)} THEN {cell}
            WHEN {bare} = '-' THEN '0' ELSE {signed} END"""

    def find_units(self, column: int) -> list[str]:
        """What the dressed numbers have besides digits and signs. Two are enough."""
        unit = f"regexp_replace(cell, {literal(spellings.NOT_OF_A_UNIT)}, '', 'g')"
        units = self._database.execute(f"""
            SELECT DISTINCT {unit} AS unit
            FROM (SELECT {self.text(column)} AS cell FROM cells)
            WHERE regexp_full_match(cell, {literal(spellings.DRESSED_NUMBER)}) AND unit != ''
                AND NOT {self._is_missing("cell")}
            ORDER BY unit LIMIT 2
        """).fetchall()
        return [unit for (unit,) in units]

    def survey(self, column: int) -> Survey:
        rows = self._database.execute(f"""
            SELECT CASE WHEN {self._is_missing("cell")} THEN 'missing' ELSE {_SPELLING} END
                AS spelling, sum(cells), count(*), min(cell)
            FROM (SELECT {self.text(column)} AS cell, count(*) AS cells
                FROM cells GROUP BY c{column})
            WHERE cell != '' GROUP BY spelling
        """).fetchall()
        return {spelling: Tally(*tally) for spelling, *tally in rows}

    def find_cell(self, column: int, condition: str) -> str | None:
        """The least cell that is not missing and meets the condition, if there is one."""
        # As a WHERE, the condition would be tested on every row, before DISTINCT.
        ((cell,),) = self._database.execute(f"""
            SELECT min({self.text(column)}) FILTER ({self.if_present(column, condition)})
            FROM (SELECT DISTINCT c{column} FROM cells)
        """).fetchall()
        return None if cell is None else str(cell)

    def find_span(self, column: int, expression: str) -> float:
        """From the least value to the greatest."""
        ((span,),) = self._database.execute(f"""
            SELECT max(value) - min(value)
            FROM (SELECT {self.if_present(column, expression)} AS value
                FROM (SELECT DISTINCT c{column} FROM cells))
        """).fetchall()
        return float(span)

    def if_present(self, column: int, expression: str) -> str:
        return f"CASE WHEN NOT {self._is_missing(self.text(column))} THEN {expression} END"

    def fetch(self, readings: Sequence[Reading], step: int | None) -> Iterator[list[Column]]:
        """In the file's order, `step` rows at a time or else all at once."""
        total = sum(self.count_rows())
        step = min(step or total, total)
        width = max(1, _CELLS_PER_FETCH // step)
        for first in range(0, total, step):
            rows = f"FROM cells WHERE rowid >= {first} AND rowid < {first + step} AND {self._kept}"
            numbered = list(enumerate(readings))
            groups = (numbered[start : start + width] for start in range(0, len(readings), width))
            yield [column for group in groups for column in self._fetch_group(group, rows)]

    def _fetch_group(self, group: Sequence[tuple[int, Reading]], rows: str) -> Iterator[Column]:
        outputs = []
        for column, (kind, expression, repeats) in group:
            if kind == "category" or repeats:
                cell = as_written(column)
                distinct = f"SELECT DISTINCT {cell} {rows}"
                self._database.execute(f"CREATE OR REPLACE TYPE e{column} AS ENUM ({distinct})")
                outputs.append(f"enum_code({cell}::e{column}) AS v{column}")
            else:
                outputs.append(
                    f"{expression if kind == 'text' else _double(expression)} AS v{column}"
                )
        arrays = self._fetch_in_order(", ".join(outputs), rows, "rowid")
        for (column, reading), values in zip(group, arrays, strict=True):
            name = self.names[column]
            if reading.kind == "category":
                yield Column(name, "category", *self._number(column, values))
                continue
            if reading.repeats:
                values = self._work_out(column, reading.expression)[values]
            yield Column(name, reading.kind, values, unit=self.units.get(column, ""))

    def _work_out(self, column: int, expression: str) -> NDArray[np.float64]:
        """For each of the distinct cells."""
        cells = f"""FROM (SELECT enum_code(cell::e{column}) AS code, cell::VARCHAR AS c{column}
            FROM (SELECT unnest(enum_range(NULL::e{column})) AS cell))"""
        return self._fetch_in_order(_double(expression), cells, "code")[0]

    def _fetch_in_order(self, outputs: str, rows: str, key: str) -> list[NDArray[Any]]:
        """Several threads hand over their rows in any order, and ORDER BY is slower than this."""
        query = f"SELECT {key}, {outputs} {rows}"
        keys, *arrays = self._database.execute(query).fetchnumpy().values()
        order = np.argsort(keys, kind="stable")
        return [np.asarray(array)[order] for array in arrays]

    def _number(
        self, column: int, codes: NDArray[Any]
    ) -> tuple[NDArray[np.float64], tuple[str, ...]]:
        """Among words, "NA" and "None" are words too: Namibia, or no garage."""
        if not len(codes):
            return np.empty(0), ()
        ((cells,),) = self._database.execute(f"SELECT enum_range(NULL::e{column})").fetchall()
        words = list(map(tidy, cells))
        categories = sorted({word for word in words if word.lower() not in self._declared_missing})
        places = dict(zip(categories, itertools.count()))
        numbers = np.array([places.get(word, np.nan) for word in words], np.float64)
        return numbers[codes], tuple(categories)

    def _is_missing(self, cell: str) -> str:
        return f"list_contains({self._missing}, lower({cell}))"

    def _plain_number(self, column: int, otherwise: str) -> str:
        """A cast alone would take the label 1_2 for twelve, and the code 007 for seven."""
        cell = f"c{self.requests[column].position}"
        return f"""coalesce(
            CASE WHEN NOT (contains({cell}, '_') OR {cell} >= '00' AND {cell} < '0:')
                THEN try_cast({cell} AS DOUBLE) END,
            CASE WHEN NOT {self._is_missing(f"trim({cell})")} THEN {otherwise} END)"""

    def _find_plain(self, candidates: Sequence[int], limit: str) -> set[int]:
        if not candidates:
            return set()
        marker = "-1.25e-300"  # To meet this very number would only cost time.
        tests = [f"bool_or({self._plain_number(i, marker)} = {marker})" for i in candidates]
        query = f"SELECT {', '.join(tests)} FROM ({self._source.query} {limit})"
        (failures,) = self._database.execute(query).fetchall()
        return {column for column, fails in zip(candidates, failures, strict=True) if not fails}

    def _create(self, plain: set[int]) -> None:
        refusal = f"error('{_NOT_PLAIN}')::DOUBLE"
        outputs = [
            self._plain_number(column, refusal) if column in plain else f"c{request.position}"
            for column, request in enumerate(self.requests)
        ]
        aliases = ", ".join(f"c{column}" for column in range(len(outputs)))
        self._database.execute(f"""
            CREATE OR REPLACE TABLE cells({aliases}, is_empty) AS
            SELECT {", ".join(outputs)}, is_empty FROM ({self._source.query})
        """)


def as_written(column: int) -> str:
    return f"coalesce(c{column}::VARCHAR, '')"


def _double(expression: str) -> str:
    return f"coalesce(({expression})::DOUBLE, 'NaN')"
