"""Reads LibSVM text through scikit-learn. An index is a column, counted from zero."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hornbeam._data_files.table import SparseTable

_LINE = re.compile(r"[-+.\deE]+(\s+qid:\d+)?(\s+\d+:[-+.\w]+)+\s*(#.*)?")
_ALL_ZEROS = re.compile(r"[-+.\deE]+(\s+qid:\d+)?")
_CHARACTERS_PER_BATCH = 1 << 23


def is_libsvm(lines: Sequence[str]) -> bool:
    rows = [line.strip() for line in lines if not line.isspace() and not line.startswith("#")]
    rows = [row for row in rows if not _ALL_ZEROS.fullmatch(row)]
    return 2 * sum(bool(_LINE.fullmatch(row)) for row in rows) > len(rows)


def read_libsvm(plain: Path, encoding: str, in_batches: bool) -> Iterator[SparseTable]:
    from sklearn.datasets import load_svmlight_file

    with plain.open(encoding=encoding) as text:
        while piece := text.read(_CHARACTERS_PER_BATCH if in_batches else -1) + text.readline():
            content = io.BytesIO(piece.encode())
            del piece
            try:
                matrix, targets, ids = load_svmlight_file(content, zero_based=True, query_id=True)
            except (ValueError, OverflowError) as error:
                raise ValueError(f"it is not sound LibSVM: {error}") from error
            if len(ids) not in (0, len(targets)):
                raise ValueError("only some of its rows have a qid")
            yield SparseTable(matrix, targets, ids if len(ids) else None)
