"""The categories that a data frame's codes stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.xgboost._errors import XGBoostError


@dataclass(frozen=True)
class Categories:
    """Pass it as a DMatrix's `feature_types`, and the frame's categories take these codes."""

    by_column: Mapping[int, list[Any]]
    names: Sequence[str]

    def empty(self) -> bool:
        return not self.by_column

    def to_arrow(self) -> list[tuple[str, Any]]:
        """Each feature's name, with an Arrow array of its categories or None."""
        import pyarrow as pa  # type: ignore[import-untyped]

        arrays = {column: pa.array(own) for column, own in self.by_column.items()}
        return [(name, arrays.get(column)) for column, name in enumerate(self.names)]


def describe(by_column: Mapping[int, list[Any]], names: list[str] | None, count: int) -> Categories:
    return Categories(by_column, names or [str(column) for column in range(count)])


def in_codes_of(known: Mapping[int, list[Any]], matrix: Matrix) -> Matrix:
    if known and (odd := _columns_of_another_type(known, matrix)):
        column = min(odd)
        kind = "categories" if column in known else "numbers"
        raise XGBoostError(f"column {column} held {kind} in training, and must do so here too")
    matrix, unseen = matrix.recoded(known)
    if unseen:
        column, category = min(unseen.items())
        raise XGBoostError(
            f"column {column} holds the category {category!r}, which training never saw"
        )
    return matrix


def _columns_of_another_type(known: Mapping[int, list[Any]], matrix: Matrix) -> list[int]:
    """An array holds codes. So does a frame of numbers, unless they could be the categories."""
    if own := matrix.categories:
        return [
            column for column in known.keys() ^ own.keys() if known.get(column) or own.get(column)
        ]
    if matrix.kinds is None:
        return []
    return [
        column
        for column, values in known.items()
        if any(isinstance(value, Real) and value != code for code, value in enumerate(values))
    ]
