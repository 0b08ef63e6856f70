"""Reads a set of rows from Parquet files, a few pages at a time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from hornbeam._inputs._frames import require_names
from hornbeam._inputs._sets import GivenSet
from hornbeam._large_data._batches import StoredSet, naming
from hornbeam._large_data._file_lists import ListedFile, list_files
from hornbeam._large_data._scratch import Scratch
from hornbeam._large_data._stored import StoredTable
from hornbeam._model._fitted import FilePath

try:
    import pyarrow as pa  # type: ignore[import-untyped]
    from pyarrow import parquet
except ImportError as error:
    raise ImportError("Parquet files need pyarrow: pip install 'hornbeam[parquet]'") from error

# Arrow holds a page and a dictionary of each column that it is reading, of up to 1 MB each.
_FEATURES_AT_ONCE = 32
_CELLS_PER_BATCH = 1 << 21
_FEWEST_ROWS_PER_BATCH, _MOST_ROWS_PER_BATCH = 1 << 12, 1 << 17
_BUFFER_BYTES = 1 << 16  # For each column. Without one, Arrow reads whole row groups.


class Roles(NamedTuple):
    features: Sequence[str] | None  # None is all the columns that have no other role.
    others: dict[str, str | Sequence[str]]  # By the field of a batch.

    @classmethod
    def checked(cls, features: Sequence[str] | None, others: dict[str, Any]) -> Self:
        given = {field: names for field, names in others.items() if names is not None}
        if isinstance(features, str) or "y" not in given:
            raise TypeError(
                "target must name a column, and columns must be None or a list of names"
            )
        roles = cls(features, given)
        targets = cls(None, {"y": given["y"]}).other_columns()
        if features is not None and (leaked := set(features).intersection(targets)):
            raise ValueError(f"{min(leaked)!r} is the target, so it cannot be among the columns")
        return roles

    def other_columns(self) -> list[str]:
        lists = ([names] if isinstance(names, str) else names for names in self.others.values())
        return [name for names in lists for name in names]


def store_parquet(paths: FilePath | Sequence[FilePath], roles: Roles, scratch: Scratch) -> GivenSet:
    files = list_files([paths] if isinstance(paths, str | bytes | os.PathLike) else paths)
    rows, features = 0, None
    for file in files:  # So that a bad one is refused before any is read.
        with _opened(file.path) as reader:
            own = _features_of(file, reader, roles)
            if reader.metadata.num_rows:
                features = own if features is None else features
                require_names(own, features, "X")
            rows += reader.metadata.num_rows
    groups = _in_groups(features or [], roles)
    stored = [StoredSet(scratch, rows) for _ in groups]
    for file in files:
        with _opened(file.path) as reader:
            if not reader.metadata.num_rows:
                continue
            names = set(reader.schema_arrow.names)
            for group, held in zip(groups, stored, strict=True):
                for batch in _batches(file, reader, names, group):
                    held.append(**batch)
    pa.default_memory_pool().release_unused()
    sets = [held.finish(str(paths)) for held in stored]
    return sets[0]._replace(X=StoredTable.side_by_side([each.X for each in sets]))


def _in_groups(features: list[str], roles: Roles) -> list[Roles]:
    """The columns of each pass over a file. The first also reads those that are not features."""
    return [
        Roles(features[first : first + _FEATURES_AT_ONCE], {} if first else roles.others)
        for first in range(0, len(features) or 1, _FEATURES_AT_ONCE)
    ]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with naming(str(path)), pa.OSFile(os.fspath(path)) as file:
        try:
            yield parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except OSError as error:
            if error.errno:
                raise
            raise ValueError(f"it is damaged: {error}") from error


def _features_of(file: ListedFile, reader: Any, roles: Roles) -> list[str]:
    schema, others = reader.schema_arrow, roles.other_columns()
    present = dict.fromkeys([*schema.names, *file.keys])
    named = () if roles.features is None else roles.features
    if absent := [name for name in (*others, *named) if name not in present]:
        raise ValueError(f"it has no column {absent[0]!r}")
    if roles.features is not None:
        return list(roles.features)
    index = (schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in present if name not in others and name not in index]


def _batches(
    file: ListedFile, reader: Any, stored: set[str], roles: Roles
) -> Iterator[dict[str, Any]]:
    features = list(roles.features or ())
    wanted = list(dict.fromkeys([*features, *roles.other_columns()]))
    step = min(max(_CELLS_PER_BATCH // len(wanted), _FEWEST_ROWS_PER_BATCH), _MOST_ROWS_PER_BATCH)
    for batch in reader.iter_batches(step, columns=[name for name in wanted if name in stored]):
        table = pa.Table.from_batches([batch])
        for key in file.keys.keys() - stored:
            codes = np.zeros(len(table), np.int8)
            table = table.append_column(
                key, pa.DictionaryArray.from_arrays(codes, [file.keys[key]])
            )
        yield {"X": table.select(features)} | {
            field: table[names] if isinstance(names, str) else table.select(list(names))
            for field, names in roles.others.items()
        }
