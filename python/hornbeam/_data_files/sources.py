"""What is asked of each format of table, and text with separators."""

import codecs
import os
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hornbeam import _core
from hornbeam._data_files.layout import Layout
from hornbeam._data_files.table import Heading, Hints, thread_count
from hornbeam._data_files.unpacking import first_bytes

# A thread's stretch of text fits its cache, unless that would leave it too few rows.
_STRETCH_BYTES, _STRETCH_BYTES_PER_COLUMN, _MOST_STRETCH_BYTES = 1 << 17, 1 << 9, 1 << 22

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
    def __init__(self, utf8: Path, layout: Layout, hints: Hints) -> None:
        self._utf8, self._layout, self._hints = utf8, layout, hints
        self.heading, self.may_group_with_points = layout.heading, layout.may_group_with_points
        self.types = ["varchar"] * len(layout.heading.names)
        self.likely_words = layout.likely_words

    @property
    def counts(self) -> RowCounts:  # type: ignore[override]
        return RowCounts(*self._index.counts)

    def open(
        self, positions: Sequence[int], as_text: Sequence[bool]
    ) -> AbstractContextManager[Opened]:
        return nullcontext((_core.RowReader(self._index), positions))

    @cached_property
    def _index(self) -> _core.TextIndex:
        layout, hints, width = self._layout, self._hints, len(self.types)
        has_mark = first_bytes(self._utf8, len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        stretch = max(_STRETCH_BYTES, _STRETCH_BYTES_PER_COLUMN * width)
        index = _core.TextIndex(
            os.fsencode(self._utf8),
            len(codecs.BOM_UTF8) * has_mark,
            layout.separator,
            width,
            layout.lines_before_data,
            hints.keeps_empty_rows,
            min(stretch, _MOST_STRETCH_BYTES),
            thread_count(hints.threads),
        )
        if not index.is_utf8:
            raise UnicodeError
        return index
