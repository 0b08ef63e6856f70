"""What a booster's splits say about its features."""

import importlib.util
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam._formats import xgboost as formats
from hornbeam._model._trees import sum_over_splits
from hornbeam.xgboost._errors import XGBoostError
from hornbeam.xgboost._learner import Learner

PathLike = str | os.PathLike[str]

_SUMMED_BY_IMPORTANCE = {
    "weight": "splits",
    "total_gain": "gain",
    "total_cover": "cover",
    "gain": "gain",
    "cover": "cover",
}


def read_file(path: PathLike) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise XGBoostError(f"cannot read {path}: {error.strerror}") from error


def feature_map(path: PathLike) -> Any:
    return formats.read_feature_map(read_file(path).decode()) if path else None


def importances(learner: Learner, kind: str, fmap: PathLike) -> dict[str, float]:
    if kind not in _SUMMED_BY_IMPORTANCE:
        raise XGBoostError(
            f"importance_type must be one of {[*_SUMMED_BY_IMPORTANCE]}; got {kind!r}"
        )
    counts = sum_over_splits(learner.ensemble, "splits")
    used = np.flatnonzero(counts)
    values = sum_over_splits(learner.ensemble, _SUMMED_BY_IMPORTANCE[kind])[used]
    if kind in ("gain", "cover"):
        values /= counts[used]
    names = feature_map(fmap).names if fmap else learner.columns.labels()
    if len(used) and used[-1] >= len(names):
        raise XGBoostError(f"the model has {len(counts)} features, but {len(names)} are named")
    return dict(zip((names[c] for c in used), values.astype(np.float32).tolist(), strict=True))


def split_histogram(dump: list[str], feature: str, bins: int | None, as_pandas: bool) -> Any:
    text = "".join(dump)
    if f"[{feature}:{{" in text:
        raise ValueError(f"{feature} is categorical, so its splits have no values")
    values = list(map(float, re.findall(rf"\[{re.escape(feature)}<([^]]+)]", text)))
    distinct = len(set(values))
    counts, edges = np.histogram(values, max(distinct if bins is None else min(distinct, bins), 1))
    table = np.column_stack((edges[1:], counts))[counts > 0]
    if as_pandas and importlib.util.find_spec("pandas"):
        import pandas as pd  # type: ignore[import-untyped]

        return pd.DataFrame(table, columns=["SplitValue", "Count"])
    return table
