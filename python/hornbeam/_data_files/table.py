"""What is read from a file, and how the user names its columns."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import NDArray as NDArray

if TYPE_CHECKING:
    from hornbeam._data_files.overflow import Overflow

_MOST_NAMES_LISTED = 20
NUMBER_TYPES = {
    *("float", "double", "decimal"),
    *("tinyint", "smallint", "integer", "bigint", "hugeint"),
    *("utinyint", "usmallint", "uinteger", "ubigint", "uhugeint"),
}
TIME_TYPE_PREFIXES = ("date", "time", "interval")

# With fewer rows, values may all differ by chance.
LEAST_ROWS_TO_TELL_IDS = 50

# "text" is the cells as they are. An "id" is text that differs in every row, and is not fetched.
Kind = Literal["number", "boolean", "datetime", "time", "duration", "category", "text", "id"]
# A file. Parquet files may also be given as a folder, a glob or a list.
Paths = Path | Sequence[Path]


class Conventions(NamedTuple):
    """The decimal mark and the order of day and month, where they are known."""

    decimal: str | None = None
    dates: str | None = None


_UNKNOWN = Conventions()


class Hints(NamedTuple):
    """The user's word on what would otherwise be inferred."""

    header: bool | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    dates: str | None = None
    encoding: str | None = None
    keeps_empty_rows: bool = False
    threads: int | None = None
    overflow: "Overflow | None" = None  # Takes a whole table that memory cannot.
    # From a model. They settle only what the file leaves open.
    usual: Conventions = _UNKNOWN
    expected_names: Sequence[str] = ()


class Heading(NamedTuple):
    names: Sequence[str]  # They are distinct.
    has_names: bool = True  # If not, they are made from positions.
    notes: Sequence[str] = ()  # What was skipped or assumed.
    padding: int = 0  # Columns at the end that seem to come of separators after every line.


class Request(NamedTuple):
    """A column to read. A "label" is inferred as None is, but keeps its leading zeros."""

    position: int
    kind: Kind | Literal["label"] | None = None


class Column(NamedTuple):
    name: str
    kind: Kind
    # Numbers, seconds or category indices, with NaN where missing.
    values: NDArray[Any]
    categories: tuple[str | float, ...] = ()
    unit: str = ""  # Such as "$" or "%", if the file wrote one beside the numbers.


class Table:
    def __init__(
        self,
        columns: Sequence[Column],
        notes: Sequence[str] = (),
        conventions: Conventions = _UNKNOWN,
        empty_rows: int = 0,
    ) -> None:
        self.columns, self.conventions = columns, conventions
        self.notes = notes  # What was assumed of the columns.
        self.empty_rows = empty_rows  # Those of the whole file that were skipped.

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.columns[0].values), len(self.columns)

    def describe_empty_rows(self) -> list[str]:
        return [f"Empty rows skipped: {self.empty_rows:,}."] if self.empty_rows else []

    def with_columns(self, columns: Sequence[Column]) -> Self:
        return type(self)(columns, self.notes, self.conventions, self.empty_rows)

    def __getitem__(self, rows: Any) -> Self:
        return self.with_columns([c._replace(values=c.values[rows]) for c in self.columns])


class SparseTable(NamedTuple):
    features: Any  # A SciPy CSR matrix.
    targets: NDArray[np.float64]
    queries: NDArray[np.int64] | None


def thread_count(wanted: int | None) -> int:
    """At most the cores that may be used."""
    available = _core.thread_count(_core.Params())
    return min(wanted or available, available)


def name_by_position(index: int) -> str:
    return f"column{index + 1}"


def describe_paths(paths: Paths) -> str:
    first, *others = [paths] if isinstance(paths, Path) else paths
    return f"{first} and {len(others):,} more" if others else str(first)


def tidy(cell: str) -> str:
    """Text that looks the same becomes the same."""
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ").strip()


def loose_name(name: str) -> str:
    """LightGBM's files have underscores for spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def find_column(names: Sequence[str], wanted: str) -> int:
    """Tries the exact name, then any letter case, then a position from 1, "first" or "last"."""
    exact = [i for i, name in enumerate(names) if name == wanted]
    matches = exact or [i for i, name in enumerate(names) if loose_name(name) == loose_name(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = " and ".join(str(i + 1) for i in matches)
        raise ValueError(f"{wanted!r} names columns {positions}: give the position instead")
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    if wanted in ("first", "last"):
        return 0 if wanted == "first" else len(names) - 1
    if all(name == name_by_position(i) for i, name in enumerate(names)):
        raise ValueError(
            f"there is no column {wanted!r}, as the file seems to have no header: "
            f"give a position from 1 to {len(names)}, or pass --header"
        )
    raise ValueError(f"there is no column {wanted!r} among {list_names(names)}")


def find_columns(names: Sequence[str], wanted: Sequence[str]) -> set[int]:
    """Each is one column, or several with commas between them."""
    exact = {name: position for position, name in enumerate(names)}
    listed = (name for text in wanted for name in ([text] if text in exact else text.split(",")))
    return {exact[name] if name in exact else find_column(names, name) for name in listed}


def list_names(names: Sequence[object]) -> str:
    listed = ", ".join(map(repr, names[:_MOST_NAMES_LISTED]))
    others = len(names) - _MOST_NAMES_LISTED
    return f"{listed} and {others:,} more" if others > 0 else listed
