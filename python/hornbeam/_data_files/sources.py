"""What is asked of each format of table, and text with separators."""

import codecs
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hornbeam import _core
from hornbeam._data_files.layout import Layout
from hornbeam._data_files.table import Heading

_PIECE_BYTES = 1 << 20

# A reader at the first row, and the place in its rows of each column that was asked for.
Opened = tuple[_core.RowReader, Sequence[int]]


class RowCounts(NamedTuple):
    rows: int
    empty: int = 0  # Those that are skipped.
    joined: int = 0  # Those with a quoted cell that may have swallowed other rows.


class Source:
    heading: Heading
    types: Sequence[str]  # As DuckDB names them. Text is "varchar".
    counts: RowCounts
    likely_words: Collection[int] = ()  # To know those columns only saves time.
    is_typed = False  # Whether the writer chose to store as text what it stored as text.
    may_group_with_points = False  # Semicolons come from places where 1.234 is over a thousand.

    def open(
        self, positions: Sequence[int], as_text: Sequence[bool]
    ) -> AbstractContextManager[Opened]:
        """A typed column gives numbers or seconds, unless it is wanted as text."""
        raise NotImplementedError


class Separated(Source):
    def __init__(self, plain: Path, encoding: str, layout: Layout, keeps_empty_rows: bool) -> None:
        self._plain, self._encoding, self._layout = plain, encoding, layout
        self._keeps_empty_rows = keeps_empty_rows
        self.heading, self.may_group_with_points = layout.heading, layout.may_group_with_points
        self.types = ["varchar"] * len(layout.heading.names)
        self.likely_words = layout.likely_words

    @cached_property
    def counts(self) -> RowCounts:  # type: ignore[override]
        with self.open((), ()) as (reader, _):
            return RowCounts(*reader.count())

    @contextmanager
    def open(self, positions: Sequence[int], as_text: Sequence[bool]) -> Iterator[Opened]:
        layout = self._layout
        with closing(utf8_pieces(self._plain, self._encoding)) as pieces:
            shape = (layout.separator, len(self.types), layout.lines_before_data)
            yield _core.RowReader(pieces, *shape, self._keeps_empty_rows), positions


def utf8_pieces(plain: Path, encoding: str) -> Generator[bytes, None, None]:
    """Without a byte-order mark. It raises UnicodeError unless the file has that encoding."""
    is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    decoder = codecs.getincrementaldecoder("utf-8" if is_utf8 else encoding)()
    with plain.open("rb") as file:
        if is_utf8 and file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            if not is_utf8:
                piece = decoder.decode(piece).encode()
            elif not piece.isascii() or decoder.getstate()[0]:
                decoder.decode(piece)
            yield piece
    yield decoder.decode(b"", final=True).encode()
