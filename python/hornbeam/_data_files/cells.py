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

    def survey(self, column: int) -> Survey:
        rows = self._database.execute(f"""
            SELECT CASE WHEN {self._is_missing("cell")} THEN 'missing' ELSE {_SPELLING} END
                AS spelling, sum(cells), count(*), min(cell)
            FROM (SELECT {text(column)} AS cell, count(*) AS cells FROM cells GROUP BY c{column})
            WHERE cell != '' GROUP BY spelling
        """).fetchall()
        return {spelling: Tally(*tally) for spelling, *tally in rows}

    def find_cell(self, column: int, condition: str) -> str | None:
        """The least cell that is not missing and meets the condition, if there is one."""
        ((cell,),) = self._database.execute(f"""
            SELECT min({text(column)}) FROM (SELECT DISTINCT c{column} FROM cells)
            WHERE {self.if_present(column, condition)}
        """).fetchall()
        return None if cell is None else str(cell)

    def if_present(self, column: int, expression: str) -> str:
        return f"CASE WHEN NOT {self._is_missing(text(column))} THEN {expression} END"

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
        for column, (kind, expression) in group:
            if kind == "category":
                distinct = f"SELECT DISTINCT {expression} {rows}"
                self._database.execute(f"CREATE OR REPLACE TYPE e{column} AS ENUM ({distinct})")
                outputs.append(f"enum_code(({expression})::e{column}) AS v{column}")
            elif kind == "text":
                outputs.append(f"{expression} AS v{column}")
            else:
                outputs.append(f"coalesce(({expression})::DOUBLE, 'NaN') AS v{column}")
        arrays = self._database.execute(f"SELECT {', '.join(outputs)} {rows}").fetchnumpy()
        for (column, (kind, _)), values in zip(group, arrays.values(), strict=True):
            if kind == "category":
                yield Column(self.names[column], kind, *self._number(column, np.asarray(values)))
            else:
                yield Column(self.names[column], kind, np.asarray(values))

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


def text(column: int) -> str:
    return f"trim(c{column}::VARCHAR)"
