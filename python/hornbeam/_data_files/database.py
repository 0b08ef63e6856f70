"""DuckDB, which decodes Parquet and JSON, and knows time zones and durations by name."""

import errno
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb
import numpy as np

from hornbeam import _core
from hornbeam._data_files.sources import Opened, Source
from hornbeam._data_files.table import NDArray
from hornbeam._large_data._free_memory import free_memory

_MOST_THREADS = 8
# What a thread holds while it decodes.
_THREAD_MEGABYTES = 128
_COLUMN_MEGABYTES = 1
_NO_EXTENSIONS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


class Queried(Source):
    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self._database = database

    def select(self, positions: Sequence[int], as_text: Sequence[bool]) -> str:
        """A query for those columns, each of which gives a DOUBLE or a VARCHAR."""
        raise NotImplementedError

    @contextmanager
    def open(self, positions: Sequence[int], as_text: Sequence[bool]) -> Iterator[Opened]:
        query = self.select(positions, as_text) if positions else self.select([0], [True])
        reader = _core.RowReader(self._database.sql(query).__arrow_c_stream__())
        try:
            yield reader, range(len(positions))
        except RuntimeError as error:  # Arrow's stream keeps only the text of DuckDB's.
            raise duckdb.Error(str(error)) from error
        finally:
            reader.close()


def connect(folder: Path, threads: int | None = None) -> duckdb.DuckDBPyConnection:
    """A database that loads no extension and sees no file or host outside `folder`."""
    database = duckdb.connect(
        config={
            **({"threads": min(threads, _MOST_THREADS)} if threads else {}),
            **_NO_EXTENSIONS,
            "python_enable_replacements": False,
            "temp_directory": str(folder / "spill"),
        }
    )
    database.execute(f"""
        SET enable_progress_bar = false;
        SET TimeZone = 'UTC';
        SET disable_parquet_prefetching = true; -- It holds a whole row group, to no gain on a disk.
        SET allowed_directories = {literals([str(folder)])};
        SET allowed_paths = {literals(str(plain.resolve()) for plain in folder.iterdir())};
        SET enable_external_access = false;
    """)
    return database


def bound_memory(database: duckdb.DuckDBPyConnection, columns: int, is_whole: bool) -> None:
    """To what its threads need or, if the table is read whole, to a third of what is free."""
    ((available,),) = database.execute("SELECT current_setting('threads')").fetchall()
    share, needed = free_memory() // 3 >> 20, _THREAD_MEGABYTES + _COLUMN_MEGABYTES * columns
    threads = max(1, min(available, share // needed, available if is_whole else _MOST_THREADS))
    megabytes = max(share if is_whole else 0, threads * needed)
    database.execute(f"SET threads = {threads}; SET memory_limit = '{megabytes}MiB'")


@contextmanager
def plain_errors(folder: Path, names: Sequence[str]) -> Iterator[None]:
    """Raises built-in errors for DuckDB's. `names` are the user's for plain0, plain1..."""
    try:
        yield
    except (duckdb.Error, RuntimeError) as error:
        if re.match("Query interrupted|INTERRUPT", str(error)):  # As DuckDB reports Ctrl-C.
            raise KeyboardInterrupt from error
        if not isinstance(error, duckdb.Error):
            raise
        if re.search("max_temp_directory_size|No space left", str(error)):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent)) from error
        if str(error).startswith("Out of Memory"):
            raise MemoryError from error
        ours = f"{re.escape(str(folder))}/(?:body|plain([0-9]+))"
        reason = re.sub(ours, lambda found: names[int(found[1] or 0)], str(error).splitlines()[0])
        raise ValueError(reason) from error


def cast_to_seconds(cells: list[str], sql_type: str) -> NDArray[np.float64]:
    """NaN for a cell that is not of that type."""
    lines = "\n".join(cell if cell.isprintable() else "?" for cell in cells)
    each = f"epoch(try_cast(cell AS {sql_type})) FOR cell IN split({literal(lines)}, chr(10))"
    with _bare_database().cursor() as database:
        ((seconds,),) = database.execute(f"SELECT [{each}]").fetchall()
    return np.array(seconds, np.float64)


@cache
def _bare_database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1, "enable_external_access": False, **_NO_EXTENSIONS})


def literal(text: str) -> str:
    """Not a bound parameter, for which DuckDB may import pandas: longer than a small command."""
    return "'{}'".format(text.replace("'", "''"))


def literals(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"
