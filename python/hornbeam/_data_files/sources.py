"""Each format of table as a DuckDB query.

Its columns are c0, c1... whatever the file calls them, and `is_empty` marks a row with no cells.
"""

import csv
import itertools
from collections.abc import Sequence
from pathlib import Path

import duckdb

from hornbeam._data_files.database import literal, literals
from hornbeam._data_files.layout import Layout, ragged_line
from hornbeam._data_files.table import Heading

_SAMPLED_OBJECTS = 1000
_BUFFER_BYTES = 1 << 23  # A quarter of DuckDB's default, for each thread.
_NESTED = {"ARRAY": "list", "OBJECT": "struct"}


class Source:
    heading: Heading
    types: Sequence[str]
    query: str
    is_typed = False  # Whether the writer chose to store as text what it stored as text.
    may_group_with_points = False  # Semicolons come from places where 1.234 is over a thousand.

    def mend(self) -> bool:
        """After DuckDB has refused the file: raises a clearer error, or says to try again."""
        return False

    def count_joined_rows(self, database: duckdb.DuckDBPyConnection, rows: int) -> int:
        """Those with a quoted cell that may have swallowed other rows."""
        return 0


class JsonObjects(Source):
    def __init__(self, database: duckdb.DuckDBPyConnection, plain: Path, encoding: str) -> None:
        with plain.open("rb") as start:
            is_plain = start.read(1) in b"{[" and encoding.startswith("utf-8")
        path = plain if is_plain else _copy_as_utf8(plain, encoding, lines_to_skip=0)
        file = f"read_json_objects({literal(str(path))}, format = auto, hive_partitioning = false)"
        shapes = database.execute(f"""
            SELECT keys, min(place) AS first
            FROM (SELECT json_keys(json) AS keys, row_number() OVER () AS place FROM {file})
            GROUP BY keys ORDER BY first
        """).fetchall()
        names = list(dict.fromkeys(name for keys, _ in shapes for name in keys or ()))
        if not names:
            raise ValueError("it is JSON, but holds no objects with keys")
        pointers = literals("/" + name.replace("~", "~0").replace("/", "~1") for name in names)
        sample = database.execute(f"""
            SELECT DISTINCT json_type(json, {pointers}) FROM (FROM {file} LIMIT {_SAMPLED_OBJECTS})
        """).fetchall()
        self.heading = Heading(names)
        self.types = [
            min((_NESTED[found] for found in column if found in _NESTED), default="varchar")
            for column in zip(*(row for (row,) in sample if row), strict=True)
        ]
        cells = ", ".join(f"cells[{i + 1}] AS c{i}" for i in range(len(names)))
        self.query = f"""
            SELECT {cells}, false AS is_empty
            FROM (SELECT json_extract_string(json, {pointers}) AS cells FROM {file})
        """


class Separated(Source):
    def __init__(self, plain: Path, encoding: str, layout: Layout) -> None:
        self._plain, self._encoding, self._layout = plain, encoding, layout
        self._body: Path | None = None
        self.heading, self.may_group_with_points = layout.heading, layout.may_group_with_points
        self.types = ["varchar"] * len(layout.heading.names)
        if encoding.startswith("utf-8") and layout.lines_before_data == layout.heading.has_names:
            self._point_at(plain, layout.lines_before_data)
        else:
            self.mend()

    def mend(self) -> bool:
        if self._body is not None:
            self._refuse_malformed_line(self._body)
            return False
        self._body = _copy_as_utf8(self._plain, self._encoding, self._layout.lines_before_data)
        self._point_at(self._body, lines_to_skip=0)
        return True

    def count_joined_rows(self, database: duckdb.DuckDBPyConnection, rows: int) -> int:
        with self._path.open("rb") as file:
            lines, last = 0, b""
            while piece := file.read(_BUFFER_BYTES):
                lines, last = lines + piece.count(b"\n"), piece[-1:]
        if lines + (last != b"\n") - self._skipped <= rows:  # That spares a second reading.
            return 0
        ((joined,),) = database.execute(f"""
            SELECT count(*) FROM ({self.query})
            WHERE list_bool_or([
                contains(cell, chr(10)) AND contains(cell, {literal(self._layout.separator)})
                FOR cell IN [{", ".join(_aliases(len(self.types)))}]])
        """).fetchall()
        return int(joined)

    def _point_at(self, path: Path, lines_to_skip: int) -> None:
        self._path, self._skipped = path, lines_to_skip
        aliases = _aliases(len(self.types))
        self.query = f"""
            SELECT *, CASE WHEN c0 > '!' THEN false
                ELSE trim(concat({", ".join(aliases)})) = '' END AS is_empty
            FROM read_csv(
                {literal(str(path))}, delim = {literal(self._layout.separator)},
                columns = {dict.fromkeys(aliases, "VARCHAR")}, skip = {lines_to_skip},
                quote = '"', escape = '"', auto_detect = false, header = false, strict_mode = true,
                compression = 'none', buffer_size = {_BUFFER_BYTES}, hive_partitioning = false)
        """

    def _refuse_malformed_line(self, body: Path) -> None:
        """DuckDB's own account runs to a page, and counts lines from the first row of data."""
        layout, width = self._layout, len(self.types)
        with body.open(encoding="utf-8") as text:
            rows = csv.reader(text, delimiter=layout.separator, skipinitialspace=True, strict=True)
            line = layout.lines_before_data + 1
            try:
                for cells in rows:
                    if cells and len(cells) != width:
                        raise ragged_line(line, len(cells), width)
                    line = layout.lines_before_data + rows.line_num + 1
            except csv.Error as error:
                raise ValueError(f"line {line} has a stray or unclosed quote") from error


def _copy_as_utf8(plain: Path, encoding: str, lines_to_skip: int) -> Path:
    """DuckDB wants one kind of line ending too, and takes a line of spaces for a short row."""
    body = plain.with_name("body")
    with plain.open(encoding=encoding) as text, body.open("w", encoding="utf-8") as copy:
        lines = itertools.islice(text, lines_to_skip, None)
        copy.writelines("\n" if line.isspace() else line for line in lines)
    return body


def _aliases(count: int) -> list[str]:
    return [f"c{index}" for index in range(count)]
