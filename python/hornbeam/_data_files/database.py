"""The DuckDB connection, and the way in which text enters its queries."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

from hornbeam._free_memory import free_memory

_MOST_THREADS = 8
# What a thread pins while it loads a table. DuckDB moves all else to the folder as it must.
_THREAD_MEGABYTES = 128
_COLUMN_MEGABYTES = 1
_LEAST_MEGABYTES = 64


def connect(folder: Path, threads: int | None = None) -> duckdb.DuckDBPyConnection:
    """A database that loads no extension and sees no file or host outside `folder`."""
    database = duckdb.connect(
        config={
            **({"threads": min(threads, _MOST_THREADS)} if threads else {}),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(folder / "spill"),
        }
    )
    database.execute(f"""
        SET enable_progress_bar = false;
        SET TimeZone = 'UTC';
        SET allowed_directories = {literals([str(folder)])};
        SET allowed_paths = {literals(str(plain.resolve()) for plain in folder.iterdir())};
        SET enable_external_access = false;
    """)
    return database


def bound_memory(database: duckdb.DuckDBPyConnection, columns: int, is_whole: bool) -> None:
    """To a third of what is free if the table is read whole, or else to what its threads need."""
    ((available,),) = database.execute("SELECT current_setting('threads')").fetchall()
    share, needed = free_memory() // 3 >> 20, _THREAD_MEGABYTES + _COLUMN_MEGABYTES * columns
    threads = max(1, min(available, share // needed, available if is_whole else _MOST_THREADS))
    megabytes = max(share, _LEAST_MEGABYTES) if is_whole else threads * needed
    database.execute(f"SET threads = {threads}; SET memory_limit = '{megabytes}MiB'")


def literal(text: str) -> str:
    """Not a bound parameter, for which DuckDB may import pandas: longer than a small command."""
    return "'{}'".format(text.replace("'", "''"))


def literals(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"
