"""Data that arrives in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.xgboost._categories import in_codes_of
from hornbeam.xgboost._data_files import Contents
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost._inputs import present_cells, read_matrix, read_numbers

_SHARED_BY_BATCHES = ("feature_names", "feature_types", "feature_weights")


class DataIter(ABC):
    """Subclass it to give a DMatrix its rows in batches. They are joined in memory, so the
    arguments, which describe XGBoost's cache, have no effect."""

    def __init__(
        self,
        cache_prefix: str | None = None,
        release_data: bool = True,
        *,
        on_host: bool = True,
        min_cache_page_bytes: int | None = None,
    ) -> None:
        self.cache_prefix = cache_prefix
        self.on_host = on_host
        self.min_cache_page_bytes = min_cache_page_bytes

    @abstractmethod
    def reset(self) -> None:
        """Go back to the first batch."""

    @abstractmethod
    def next(self, input_data: Callable[..., None]) -> bool:
        """Call `input_data(data=..., label=...)` and return True, or return False at the end."""


def gather(batches: DataIter, missing: float) -> Contents:
    matrices: list[Matrix] = []
    shared: dict[str, Any] = {}
    pieces: dict[str, list[Any]] = {}

    # It copies, as an iterator may fill the same buffers again.
    def input_data(*, data: Any, **info: Any) -> None:
        matrices.append(read_matrix(data, missing, True))
        for name, value in info.items():
            if value is not None and name in _SHARED_BY_BATCHES:
                shared[name] = value
            elif value is not None:
                pieces.setdefault(name, []).append(read_numbers(value, name).copy())

    batches.reset()
    while batches.next(input_data):
        pass
    batches.reset()
    if not matrices:
        raise XGBoostError("the iterator gave no batch")
    if partial := [name for name, own in pieces.items() if len(own) != len(matrices)]:
        raise XGBoostError(f"only some batches have {', '.join(partial)}")
    return _joined(matrices), shared | {name: np.concatenate(own) for name, own in pieces.items()}


def _joined(matrices: list[Matrix]) -> Matrix:
    first = matrices[0]
    if len({(m.columns, tuple(m.names or ()), *m.categories) for m in matrices}) > 1:
        raise XGBoostError("all batches must have the same columns")
    if any(matrix.is_sparse for matrix in matrices):
        from scipy import sparse  # type: ignore[import-untyped]

        values = sparse.vstack(list(map(present_cells, matrices)), format="csc")
        values.sort_indices()
        return replace(first, values=values)
    known = {
        column: list(dict.fromkeys(each for m in matrices for each in m.categories[column]))
        for column in first.categories
    }
    values = np.concatenate([in_codes_of(known, matrix).values for matrix in matrices])
    return replace(first, values=values, categories=known)
