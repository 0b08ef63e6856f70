"""Finds a text table's separator, titles and header from its first lines."""

import csv
import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hornbeam._data_files.spellings import DATES, NUMBERS, Speller
from hornbeam._data_files.table import Heading, Hints, loose_name, name_by_position

# In order of preference. Commas come late, as they may be decimal marks.
_SEPARATORS = "\t;|,"
_FEWEST_LINES, _MOST_LINES, _MOST_CHARACTERS = 20, 200, 1 << 16
_AMOUNTS = {*NUMBERS, "dressed"}
_OTHER_VALUES = {*DATES, "boolean"}
_ABSENT = {"missing", "blank"}


class _Record(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int


class Layout(NamedTuple):
    separator: str
    heading: Heading
    lines_before_data: int
    may_group_with_points: bool
    likely_words: set[int]  # The columns that start with one.


def first_lines(plain: Path, encoding: str) -> list[str]:
    """Fewer of a wide table, whose cells take as long to judge as a narrow one's."""
    lines, characters = [], 0
    with plain.open(encoding=encoding) as text:
        for line in itertools.islice(text, _MOST_LINES):
            lines.append(line)
            characters += len(line)
            if len(lines) >= _FEWEST_LINES and characters >= _MOST_CHARACTERS:
                break
    return lines


def find_layout(lines: Sequence[str], hints: Hints) -> Layout:
    separator, records = _find_separator(lines, hints)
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
        raise _ragged_line(first.first_line, len(first.cells), width)
    body = [record.cells for record in rest if len(record.cells) == width]
    has_header = _is_header(first, body, hints) if hints.header is None else hints.header

    notes = [f"Skipped line {t.first_line} as a title: {t.cells[0][:60]!r}." for t in titles]
    may_group = separator == ";" and not _proves_decimal_points([first.cells, *body])
    spelled = enumerate(Speller(hints.missing).spell(body[0] if body else []))
    words = {column for column, spelling in spelled if spelling not in {*NUMBERS, "date", *_ABSENT}}
    if has_header:
        heading = Heading(_read_header(first.cells, notes), True, notes, padding)
        return Layout(separator, heading, first.last_line, may_group, words)
    for title in titles:
        if len(title.cells) not in (1, width):
            raise _ragged_line(title.first_line, len(title.cells), width)
        if len(title.cells) == width:
            raise ValueError(
                f"line {title.first_line} may be a title, a header or data: "
                "remove a title, name every column of a header, or pass --no-header for data"
            )
    names = [name_by_position(i) for i in range(width)]
    heading = Heading(names, False, notes, padding)
    return Layout(separator, heading, first.first_line - 1, may_group, words)


def _find_separator(lines: Sequence[str], hints: Hints) -> tuple[str, list[_Record]]:
    names = hints.expected_names
    if (
        len(names) == 1
        and lines
        and loose_name(lines[0].strip().strip('"')) == loose_name(names[0])
    ):
        return "\t", _split(lines, "\t")  # A model's only column, whose commas are not separators.
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    splits = {mark: _split(lines, mark) for mark in present}
    best = max(splits, key=lambda mark: _commonest_width(splits[mark])[1], default=None)
    if best is None or not _commonest_width(splits[best])[1]:
        return "\t", _split(lines, "\t")
    return best, splits[best]


def _proves_decimal_points(rows: Sequence[Sequence[str]]) -> bool:
    return "point" in _spell([cell for row in rows for cell in row])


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


def _ragged_line(line: int, fields: int, width: int) -> ValueError:
    return ValueError(f"line {line} has {fields} field(s), but the table has {width} columns")


def _split(lines: Sequence[str], separator: str) -> list[_Record]:
    """Leaves out empty rows."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records, lines_read = [], 0
    for cells in reader:
        if any(stripped := list(map(str.strip, cells))):
            records.append(_Record(stripped, lines_read + 1, reader.line_num))
        lines_read = reader.line_num
    return records


def _commonest_width(records: Sequence[_Record]) -> tuple[int, int]:
    """With the number of records that have it. A single field is no table."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _spell(cells: list[str]) -> list[str]:
    return Speller(()).spell(cells)


def _is_title(cells: Sequence[str], width: int, used_columns: int, hints: Hints) -> bool:
    if _spell([next(filter(None, cells))])[0] in _AMOUNTS:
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
    if expected and 2 * len(expected.intersection(map(loose_name, first.cells))) > len(expected):
        return True
    if not body:
        return _AMOUNTS.isdisjoint(_spell(first.cells))
    speller = Speller(hints.missing)
    heads = speller.spell(first.cells)
    is_all_words = {*_AMOUNTS, *_OTHER_VALUES}.isdisjoint(heads)
    words, numbers, recurs = [], [], False
    for cell, head, column in zip(first.cells, heads, zip(*body, strict=True), strict=True):
        if head in _ABSENT:
            continue
        present = [spelling for spelling in speller.spell(list(column)) if spelling not in _ABSENT]
        has_values = 2 * sum(spelling in _OTHER_VALUES for spelling in present) > len(present)
        if head in _AMOUNTS or (has_values and head in _OTHER_VALUES):
            numbers.append(cell)
        elif has_values or 2 * sum(spelling in _AMOUNTS for spelling in present) > len(present):
            if is_all_words:  # The other columns cannot change the answer.
                return True
            words.append(cell)
        else:
            recurs = recurs or cell in column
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
