"""The user's own container, which a Dataset keeps unless free_raw_data is set."""

from pathlib import Path
from typing import Any

import numpy as np

from hornbeam.lightgbm._features import Sequence, joined_rows, side_by_side
from hornbeam.lightgbm._messages import log_warning


def take(data: Any, rows: list[int]) -> Any:
    if isinstance(data, str | Path):
        log_warning(
            f"Cannot subset {type(data).__name__} type of raw data.\nReturning original raw data"
        )
        return data
    if hasattr(data, "iloc"):
        return data.iloc[rows].copy()
    if hasattr(data, "num_rows"):  # Arrow.
        return data.take(rows)
    if isinstance(data, list):
        return joined_rows(data)[rows]
    return data[rows] if isinstance(data, Sequence) else data[rows, :]


def join(left: Any, right: Any) -> Any:
    """In the form of the first, or None unless both are arrays, sparse or pandas frames."""
    if not all(map(_can_join, (left, right))):
        return None
    if not hasattr(left, "iloc"):
        return side_by_side(left, right.to_numpy() if hasattr(right, "iloc") else right)
    import pandas as pd  # type: ignore[import-untyped]

    right = pd.DataFrame(right.toarray() if hasattr(right, "nnz") else right)
    return pd.concat([left, right.set_axis(left.index)], axis=1, ignore_index=True)


def _can_join(data: Any) -> bool:
    return isinstance(data, np.ndarray) or hasattr(data, "nnz") or hasattr(data, "iloc")
