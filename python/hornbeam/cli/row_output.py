"""Writes a line for each row, as CSV, TSV or JSON Lines."""

import argparse
import csv
import io
import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.cli.errors import CommandError
from hornbeam.cli.outputs import replacing

NamedColumns = Sequence[tuple[str, NDArray[Any]]]

_FORMULA = re.compile(r"[\t\r]|\s*(?![-+][0-9.]+(e[-+]?[0-9]+)?\Z)[-+=@].", re.DOTALL | re.I)
_OTHER_FORMATS = {".parquet", ".xlsx", ".xls", ".gz", ".bz2", ".xz", ".zst", ".zip"}


def add_row_arguments(parser: argparse.ArgumentParser, what: str) -> None:
    add = parser.add_argument
    add("-o", "--output", type=_output_path, metavar="FILE", help=what)
    add(
        "--id",
        action="append",
        metavar="COLUMNS",
        help="copy these columns of the input to the start of each line",
    )
    add(
        "--keep-empty-rows",
        action="store_true",
        help="give a line to a row of empty cells too",
    )
    add(
        "--verbatim",
        action="store_true",
        help="do not put ' before text that a spreadsheet would run as a formula",
    )


def _output_path(text: str) -> Path | None:
    if Path(text).suffix.lower() in _OTHER_FORMATS:
        raise argparse.ArgumentTypeError(
            f"rows are written as CSV, .tsv or .jsonl, not as {text!r}"
        )
    return None if text in ("-", "/dev/stdout") else Path(text)


class RowWriter:
    def __init__(self, file: IO[bytes], suffix: str, verbatim: bool) -> None:
        self._file, self._verbatim = file, verbatim
        self._is_json = suffix in (".json", ".jsonl", ".ndjson")
        self._separator = "\t" if suffix == ".tsv" else ","
        self._guarded = False
        self.names: list[str] = []
        self.rows = 0

    @property
    def notes(self) -> list[str]:
        note = "Text that a spreadsheet would run as a formula has ' before it; see --verbatim."
        return [note] if self._guarded else []

    def write(self, columns: NamedColumns) -> None:
        is_first = not self.names
        self.names = [name for name, _ in columns]
        if twice := [name for name in self.names if is_first and self.names.count(name) > 1]:
            raise CommandError(f"the output would have two columns named {twice[0]!r}")
        self.rows += len(columns[0][1])
        if self._is_json:
            rows = zip(*(_json_values(values) for _, values in columns), strict=True)
            lines = [json.dumps(dict(zip(self.names, row, strict=True))) for row in rows]
        else:
            floats = self._float_cells([v for _, v in columns if v.dtype.kind == "f"])
            cells = [next(floats) if v.dtype.kind == "f" else self._cells(v) for _, v in columns]
            lines = list(map(self._separator.join, zip(*cells, strict=True)))
            if is_first:
                lines.insert(0, self._separator.join(map(self._text, self.names)))
        rest = memoryview("\n".join([*lines, ""]).encode(errors="replace"))
        while rest:  # With PYTHONUNBUFFERED, standard output may take only a part.
            rest = rest[self._file.write(rest) :]

    def _float_cells(self, columns: Sequence[NDArray[Any]]) -> Iterator[list[str]]:
        """The shortest text that reads back to the same bits, as `str` gives but sooner."""
        numbers = np.array(columns, np.float64)
        self._database.register("numbers", {"number": numbers.ravel()})
        query = "SELECT coalesce(number::VARCHAR, 'nan') AS cell FROM numbers"
        cells = np.asarray(self._database.execute(query).fetchnumpy()["cell"])
        yield from cells.reshape(numbers.shape).tolist()

    @cached_property
    def _database(self) -> Any:
        """One thread keeps the order."""
        import duckdb

        return duckdb.connect(config={"threads": 1, "enable_external_access": False})

    def _cells(self, values: NDArray[Any]) -> list[str]:
        cells = list(map(str, values.tolist()))
        if values.dtype.kind in "biu" or _are_all_plain(cells):
            return cells
        written = {cell: self._text(cell) for cell in set(cells)}
        return list(map(written.__getitem__, cells))

    def _text(self, cell: str) -> str:
        if not self._verbatim and _FORMULA.match(cell):
            cell, self._guarded = f"'{cell}", True
        if not cell:
            return cell
        csv.writer(line := io.StringIO(), delimiter=self._separator).writerow([cell])
        return line.getvalue().removesuffix("\r\n")


def _are_all_plain(cells: list[str]) -> bool:
    """One search of all the text is far quicker than one for each cell."""
    text = "\0".join(["", *cells])
    return not (any(mark in text for mark in ',"\t\r\n') or re.search(r"\0\s*[-+=@]", text))


def _json_values(values: NDArray[Any]) -> Any:
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        values = np.where(finite, values.astype(object), np.array(None))
    return values.tolist()


@contextmanager
def open_rows(options: argparse.Namespace) -> Iterator[RowWriter]:
    if options.output is None:
        yield RowWriter(sys.stdout.buffer, ".jsonl" if options.json else ".csv", options.verbatim)
        sys.stdout.buffer.flush()
    else:
        with replacing(options.output) as draft, draft.open("wb") as file:
            yield RowWriter(file, options.output.suffix.lower(), options.verbatim)
