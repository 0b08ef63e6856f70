"""Reads CSV, TSV, Parquet and JSON Lines through DuckDB, and LibSVM through scikit-learn."""

import csv
import errno
import itertools
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np

from hornbeam._data_files import sources
from hornbeam._data_files.cells import Cells
from hornbeam._data_files.columns import Readings
from hornbeam._data_files.database import bound_memory, connect
from hornbeam._data_files.layout import find_layout
from hornbeam._data_files.libsvm import is_libsvm, read_libsvm
from hornbeam._data_files.table import (
    Column,
    Heading,
    Hints,
    Request,
    SparseTable,
    Table,
    name_by_position,
)
from hornbeam._data_files.unpacking import declared_encoding, first_bytes, unpack

_SAMPLED_LINES = 200
_MOST_BATCH_ROWS = 122_880  # One of DuckDB's row groups.
_MOST_BATCH_ROWS_WITH_TEXT = _MOST_BATCH_ROWS // 4  # Its cells may be long.

# Says which columns to read, and as what. A LibSVM file does not ask.
Chooser = Callable[[Heading], Sequence[Request]]


def read_file(path: Path, hints: Hints, choose: Chooser | None = None) -> Table | SparseTable:
    (table,) = read_batches(path, hints, choose or _choose_all, cells_per_batch=None)
    if choose is None and isinstance(table, Table):
        return table.with_columns(_without_padding(list(table.columns)))
    return table


def read_batches(
    path: Path, hints: Hints, choose: Chooser, cells_per_batch: int | None
) -> Generator[Table | SparseTable, None, None]:
    """A table's columns are settled from the whole file, before its first batch."""
    csv.field_size_limit(sys.maxsize)
    with tempfile.TemporaryDirectory(prefix="hornbeam-") as folder:
        try:
            yield from _read_plain(unpack(path, Path(folder)), hints, choose, cells_per_batch)
        except UnicodeError as error:
            raise ValueError(
                f"{path}: it is not {hints.encoding or 'UTF-8'} text: pass its --encoding, such as "
                "cp1252 for western Windows, cp1251 or shift_jis"
            ) from error
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: {error}") from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # As DuckDB reports Ctrl-C.
                raise KeyboardInterrupt from error
            raise
        except duckdb.OutOfMemoryException as error:
            if "max_temp_directory_size" in str(error):
                raise OSError(errno.ENOSPC, "No space left: set TMPDIR", folder) from error
            raise MemoryError from error
        except duckdb.Error as error:
            reason = str(error).splitlines()[0]
            for ours in ("plain", "body"):
                reason = reason.replace(f"{folder}/{ours}", path.name)
            raise ValueError(f"{path}: {reason}") from error


def _choose_all(heading: Heading) -> list[Request]:
    return [Request(index) for index in range(len(heading.names))]


def _read_plain(
    plain: Path, hints: Hints, choose: Chooser, cells_per_batch: int | None
) -> Iterator[Table | SparseTable]:
    is_parquet = first_bytes(plain, 5) == b"PAR1\x15"
    if not is_parquet:
        encoding = hints.encoding or declared_encoding(plain)
        with plain.open(encoding=encoding) as text:
            lines = list(itertools.islice(text, _SAMPLED_LINES))
        if is_libsvm(lines):
            yield from read_libsvm(plain, encoding, in_batches=cells_per_batch is not None)
            return
    with connect(plain.parent, hints.threads) as database:
        source: sources.Source
        if is_parquet:
            source = sources.Parquet(database, plain)
        elif _is_json(lines):
            source = sources.JsonObjects(database, plain, encoding)
        else:
            source = sources.Separated(plain, encoding, find_layout(lines, hints))
        requests = choose(source.heading)
        step = None
        if cells_per_batch:
            bound_memory(database, len(source.types))
            has_text = any(request.kind == "text" for request in requests)
            most = _MOST_BATCH_ROWS_WITH_TEXT if has_text else _MOST_BATCH_ROWS
            step = min(cells_per_batch // len(requests) or 1, most)
        yield from _read_cells(Cells(database, source, requests, hints), hints, step)


def _read_cells(cells: Cells, hints: Hints, step: int | None) -> Iterator[Table]:
    readings = Readings(cells, hints)
    rows, empty = cells.count_rows()
    if not rows:
        raise ValueError("it has a header but no rows")
    notes = list(readings.notes)
    if joined := cells.count_joined_rows():
        notes.append(
            f"Rows in which quotes enclose both separators and line breaks: {joined:,}. "
            "If those are stray quotes, they have swallowed other rows."
        )
    for columns in cells.fetch(readings.columns, step):
        yield Table(columns, notes, readings.conventions, empty)


def _is_json(lines: Sequence[str]) -> bool:
    start = "".join("".join(line[:20] for line in lines[:20]).split())
    objects = sum(line.startswith('{"') for line in lines)
    return start.startswith(('{"', '[{"')) or 2 * objects > len(lines)


def _without_padding(columns: list[Column]) -> list[Column]:
    """Separators at the end of every line make columns with neither a name nor a value."""
    while columns and columns[-1].name == name_by_position(len(columns) - 1):
        if not np.isnan(columns[-1].values).all():
            break
        columns.pop()
    return columns
