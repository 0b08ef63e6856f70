"""One or more Parquet files as a DuckDB query."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from hornbeam._data_files.database import Queried, literal, literals
from hornbeam._data_files.sources import RowCounts
from hornbeam._data_files.table import NUMBER_TYPES, TIME_TYPE_PREFIXES, Heading, list_names
from hornbeam._large_data._file_lists import ListedFile

_NULL = "null"
# Where files give a column several types of one family, it is read as the family's widest.
_WIDEST = {
    **dict.fromkeys([*NUMBER_TYPES, "boolean"], "double"),
    **dict.fromkeys(["date", "timestamp_s", "timestamp_ms", "timestamp_ns"], "timestamp"),
}


class _Shape(NamedTuple):
    types: tuple[tuple[str, str], ...]  # Each stored column's name and type.
    keys: dict[str, Any]

    def all_types(self) -> dict[str, str]:
        stored = dict(self.types)
        return stored | {key: "varchar" for key in self.keys if key not in stored}


class Parquet(Queried):
    is_typed = True

    def __init__(self, database: duckdb.DuckDBPyConnection, files: dict[Path, ListedFile]) -> None:
        """`files` is keyed by the plain copies or links, which DuckDB may open."""
        super().__init__(database)
        shapes = {
            plain: _Shape(_types(database, plain), file.keys) for plain, file in files.items()
        }
        self._types: dict[str, str] = {}
        for plain, shape in shapes.items():
            self._add_types(shape.all_types(), files[plain].path)
        self.heading = Heading(list(self._types))
        self.types = ["double" if kind == _NULL else kind for kind in self._types.values()]
        runs = itertools.groupby(shapes, shapes.__getitem__)
        self._runs = [(shape, list(run)) for shape, run in runs]
        database.execute(f"SET max_expression_depth = {1000 + len(files)}")
        ((rows,),) = database.execute(f"""
            SELECT sum(num_rows) FROM parquet_file_metadata({literals(map(str, files))})
        """).fetchall()
        self.counts = RowCounts(rows)

    def select(self, positions: Sequence[int], as_text: Sequence[bool]) -> str:
        wanted = list(zip((self.heading.names[i] for i in positions), as_text, strict=True))
        return " UNION ALL ".join(self._select(shape, run, wanted) for shape, run in self._runs)

    def _add_types(self, types: dict[str, str], path: Path) -> None:
        self._types = known = self._types or types
        if unshared := sorted(known.keys() ^ types.keys()):
            raise ValueError(f"{path} differs from the first file in {list_names(unshared)}")
        for name, kind in types.items():
            if known[name] == _NULL:
                known[name] = kind
            elif kind not in (_NULL, known[name]):
                if (widest := _WIDEST.get(kind, kind)) != _WIDEST.get(known[name], known[name]):
                    raise ValueError(
                        f"column {name!r} is a {kind} in {path}, but a {known[name]} before it"
                    )
                known[name] = widest

    def _select(
        self, shape: _Shape, plains: Sequence[Path], wanted: Sequence[tuple[str, bool]]
    ) -> str:
        places = {name: place for place, (name, _) in enumerate(shape.types, 1)}
        outputs, own = [], shape.all_types()
        for name, as_text in wanted:
            kind = self._types[name]
            if name in places:
                value = f"#{places[name]}" + f"::{kind}" * (own[name] not in (kind, _NULL))
            else:
                value = "NULL" if shape.keys[name] is None else literal(str(shape.keys[name]))
            if as_text or kind == "varchar":
                outputs.append(f"{value}::VARCHAR")
            elif kind.startswith(TIME_TYPE_PREFIXES) and own[name] != _NULL:
                outputs.append(f"epoch({value})")
            else:
                outputs.append(f"{value}::DOUBLE")
        aliased = (f"{output} AS c{index}" for index, output in enumerate(outputs))
        return f"SELECT {', '.join(aliased)} FROM {_scan(plains)}"


def _scan(plains: Sequence[Path]) -> str:
    return f"read_parquet({literals(map(str, plains))}, hive_partitioning = false)"


def _types(database: duckdb.DuckDBPyConnection, plain: Path) -> tuple[tuple[str, str], ...]:
    relation = database.sql(f"FROM {_scan([plain])}")
    return tuple(
        zip(relation.columns, (each.id.strip('"') for each in relation.types), strict=True)
    )
