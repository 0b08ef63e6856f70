"""What a booster knows of its features, and data brought into line with that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat._rows import Rows
from hornbeam.xgboost._categories import in_codes_of
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost._errors import XGBoostError


@dataclass(frozen=True)
class Columns:
    count: int = 0  # Zero until the booster has met data or a model.
    names: list[str] | None = None
    types: list[str] | None = None
    categories: Mapping[int, list[Any]] = field(default_factory=dict)

    def completed_by(self, data: DMatrix) -> "Columns":
        return Columns(
            self.count or data.num_col(),
            self.names or data.feature_names,
            self.types or data.feature_types,
            self.categories or data._rows.matrix.categories,
        )

    def labels(self) -> list[str]:
        return self.names or [f"f{column}" for column in range(self.count)]

    def check_names(self, names: list[str] | None) -> None:
        own = self.names
        if own is None or own == names:
            return
        if names is None:
            raise ValueError(f"the data's columns have no names, but the model's are {own}")
        absent, extra = sorted(set(own) - set(names)), sorted(set(names) - set(own))
        if absent or extra:
            raise ValueError(
                f"the data's feature names are not the model's: it lacks {absent} and adds {extra}"
            )
        raise ValueError(f"the data's features must be in the model's order, {own}; got {names}")

    def matrix_of(self, matrix: Matrix, names: list[str] | None) -> Matrix:
        """The model's names in another order are put in the model's."""
        if names and self.names and names != self.names and sorted(names) == sorted(self.names):
            named = replace(matrix, names=names, kinds=matrix.kinds or ["float"] * matrix.columns)
            ordered = named.in_order_of(self.names)
            matrix = ordered if matrix.kinds else replace(ordered, names=None, kinds=None)
        if matrix.is_sparse and matrix.columns < self.count:  # As a LibSVM file may be.
            matrix = matrix.with_columns(self.count)
        if matrix.columns != self.count:
            raise XGBoostError(
                f"the data has {matrix.columns} columns, but the model has {self.count} features"
            )
        return in_codes_of(self.categories, matrix)

    def rows_of(self, data: DMatrix) -> Rows:
        """For training or measuring."""
        self.check_names(data._names)
        data._check_lengths()
        if not data.num_row():
            raise XGBoostError("a DMatrix to learn from, or to measure, has no rows")
        return replace(data._rows, matrix=self.matrix_of(data._rows.matrix, data._names))
