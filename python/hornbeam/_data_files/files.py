"""Reads CSV, TSV, Parquet and JSON Lines through DuckDB, and LibSVM through scikit-learn."""

import csv
import errno
import itertools
import os
import re
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np

from hornbeam._data_files import sources
from hornbeam._data_files.cells import Cells
from hornbeam._data_files.columns import Readings
from hornbeam._data_files.database import bound_memory, connect
from hornbeam._data_files.layout import find_layout
from hornbeam._data_files.libsvm import is_libsvm, read_libsvm
from hornbeam._data_files.parquet import Parquet, is_parquet
from hornbeam._data_files.table import (
    Column,
    Heading,
    Hints,
    Paths,
    Request,
    SparseTable,
    Table,
    describe_paths,
    name_by_position,
)
from hornbeam._data_files.unpacking import declared_encoding, unpack
from hornbeam._data_files.workspace import workspace
from hornbeam._file_lists import ListedFile, list_files

_SAMPLED_LINES = 200
_MOST_BATCH_ROWS = 122_880  # One of DuckDB's row groups.
_MOST_BATCH_ROWS_WITH_TEXT = _MOST_BATCH_ROWS // 4  # Its cells may be long.
_CELLS_PER_STORED_BATCH = 1 << 21

# Says which columns to read, and as what. A LibSVM file does not ask.
Chooser = Callable[[Heading], Sequence[Request]]


def read_file(path: Paths, hints: Hints, choose: Chooser | None = None) -> Table | SparseTable:
    (table,) = read_batches(path, hints, choose or _choose_all, cells_per_batch=None)
    if choose is None and isinstance(table, Table):
        return table.with_columns(_without_padding(list(table.columns)))
    return table


def read_batches(
    path: Paths, hints: Hints, choose: Chooser, cells_per_batch: int | None
) -> Generator[Table | SparseTable, None, None]:
    """A table's columns are settled from the whole file, before its first batch."""
    csv.field_size_limit(sys.maxsize)
    files = list_files([path] if isinstance(path, Path) else path)
    with workspace(hints.overflow.folder if hints.overflow else None) as folder:
        plains = {folder / f"plain{index}": file for index, file in enumerate(files)}
        with _plain_errors(describe_paths(path), plains, hints):
            for plain, file in plains.items():
                unpack(file.path, plain)
                if len(files) > 1 and not is_parquet(plain):
                    raise ValueError(f"{file.path} is not Parquet, which several files must be")
            yield from _read_plain(plains, hints, choose, cells_per_batch)
    if hints.overflow:
        hints.overflow.begin()


def each_file(paths: Sequence[Path]) -> list[Path]:
    return [file.path for file in list_files(paths)]


@contextmanager
def _plain_errors(path: str, plains: dict[Path, ListedFile], hints: Hints) -> Iterator[None]:
    folder = min(plains).parent
    try:
        yield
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
    except duckdb.Error as error:
        if re.search("max_temp_directory_size|No space left", str(error)):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent)) from error
        if isinstance(error, duckdb.OutOfMemoryException):
            raise MemoryError from error
        names = [file.path.name for file in plains.values()]
        ours = f"{re.escape(str(folder))}/(?:body|plain([0-9]+))"
        reason = re.sub(ours, lambda found: names[int(found[1] or 0)], str(error).splitlines()[0])
        raise ValueError(f"{path}: {reason}") from error


def _choose_all(heading: Heading) -> list[Request]:
    return [Request(index) for index in range(len(heading.names))]


def _read_plain(
    plains: dict[Path, ListedFile], hints: Hints, choose: Chooser, cells_per_batch: int | None
) -> Iterator[Table | SparseTable]:
    plain = min(plains)
    if is_text := not is_parquet(plain):
        encoding = hints.encoding or declared_encoding(plain)
        with plain.open(encoding=encoding) as text:
            lines = list(itertools.islice(text, _SAMPLED_LINES))
        if is_libsvm(lines):
            yield from read_libsvm(plain, encoding, in_batches=cells_per_batch is not None)
            return
    with connect(plain.parent, hints.threads) as database:
        source: sources.Source
        if not is_text:
            source = Parquet(database, plains)
        elif _is_json(lines):
            source = sources.JsonObjects(database, plain, encoding)
        else:
            source = sources.Separated(plain, encoding, find_layout(lines, hints))
        requests = choose(source.heading)
        bound_memory(database, len(source.types), is_whole=not cells_per_batch)
        yield from _read_cells(Cells(database, source, requests, hints), hints, cells_per_batch)


def _rows_per_batch(requests: Sequence[Request], cells: int) -> int:
    has_text = any(request.kind == "text" for request in requests)
    most = _MOST_BATCH_ROWS_WITH_TEXT if has_text else _MOST_BATCH_ROWS
    return min(cells // len(requests) or 1, most)


def _read_cells(cells: Cells, hints: Hints, cells_per_batch: int | None) -> Iterator[Table]:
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
    parts: Iterable[list[Column]]
    if cells_per_batch:
        parts = cells.fetch(readings.columns, _rows_per_batch(cells.requests, cells_per_batch))
    elif hints.overflow and hints.overflow.is_needed(rows, len(cells.requests)):
        step = _rows_per_batch(cells.requests, _CELLS_PER_STORED_BATCH)
        parts = [hints.overflow.join(cells.fetch(readings.columns, step), rows)]
    else:
        parts = cells.fetch(readings.columns, None)
    for columns in parts:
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
