"""Reads pandas, polars and Arrow frames column by column. Imported on the first frame."""

from collections import Counter
from typing import Any

import narwhals as nw

from hornbeam import _arrays

_MOST_NAMES_SHOWN = 10
_WITHOUT_NUMPY_TYPE = (nw.Decimal, nw.Int128, nw.UInt128)


def read_columns(
    X: Any, what: str, names: list[str] | None
) -> tuple[int, dict[str, _arrays.Array]]:
    """Return the number of rows, and the columns by name: in the order of `names`, if given."""
    frame = _as_frame(X, what)
    found = [str(label) for label in frame.columns]
    if repeated := [name for name, count in Counter(found).items() if count > 1]:
        raise ValueError(f"{what} has duplicate columns: {_listed(repeated)}")
    if names is None:
        names = found
    elif found != names:
        _require_same_names(found, names, what)
    columns = dict(zip(found, frame.iter_columns(), strict=True))
    return len(frame), {
        name: _read_column(columns[name], f"column {name!r} of {what}") for name in names
    }


def _as_frame(X: Any, what: str) -> nw.DataFrame[Any]:
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return frame
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{what} is a lazy frame; collect it first")
    return nw.from_arrow(X, backend="pyarrow")


def _require_same_names(found: list[str], expected: list[str], what: str) -> None:
    problems = []
    for problem, names, others in (("missing", expected, found), ("unexpected", found, expected)):
        if absent := set(names) - set(others):
            problems.append(f"{problem} {_listed([name for name in names if name in absent])}")
    if problems:
        raise ValueError(f"the columns of {what} are not those of training: {'; '.join(problems)}")


def _listed(names: list[str]) -> str:
    shown = ", ".join(map(repr, names[:_MOST_NAMES_SHOWN]))
    hidden = len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def _read_column(series: nw.Series[Any], what: str) -> _arrays.Array:
    dtype = series.dtype
    if isinstance(dtype, nw.Categorical | nw.Enum):
        _arrays.refuse_content(what, "categories")
    if dtype.is_nested():
        _arrays.refuse_content(what, "nested values")
    if isinstance(dtype, _WITHOUT_NUMPY_TYPE):
        series = series.cast(nw.Float64)
    elif isinstance(dtype, nw.Boolean) and series.null_count():
        series = series.cast(nw.Float32)
    return _arrays.as_column(series.to_numpy(), what)
