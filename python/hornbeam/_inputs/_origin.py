"""How a model that XGBoost or LightGBM trained reads its input: as that library does."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hornbeam import _core
from hornbeam._inputs import _frames
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._columns import Categories, NamedSource

XGBOOST, LIGHTGBM = "XGBoost", "LightGBM"


@dataclass(frozen=True)
class Origin:
    """Its trees take category codes, which an array holds as they are."""

    library: str
    levels: Mapping[int, int]  # By categorical column: the codes below this are known.
    categories: Mapping[int, list[Any]]  # By column, where the file shows what the codes stand for.
    # LightGBM's has a list for each column of a frame that has the dtype, without saying which.
    in_frame_order: list[list[Any]] | None = None

    def named(self, frame: NamedSource) -> NamedSource:
        frame.names = self._as_in_the_file(frame.names)
        return frame

    def _as_in_the_file(self, names: list[str]) -> list[str]:
        return [name.replace(" ", "_") for name in names] if self.library == LIGHTGBM else names

    def frame_as_codes(self, X: Any, what: str, names: list[str] | None) -> Array:
        from hornbeam._inputs._peer_frames import open_frame, read_frame
        from hornbeam._inputs._peer_matrix import Matrix

        listed = {names[column] for column in self.categories} if names else set()
        source = open_frame(X, what)
        found = self._as_in_the_file(source.names)
        if names is not None:
            _frames.require_names(found, names, what)
        may_hold_strings = {column for column, name in enumerate(found) if name in listed}
        values, kinds, categories = read_frame(X, source, what, False, may_hold_strings)
        matrix = Matrix(values, False, found, kinds, categories).in_order_of(names or found)
        given, known = sorted(matrix.categories), self.categories
        if self.in_frame_order is not None:
            if len(given) != len(self.in_frame_order):
                raise ValueError(
                    f"{what} has {len(given)} columns with a dtype of categories, "
                    f"but LightGBM trained on a frame with {len(self.in_frame_order)}"
                )
            known = dict(zip(given, self.in_frame_order, strict=True))
        elif plain := known.keys() - given:
            raise ValueError(f"column {min(plain)} of {what} must have a dtype of categories")
        if given - known.keys() and not _frames.is_pandas(X):
            raise ValueError(
                f"the {self.library} file does not list its categories, so {what} must hold codes"
            )
        codes: Array = matrix.recoded(known)[0].values
        return codes

    def records_as_codes(self, records: NamedSource, what: str) -> Array:
        """Dicts hold the categories themselves, as a frame does."""
        from hornbeam._inputs._peer_frames import codes_among

        matrix = np.empty((records.rows, records.columns), order="F")
        for position, name in enumerate(records.names):
            label, known = f"column {name!r} of {what}", self.categories.get(position)
            column = records.column(position, known is not None, label)
            if not isinstance(column, Categories):
                matrix[:, position] = column.values
            elif known is None:
                raise ValueError(f"{label} holds strings, but it held numbers in training")
            else:
                matrix[:, position] = codes_among(known, column.levels)[column.codes]
        return matrix

    def to_json(self) -> dict[str, Any]:
        by_column = {name: sorted(getattr(self, name).items()) for name in ("levels", "categories")}
        return {"library": self.library, **by_column, "in_frame_order": self.in_frame_order}

    @classmethod
    def from_json(cls, text: str) -> Self:
        saved = json.loads(text)
        origin = cls(
            saved["library"],
            dict(saved["levels"]),
            dict(saved["categories"]),
            saved["in_frame_order"],
        )
        lists = [*origin.categories.values(), *(origin.in_frame_order or ())]
        numbers = [*origin.levels, *origin.levels.values(), *origin.categories]
        if (
            origin.library not in (XGBOOST, LIGHTGBM)
            or not set(map(type, lists)) <= {list}
            or not set(map(type, numbers)) <= {int}
            or not all(0 <= number <= _core.MAX_CATEGORIES for number in numbers)
            or not all({list, dict}.isdisjoint(map(type, own)) for own in lists)
        ):
            raise ValueError("an origin that makes no sense")
        return origin
