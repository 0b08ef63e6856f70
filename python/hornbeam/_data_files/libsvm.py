"""Reads LibSVM text. An index is a column, counted from zero."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hornbeam import _core
from hornbeam._data_files.table import SparseTable, thread_count
from hornbeam._inputs._arrays import Array

_LINE = r"[-+.\deE]+(\s+qid:\d+)?(\s+\d+:[-+.\w]+)+\s*(#.*)?"
_ALL_ZEROS = r"[-+.\deE]+(\s+qid:\d+)?"
_CHARACTERS_PER_BATCH = 1 << 23


def is_libsvm(lines: Sequence[str]) -> bool:
    if not any(":" in line for line in lines):
        return False
    rows = [line.strip() for line in lines if not line.isspace() and not line.startswith("#")]
    rows = [row for row in rows if not re.fullmatch(_ALL_ZEROS, row)]
    return 2 * sum(bool(re.fullmatch(_LINE, row)) for row in rows) > len(rows)


def read_libsvm(
    plain: Path, encoding: str, threads: int | None, in_batches: bool
) -> Iterator[SparseTable]:
    runs: list[tuple[Array, ...]] = []
    line = 1
    with plain.open(encoding=encoding) as text:
        while piece := text.read(_CHARACTERS_PER_BATCH) + text.readline():
            parsed, line = _core.parse_libsvm(piece.encode(), line, thread_count(threads))
            runs += parsed
            del piece, parsed
            if in_batches:
                yield _take_all(runs)
    if runs:
        yield _take_all(runs)


def _take_all(runs: list[tuple[Array, ...]]) -> SparseTable:
    from scipy import sparse  # type: ignore[import-untyped]

    values, indices, sizes, targets, ids = map(np.concatenate, zip(*runs, strict=True))
    runs.clear()
    if len(ids) not in (0, len(targets)):
        raise ValueError("only some of its rows have a qid")
    starts = np.zeros(len(sizes) + 1, np.int32 if len(values) < 2**31 else np.int64)
    np.cumsum(sizes, dtype=starts.dtype, out=starts[1:])
    shape = (len(targets), int(indices.max(initial=0)) + 1)
    matrix = sparse.csr_array((values, indices, starts), shape)
    return SparseTable(matrix, targets, ids if len(ids) else None)
