"""Dates, durations and times of day as float64 seconds, with the same bits from any unit."""

import datetime
from typing import Any

import numpy as np

from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._kinds import DATETIME, DURATION, TIME

_TICKS_PER_SECOND = {
    unit: 1000**power for power, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])
}
_MICROSECOND = datetime.timedelta(microseconds=1)
_EPOCH = datetime.datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)


def kind_of(found: type) -> str | None:
    if issubclass(found, datetime.date | np.datetime64):
        return DATETIME
    if issubclass(found, datetime.timedelta | np.timedelta64):
        return DURATION
    return TIME if issubclass(found, datetime.time) else None


def _seconds(ticks: Any, per_second: int) -> Any:
    # The whole seconds are exact, and the fraction is one rounding of a ratio that does not depend
    # on the unit. A plain division would first round a count of nanoseconds.
    size = abs(ticks)
    whole = size // per_second
    return (whole + (size - whole * per_second) / per_second) * (1 - 2 * (ticks < 0))


def array_seconds(values: Array, what: str) -> Floats:
    """From datetime64 or timedelta64."""
    unit, _ = np.datetime_data(values.dtype)
    missing = np.isnat(values)
    if values.dtype.kind == "m" and unit in ("Y", "M", "generic") and not missing.all():
        raise ValueError(f"{what} holds durations of no fixed length: {values.dtype}")
    if unit not in _TICKS_PER_SECOND:
        unit = "s"
    ticks = values.astype(f"{values.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    seconds: Floats = _seconds(ticks, _TICKS_PER_SECOND[unit])
    seconds[missing] = np.nan
    return seconds


def object_seconds(value: Any, what: str) -> float:
    """From an object of a type that `kind_of` knows."""
    if hasattr(value, "to_numpy"):  # pandas' subclasses have nanoseconds.
        value = value.to_numpy()
    if isinstance(value, np.generic):
        return float(array_seconds(np.array([value]), what)[0])
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_EPOCH, value)
    if isinstance(value, datetime.datetime):
        value = value - (_EPOCH if value.utcoffset() is None else _ZONED_EPOCH)
    elif isinstance(value, datetime.date):
        value = value - _EPOCH.date()
    return float(_seconds(value // _MICROSECOND, _TICKS_PER_SECOND["us"]))
