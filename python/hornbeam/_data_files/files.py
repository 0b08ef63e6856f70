"""Reads CSV, TSV and Parquet through DuckDB, and LibSVM through scikit-learn."""

import csv
import itertools
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np

from hornbeam._data_files.columns import fetch_columns
from hornbeam._data_files.layout import Layout, find_layout, ragged_line
from hornbeam._data_files.table import Column, Hints, SparseTable, Table, name_by_position
from hornbeam._data_files.unpacking import find_encoding, first_bytes, unpack

_SAMPLED_LINES = 200
_LIBSVM_LINE = re.compile(r"[-+.\deE]+(\s+qid:\d+)?(\s+\d+:[-+.\w]+)+\s*(#.*)?")


def read_file(path: Path, hints: Hints) -> Table | SparseTable:
    csv.field_size_limit(sys.maxsize)
    with tempfile.TemporaryDirectory(prefix="hornbeam-") as folder:
        try:
            return _read_plain(unpack(path, Path(folder)), hints)
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: {error}") from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # As DuckDB reports Ctrl-C.
                raise KeyboardInterrupt from error
            raise
        except duckdb.Error as error:
            reason = str(error).splitlines()[0].replace(f"{folder}/plain", path.name)
            raise ValueError(f"{path}: {reason}") from error


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    """A database that loads no extension and sees no file or host outside `folder`."""
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(folder / "spill"),
        }
    )
    database.execute("SET enable_progress_bar = false")
    database.execute("SET allowed_directories = ?", [[str(folder)]])
    database.execute("SET allowed_paths = ?", [[str((folder / "plain").resolve())]])
    database.execute("SET enable_external_access = false")
    return database


def _read_plain(plain: Path, hints: Hints) -> Table | SparseTable:
    if first_bytes(plain, 5) == b"PAR1\x15":
        return _read_parquet(plain, hints)
    encoding = find_encoding(plain)
    with plain.open(encoding=encoding) as text:
        lines = list(itertools.islice(text, _SAMPLED_LINES))
    if _is_libsvm(lines):
        return _read_libsvm(plain, hints)
    if lines and lines[0].lstrip().startswith(('{"', "[{")):
        raise ValueError("it is JSON, not CSV, TSV, Parquet or LibSVM")
    return _read_separated(plain, encoding, find_layout(lines, hints), hints)


def _read_parquet(plain: Path, hints: Hints) -> Table:
    source = "read_parquet(?, hive_partitioning = false)"
    with connect(plain.parent) as database:
        described = database.execute(f"DESCRIBE FROM {source}", [str(plain)]).fetchall()
        names = [name for name, *_ in described]
        aliases = ", ".join(_aliases(len(names)))
        database.execute(f"CREATE TABLE cells AS FROM {source} AS file({aliases})", [str(plain)])
        return Table(fetch_columns(database, names, hints), notes=[])


def _read_separated(plain: Path, encoding: str, layout: Layout, hints: Hints) -> Table:
    # DuckDB wants UTF-8 with one kind of line ending, and takes a line of spaces for a short row.
    body = plain.with_name("body")
    with plain.open(encoding=encoding) as text, body.open("w", encoding="utf-8") as copy:
        lines = itertools.islice(text, layout.lines_before_data, None)
        copy.writelines("\n" if line.isspace() else line for line in lines)

    aliases = _aliases(len(layout.names))
    query = f"""
        CREATE TABLE cells AS FROM read_csv(
            $path, delim = $separator, columns = $columns, quote = '"', escape = '"',
            auto_detect = false, header = false, strict_mode = true, hive_partitioning = false)
        WHERE trim(concat({", ".join(aliases)})) != ''
    """
    columns = dict.fromkeys(aliases, "VARCHAR")
    with connect(plain.parent) as database:
        try:
            database.execute(
                query, {"path": str(body), "separator": layout.separator, "columns": columns}
            )
        except duckdb.InvalidInputException:
            _refuse_malformed_line(body, layout)
            raise
        if not database.execute("FROM cells LIMIT 1").fetchone():
            raise ValueError("it has a header but no rows")
        return Table(_without_padding(fetch_columns(database, layout.names, hints)), layout.notes)


def _without_padding(columns: list[Column]) -> list[Column]:
    """Separators at the end of every line make columns with neither a name nor a value."""
    while columns and columns[-1].name == name_by_position(len(columns) - 1):
        if not np.isnan(columns[-1].values).all():
            break
        columns.pop()
    return columns


def _refuse_malformed_line(body: Path, layout: Layout) -> None:
    """DuckDB's own account runs to a page, and counts lines from the first row of data."""
    with body.open(encoding="utf-8") as text:
        reader = csv.reader(text, delimiter=layout.separator, skipinitialspace=True, strict=True)
        line = layout.lines_before_data + 1
        try:
            for cells in reader:
                if cells and len(cells) != len(layout.names):
                    raise ragged_line(line, len(cells), len(layout.names))
                line = layout.lines_before_data + reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"line {line} has a stray or unclosed quote") from error


def _aliases(count: int) -> list[str]:
    return [f"c{index}" for index in range(count)]


def _is_libsvm(lines: Sequence[str]) -> bool:
    rows = [line.strip() for line in lines if not line.isspace() and not line.startswith("#")]
    return 2 * sum(bool(_LIBSVM_LINE.fullmatch(row)) for row in rows) > len(rows)


def _read_libsvm(plain: Path, hints: Hints) -> SparseTable:
    from sklearn.datasets import load_svmlight_file

    zero_based = hints.counts_from_zero or "auto"
    features, targets, queries = load_svmlight_file(plain, zero_based=zero_based, query_id=True)
    if len(queries) not in (0, len(targets)):
        raise ValueError("only some of its rows have a qid")
    return SparseTable(features, targets, queries if len(queries) else None)
