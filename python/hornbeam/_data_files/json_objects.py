"""JSON Lines, or an array of objects, as a DuckDB query."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from hornbeam._data_files.database import Queried, literal, literals
from hornbeam._data_files.sources import RowCounts
from hornbeam._data_files.table import Heading

_SAMPLED_OBJECTS = 1000
_NESTED = {"ARRAY": "list", "OBJECT": "struct"}


class JsonObjects(Queried):
    def __init__(self, database: duckdb.DuckDBPyConnection, plain: Path, encoding: str) -> None:
        super().__init__(database)
        with plain.open("rb") as start:
            is_plain = start.read(1) in b"{[" and encoding.startswith("utf-8")
        path = literal(str(plain if is_plain else _copy_as_utf8(plain, encoding)))
        self._file = f"read_json_objects({path}, format = auto, hive_partitioning = false)"
        shapes = database.execute(f"""
            SELECT keys, count(*)
            FROM (SELECT json_keys(json) AS keys, row_number() OVER () AS place FROM {self._file})
            GROUP BY keys ORDER BY min(place)
        """).fetchall()
        names = list(dict.fromkeys(name for keys, _ in shapes for name in keys or ()))
        if not names:
            raise ValueError("it is JSON, but holds no objects with keys")
        self.heading, self.counts = Heading(names), RowCounts(sum(rows for _, rows in shapes))
        # To look up a key is to walk the object, so where all are alike their values go by place.
        is_uniform = [keys for keys, _ in shapes] == [names]
        pointers = ("/" + name.replace("~", "~0").replace("/", "~1") for name in names)
        self._paths = "'$.*'" if is_uniform else literals(pointers)
        sample = database.execute(f"""
            SELECT DISTINCT json_type(json, {self._paths})
            FROM (FROM {self._file} LIMIT {_SAMPLED_OBJECTS})
        """).fetchall()
        found = [set(column) for column in zip(*(row for (row,) in sample if row), strict=True)]
        self.types = [
            min((_NESTED[each] for each in column & _NESTED.keys()), default="varchar")
            for column in found
        ]
        self.likely_words = {i for i, column in enumerate(found) if column & {"VARCHAR", "BOOLEAN"}}

    def select(self, positions: Sequence[int], as_text: Sequence[bool]) -> str:
        return f"""
            SELECT {", ".join(f"cells[{position + 1}]" for position in positions)}
            FROM (SELECT json_extract_string(json, {self._paths}) AS cells FROM {self._file})
        """


def _copy_as_utf8(plain: Path, encoding: str) -> Path:
    """DuckDB wants one kind of line ending too."""
    body = plain.with_name("body")
    with plain.open(encoding=encoding) as text, body.open("w", encoding="utf-8") as copy:
        copy.writelines(text)
    return body
