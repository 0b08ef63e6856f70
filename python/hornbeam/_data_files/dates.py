"""Reads times of day and local dates, by respelling them as in ISO 8601."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from hornbeam._data_files.spellings import CODES, WEEKDAYS, Floats, Speller

ORDERS = ("day-first", "month-first", "year-first")
_FIELD = r"[0-9]+(?::[0-9:.]+)?|[a-z]+"
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": "9"} | {
    name[:size]: str(number) for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 9)
}
_FIRST_SHORT_YEAR = 69
# With points, or with a field of one digit, custom puts the year last.
_MAY_START_WITH_YEAR = "[0-9]{4}|[0-9]{2}[-/][0-9]{2}[-/][0-9]{2}([ ,]|$)"


class Calendar:
    """What a column's dates say of the order of day, month and year."""

    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        self.may_start_with_year = True
        # The first and last moments, for each order in which every cell so far is a date.
        self.ends = dict.fromkeys(ORDERS, (np.inf, -np.inf))
        # For two orders, a cell that they read differently.
        self.disputes: dict[tuple[str, str], str] = {}

    def add(self, dates: list[str]) -> None:
        self.may_start_with_year &= all(map(re.compile(_MAY_START_WITH_YEAR).match, dates))
        readings = read_dates(self._speller, dates, list(self.ends))
        whole = {order: each for order, each in readings.items() if not np.isnan(each).any()}
        self.ends = {
            order: (min(self.ends[order][0], each.min()), max(self.ends[order][1], each.max()))
            for order, each in whole.items()
        }
        for pair in itertools.combinations(whole, 2):
            if disputed := list(itertools.compress(dates, whole[pair[0]] != whole[pair[1]])):
                self.disputes[pair] = min(*disputed, self.disputes.get(pair, disputed[0]))

    def span(self, order: str) -> float:
        first, last = self.ends[order]
        return last - first


def read_dates(speller: Speller, cells: list[str], orders: Sequence[str]) -> dict[str, Floats]:
    """Seconds since 1970 in each order, with NaN for a cell that is no date in it."""
    codes, seconds = speller.read(cells)
    local = codes == CODES["local date"]
    fields = list(map(_fields, itertools.compress(cells, local)))
    readings = {order: seconds.copy() for order in orders}
    for order, each in readings.items():
        each[local] = speller.engine.read([_as_iso(order, *cell) for cell in fields], ".")[1]
    return readings


def read_times(speller: Speller, cells: list[str]) -> Floats:
    """Seconds since midnight."""
    is_time = speller.read(cells)[0] == CODES["time"]
    clocks = (_clock(*cell.lower().split()) for cell in itertools.compress(cells, is_time))
    seconds = np.full(len(cells), np.nan)
    seconds[is_time] = speller.engine.read([f"1970-01-01 {clock}" for clock in clocks], ".")[1]
    return seconds


def _fields(date: str) -> tuple[str, str, str, str]:
    """The three of the day, as they come, and the time."""
    fields = re.findall(_FIELD, date.lower())
    first, second, third, *time = fields[fields[0].startswith(WEEKDAYS) :]
    return first, second, third, _clock(*time)


def _clock(time: str = "0:00", half: str = "") -> str:
    hour, _, rest = time.partition(":")
    if not half or int(hour) > 12:
        return time
    return f"{int(hour) % 12 + 12 * (half == 'pm')}:{rest}"


def _as_iso(order: str, first: str, second: str, third: str, clock: str) -> str:
    if first.isalpha() or second.isalpha():
        month, day = (first, second) if first.isalpha() else (second, first)
        year, month = third, "" if order == "year-first" else _MONTH_NUMBERS.get(month, "")
    elif len(first) == 4 or order == "year-first":
        year, month, day = first, second, third
    elif order == "day-first":
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) <= 2:
        year = str(int(year) + (1900 if int(year) >= _FIRST_SHORT_YEAR else 2000))
    return f"{year}-{month}-{day} {clock}"
