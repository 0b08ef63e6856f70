"""Writes a line for each row, as CSV, TSV or JSON Lines."""

import argparse
import csv
import io
import itertools
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from hornbeam._data_files.table import NDArray
from hornbeam._data_files.writing import Texts, join_cells
from hornbeam.cli.errors import CommandError
from hornbeam.cli.outputs import replacing
from hornbeam.cli.parameter_flags import given_threads

NamedColumns = Sequence[tuple[str, NDArray[Any]]]

_FORMULA = re.compile(r"[\t\r]|\s*(?![-+][0-9.]+(e[-+]?[0-9]+)?\Z)[-+=@].", re.DOTALL | re.I)
_ROWS_OF_A_GLANCE = 1000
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
    def __init__(
        self, file: IO[bytes], suffix: str, verbatim: bool, threads: int | None = None
    ) -> None:
        self._file, self._verbatim, self._threads = file, verbatim, threads
        self._is_json = suffix in (".json", ".jsonl", ".ndjson")
        self._separator = "\t" if suffix == ".tsv" else ","
        self._guarded = False
        self._befores: list[str] = []  # What comes before each column's cells.
        self.names: list[str] = []
        self.rows = 0

    @property
    def notes(self) -> list[str]:
        note = "Text that a spreadsheet would run as a formula has ' before it; see --verbatim."
        return [note] if self._guarded else []

    def write(self, columns: NamedColumns) -> None:
        if not self.names:
            self._begin([name for name, _ in columns])
        self.rows += len(columns[0][1])
        spell = _as_json if self._is_json else self._as_text
        cells = [each if each.dtype.kind == "f" else _coded(each, spell) for _, each in columns]
        marks = ("}\n", "null") if self._is_json else ("\n", "")
        for piece in join_cells(
            list(zip(self._befores, cells, strict=True)), *marks, self._threads
        ):
            self._write_all(piece)

    def _begin(self, names: list[str]) -> None:
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise CommandError(f"the output would have two columns named {twice[0]!r}")
        self.names = names
        if self._is_json:
            first, *others = (f"{json.dumps(name)}: " for name in names)
            self._befores = ["{" + first, *(f", {key}" for key in others)]
        else:
            self._befores = ["", *[self._separator] * (len(names) - 1)]
            self._write_all(f"{self._separator.join(self._as_text(names))}\n".encode())

    def _write_all(self, text: bytes) -> None:
        rest = memoryview(text)
        while rest:  # With PYTHONUNBUFFERED, standard output may take only a part.
            rest = rest[self._file.write(rest) :]

    def _as_text(self, values: list[Any]) -> list[str]:
        cells = list(map(str, values))
        return cells if _are_all_plain(cells) else list(map(self._text, cells))

    def _text(self, cell: str) -> str:
        if not self._verbatim and _FORMULA.match(cell):
            cell, self._guarded = f"'{cell}", True
        if not cell:
            return cell
        csv.writer(line := io.StringIO(), delimiter=self._separator).writerow([cell])
        return line.getvalue().removesuffix("\r\n").encode(errors="replace").decode()


def _are_all_plain(cells: list[str]) -> bool:
    """One search of all the text is far quicker than one for each cell."""
    text = "\0".join(["", *cells])
    has_marks = any(mark in text for mark in ',"\t\r\n') or re.search(r"\0\s*[-+=@]", text)
    return not has_marks and (text.isascii() or not re.search("[\ud800-\udfff]", text))


def _as_json(values: list[Any]) -> list[str]:
    return list(map(json.dumps, values))


def _coded(values: NDArray[Any], spell: Callable[[list[Any]], list[str]]) -> Texts:
    """A value that repeats often is spelled once."""
    if values.dtype.kind in "biu":
        distinct = np.unique(values, return_counts=True)[0]
        return Texts(distinct.searchsorted(values), spell(distinct.tolist()))
    if len(set(values[:_ROWS_OF_A_GLANCE].tolist())) == _ROWS_OF_A_GLANCE:  # Such as ids.
        return Texts(np.arange(len(values)), spell(values.tolist()))
    places: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(places.__getitem__, values.tolist()), np.int64, len(values))
    return Texts(codes, spell(list(places)))


@contextmanager
def open_rows(options: argparse.Namespace) -> Iterator[RowWriter]:
    manner = (options.verbatim, given_threads(options))
    if options.output is None:
        yield RowWriter(sys.stdout.buffer, ".jsonl" if options.json else ".csv", *manner)
        sys.stdout.buffer.flush()
    else:
        with replacing(options.output) as draft, draft.open("wb") as file:
            yield RowWriter(file, options.output.suffix.lower(), *manner)
