"""Finds a text table's separator, titles and header from its first lines.

DuckDB's own detection skips leading rows that do not fit, without telling titles from data.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hornbeam._data_files import spellings
from hornbeam._data_files.table import Heading, Hints, loose_name, name_by_position

# In order of preference. Commas come late, as they may be decimal marks.
_SEPARATORS = "\t;|,"
_NUMBERS = [
    re.compile(pattern)
    for pattern in (spellings.POINT_NUMBER, spellings.COMMA_NUMBER, spellings.DRESSED_NUMBER)
]
_DATE_OR_BOOLEAN = re.compile(
    spellings.LOCAL_DATE + "|[0-9]{4}[-/][0-9]{1,2}[-/][0-9].*|true|false"
)


class _Record(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int


@dataclass(frozen=True)
class Layout:
    separator: str
    heading: Heading
    lines_before_data: int
    may_group_with_points: bool


def find_layout(lines: Sequence[str], hints: Hints) -> Layout:
    separator = max(_SEPARATORS, key=lambda mark: _commonest_width(_split(lines, mark))[1])
    if [loose_name(line.strip().strip('"')) for line in lines[:1]] == [
        *map(loose_name, hints.expected_names)
    ]:
        separator = "\t"  # A model's only column, whose commas are not separators.
    records = _split(lines, separator)
    if not records:
        raise ValueError("it is empty")
    width, rows_of_width = _commonest_width(records)
    if not rows_of_width and len(hints.expected_names) != 1:
        raise ValueError("no comma, semicolon, tab or | divides it into columns")

    full = [record.cells for record in records if len(record.cells) == width]
    filled = [any(column) for column in zip(*full, strict=True)]
    used, padding = sum(filled), filled[::-1].index(True)
    titles = list(itertools.takewhile(lambda r: _is_title(r.cells, width, used, hints), records))
    if len(titles) == len(records):
        titles = []
    first, *rest = records[len(titles) :]
    if len(first.cells) != width:
        raise ragged_line(first.first_line, len(first.cells), width)
    body = [record.cells for record in rest if len(record.cells) == width]
    has_header = _is_header(first, body, hints) if hints.header is None else hints.header

    notes = [f"Skipped line {t.first_line} as a title: {t.cells[0][:60]!r}." for t in titles]
    may_group = separator == ";" and not _proves_decimal_points([first.cells, *body])
    if has_header:
        heading = Heading(_read_header(first.cells, notes), True, notes, padding)
        return Layout(separator, heading, first.last_line, may_group)
    for title in titles:
        if len(title.cells) not in (1, width):
            raise ragged_line(title.first_line, len(title.cells), width)
        if len(title.cells) == width:
            raise ValueError(
                f"line {title.first_line} may be a title, a header or data: "
                "remove a title, name every column of a header, or pass --no-header for data"
            )
    names = [name_by_position(i) for i in range(width)]
    return Layout(separator, Heading(names, False, notes, padding), first.first_line - 1, may_group)


def _proves_decimal_points(rows: Sequence[Sequence[str]]) -> bool:
    point, comma, _ = _NUMBERS
    return any(point.fullmatch(cell) and not comma.fullmatch(cell) for row in rows for cell in row)


def _read_header(cells: Sequence[str], notes: list[str]) -> list[str]:
    """A repeated name is numbered as pandas numbers it, so that models pass between the two."""
    names: dict[str, None] = {}
    taken = set(cells)
    for index, cell in enumerate(cells):
        name = cell or name_by_position(index)
        if name in names:
            numbered = (f"{name}.{count}" for count in itertools.count(1))
            name = next(each for each in numbered if each not in taken)
            notes.append(f"Column {index + 1} repeats a name, so it is called {name!r}.")
        names[name] = None
        taken.add(name)
    return list(names)


def ragged_line(line: int, fields: int, width: int) -> ValueError:
    return ValueError(f"line {line} has {fields} field(s), but the table has {width} columns")


def _split(lines: Sequence[str], separator: str) -> list[_Record]:
    """Leaves out empty rows."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records, lines_read = [], 0
    for cells in reader:
        if any(stripped := [cell.strip() for cell in cells]):
            records.append(_Record(stripped, lines_read + 1, reader.line_num))
        lines_read = reader.line_num
    return records


def _commonest_width(records: Sequence[_Record]) -> tuple[int, int]:
    """With the number of records that have it. A single field is no table."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBERS)


def _is_title(cells: Sequence[str], width: int, used_columns: int, hints: Hints) -> bool:
    if _is_number(next(filter(None, cells))):
        return False
    if len(cells) != width:
        return True
    if all(cells[1:]):  # pandas leaves its index unnamed.
        return False
    # Spreadsheets pad a title with separators.
    filled = sum(map(bool, cells))
    return hints.header is not False and filled <= min(2, used_columns // 2)


def _is_header(first: _Record, body: Sequence[Sequence[str]], hints: Hints) -> bool:
    if first.cells == [str(i) for i in range(max(3, len(first.cells)))]:
        return True  # pandas names unnamed columns 0, 1, 2...
    expected = set(map(loose_name, hints.expected_names))
    if 2 * len(expected.intersection(map(loose_name, first.cells))) > len(expected):
        return True
    if not body:
        return not any(map(_is_number, first.cells))
    missing = {*spellings.MISSING, *(text.strip().lower() for text in hints.missing)}
    words, numbers, recurs = [], [], False
    for cell, column in zip(first.cells, zip(*body, strict=True), strict=True):
        if cell.lower() in missing:
            continue
        present = [value for value in column if value.lower() not in missing]
        is_value = _DATE_OR_BOOLEAN.fullmatch
        has_values = 2 * sum(bool(is_value(value)) for value in present) > len(present)
        if _is_number(cell) or (has_values and is_value(cell)):
            numbers.append(cell)
        elif has_values or 2 * sum(map(_is_number, present)) > len(present):
            words.append(cell)
        else:
            recurs = recurs or cell in present
    if not words:
        # Only text is left to go by, and a name is not among its own column's values.
        if numbers or not recurs:
            return not numbers
    elif not numbers or _count_upwards(numbers):
        return True
    raise ValueError(
        f"line {first.first_line} may be a header or data: pass --header or --no-header"
    )


def _count_upwards(cells: Sequence[str]) -> bool:
    """As years or column numbers do in a header."""
    return (
        len(cells) > 1
        and all(cell.isdecimal() for cell in cells)
        and all(int(b) == int(a) + 1 for a, b in itertools.pairwise(cells))
    )
