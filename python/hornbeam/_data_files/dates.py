"""Reads times of day and local dates, and weighs the orders that a column's dates may have."""

import itertools
import re

import numpy as np

from hornbeam import _core
from hornbeam._data_files.spellings import CODES, Floats, Speller

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("day-first", "month-first", "year-first")
# With points, a month's name or a field of one digit, custom puts the year last.
_OFTEN_STARTS_WITH_YEAR = "[0-9]{4}|[0-9]{2}[-/][0-9]{2}[-/][0-9]{2}([ ,]|$)"
_DAY = 86_400
# Days of the month that are taken for years scatter the dates.
_FAR_WIDER, _DECADES, _WEEKS = 3, 20 * 365 * _DAY, 62 * _DAY


class Fit:
    """How a column's distinct cells fare in one order."""

    def __init__(self) -> None:
        self.dates = self.strays = 0
        self.stray = ""  # A cell that is no date.
        self._first, self._last = np.inf, -np.inf
        self._start_months = self._end_months = True

    def add(self, cells: list[str], seconds: Floats) -> None:
        is_stray = np.isnan(seconds)
        if is_stray.any():
            self.stray = self.stray or min(itertools.compress(cells, is_stray.tolist()))
            seconds = seconds[~is_stray]
        self.dates += len(seconds)
        self.strays += len(cells) - len(seconds)
        self._first = seconds.min(initial=self._first)
        self._last = seconds.max(initial=self._last)
        self._start_months = self._start_months and _start_months(seconds)
        self._end_months = self._end_months and _start_months(seconds + _DAY)

    @property
    def span(self) -> float:
        return float(self._last - self._first)

    def scatters(self, rival: "Fit") -> bool:
        """Whether its years seem to be days. A monthly series is as wide, and no mistake."""
        is_telling = self.span >= _DECADES or rival.span <= _WEEKS
        is_monthly = self._start_months or self._end_months
        return is_telling and not is_monthly and self.span > _FAR_WIDER * rival.span


class Calendar:
    """What a column's dates say of the order of day, month and year."""

    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        self.often_starts_with_year = True  # Whether dates of this form do.
        self.fits = {order: Fit() for order in ORDERS}
        # For two orders, a cell that they read differently.
        self.disputes: dict[tuple[str, str], str] = {}

    @property
    def whole(self) -> list[str]:
        """The orders in which every cell is a date."""
        return [order for order, fit in self.fits.items() if not fit.strays]

    def add(self, dates: list[str]) -> None:
        self.often_starts_with_year &= all(map(re.compile(_OFTEN_STARTS_WITH_YEAR).match, dates))
        readings = read_dates(self._speller, dates)
        for order, fit in self.fits.items():
            fit.add(dates, readings[order])
        for pair in itertools.combinations(self.whole, 2):
            differ = (readings[pair[0]] != readings[pair[1]]).tolist()
            if disputed := list(itertools.compress(dates, differ)):
                self.disputes[pair] = min(*disputed, self.disputes.get(pair, disputed[0]))


def read_dates(speller: Speller, cells: list[str]) -> dict[str, Floats]:
    """Seconds since 1970 in each order, with NaN for a cell that is no date in it."""
    codes, seconds = speller.read(cells)
    is_local = codes == CODES["local date"]
    readings = np.tile(seconds, (len(ORDERS), 1))
    local = list(itertools.compress(cells, is_local.tolist()))
    readings[:, is_local] = _core.read_local_dates(local).T
    return dict(zip(ORDERS, readings, strict=True))


def read_times(speller: Speller, cells: list[str]) -> Floats:
    """Seconds since midnight."""
    is_time = speller.read(cells)[0] == CODES["time"]
    moments = [f"1/1/70 {cell}" for cell in itertools.compress(cells, is_time.tolist())]
    seconds = np.full(len(cells), np.nan)
    seconds[is_time] = _core.read_local_dates(moments)[:, 0]
    return seconds


def _start_months(seconds: Floats) -> bool:
    """A few dates usually show that they do not."""
    glances = ((part // _DAY).astype("M8[D]") for part in (seconds[:16], seconds))
    return all((days == days.astype("M8[M]")).all() for days in glances)
