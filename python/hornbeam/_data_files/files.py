"""Reads a data file of any format, whole or in batches."""

import csv
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from hornbeam._data_files.cells import Cells
from hornbeam._data_files.columns import Readings
from hornbeam._data_files.layout import find_layout, first_lines
from hornbeam._data_files.libsvm import is_libsvm, read_libsvm
from hornbeam._data_files.sources import Separated, Source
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
from hornbeam._data_files.unpacking import as_utf8, declared_encoding, is_parquet, unpack
from hornbeam._data_files.workspace import Workspace
from hornbeam._large_data._file_lists import ListedFile, list_files

_MOST_BATCH_ROWS = 1 << 17
_MOST_BATCH_ROWS_WITH_TEXT = _MOST_BATCH_ROWS // 4  # Its cells may be long.
_MOST_HELD_CELLS = 1 << 24  # So that a file of a few batches is parsed only once.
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
    with (
        Workspace(hints.overflow.folder if hints.overflow else None) as workspace,
        _plain_errors(describe_paths(path), hints),
    ):
        plains = [unpack(file.path, workspace, index) for index, file in enumerate(files)]
        texts = [file for file, plain in zip(files, plains, strict=True) if not is_parquet(plain)]
        if texts and len(files) > 1:
            raise ValueError(f"{texts[0].path} is not Parquet, which several files must be")
        encoding = (hints.encoding or declared_encoding(plains[0])) if texts else None
        lines = first_lines(plains[0], encoding) if encoding else []
        if encoding and is_libsvm(lines):
            yield from read_libsvm(plains[0], encoding, hints.threads, cells_per_batch is not None)
        elif encoding and not _is_json(lines):
            layout = find_layout(lines, hints)
            source = Separated(as_utf8(plains[0], encoding, workspace), layout, hints)
            yield from _read_table(source, choose(source.heading), hints, cells_per_batch)
        else:
            named = _name_in(workspace, plains, files)
            with _queried(named, encoding, hints, is_whole=not cells_per_batch) as queried:
                yield from _read_table(queried, choose(queried.heading), hints, cells_per_batch)
    if hints.overflow:
        hints.overflow.begin()


def each_file(paths: Sequence[Path]) -> list[Path]:
    return [file.path for file in list_files(paths)]


@contextmanager
def _plain_errors(path: str, hints: Hints) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise ValueError(
            f"{path}: it is not {hints.encoding or 'UTF-8'} text: pass its --encoding, such as "
            "cp1252 for western Windows, cp1251 or shift_jis"
        ) from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from error


def _choose_all(heading: Heading) -> list[Request]:
    return [Request(index) for index in range(len(heading.names))]


def _name_in(
    workspace: Workspace, plains: Sequence[Path], files: Sequence[ListedFile]
) -> dict[Path, ListedFile]:
    named = {workspace.plain(index): file for index, file in enumerate(files)}
    for name, plain in zip(named, plains, strict=True):
        if name != plain:
            name.symlink_to(plain.absolute())
    return named


@contextmanager
def _queried(
    named: dict[Path, ListedFile], encoding: str | None, hints: Hints, is_whole: bool
) -> Iterator[Source]:
    """JSON if there is an encoding, or else Parquet. Importing DuckDB outlasts a small command."""
    from hornbeam._data_files.database import bound_memory, connect, plain_errors
    from hornbeam._data_files.json_objects import JsonObjects
    from hornbeam._data_files.parquet import Parquet

    first, names = min(named), [file.path.name for file in named.values()]
    with plain_errors(first.parent, names), connect(first.parent, hints.threads) as database:
        source = JsonObjects(database, first, encoding) if encoding else Parquet(database, named)
        bound_memory(database, len(source.types), is_whole)
        yield source


def _rows_per_batch(requests: Sequence[Request], cells: int) -> int:
    has_text = any(request.kind == "text" for request in requests)
    most = _MOST_BATCH_ROWS_WITH_TEXT if has_text else _MOST_BATCH_ROWS
    return min(cells // len(requests) or 1, most)


def _read_table(
    source: Source, requests: Sequence[Request], hints: Hints, cells_per_batch: int | None
) -> Iterator[Table]:
    rows, empty, joined = source.counts
    if not rows:
        raise ValueError("it has a header but no rows")
    overflow = hints.overflow
    if cells_per_batch or not (overflow and overflow.is_needed(rows, len(requests))):
        overflow = None
    most_cells = _CELLS_PER_STORED_BATCH if overflow else cells_per_batch
    step = _rows_per_batch(requests, most_cells) if most_cells else rows
    holds_values = not overflow and rows * len(requests) <= _MOST_HELD_CELLS
    cells = Cells(source, requests, hints, step, holds_values)
    readings = Readings(cells, hints)
    notes = list(readings.notes)
    if joined:
        notes.append(
            f"Rows in which quotes enclose both separators and line breaks: {joined:,}. "
            "If those are stray quotes, they have swallowed other rows."
        )
    with closing(cells.fetch(readings.columns)) as parts:
        for columns in [overflow.join(parts, rows)] if overflow else parts:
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
