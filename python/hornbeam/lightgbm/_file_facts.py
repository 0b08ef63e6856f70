"""What a model file says of the training data and the parameters."""

import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam._inputs._arrays import Array
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam.compat._rows import Rows
from hornbeam.lightgbm import _metrics, _parameters, _spellings
from hornbeam.lightgbm._features import column_cells

Ranges = tuple[list[str], frozenset[int]]

# LightGBM saves none of the parameters that start like this.
_UNSAVED = (
    *("task", "config", "snapshot_freq", "input_model", "output_", "convert_model", "save_binary"),
    *("pred", "start_iteration_predict", "num_iteration_predict", "metric_freq", "is_provide_"),
)
# They keep their defaults, because a model says nothing of where it was trained.
_SPEED = ("device_type", "num_threads")
_known_ranges: weakref.WeakKeyDictionary[Matrix, tuple[tuple[int, ...], Ranges]]
_known_ranges = weakref.WeakKeyDictionary()


def ranges(rows: Rows) -> Ranges:
    """Each column's feature_infos, and the columns that have NaN."""
    known = _known_ranges.get(rows.matrix)
    if known is None or known[0] != rows.categorical:
        known = _known_ranges[rows.matrix] = rows.categorical, _find_ranges(rows)
    return known[1]


def _find_ranges(rows: Rows) -> Ranges:
    values = rows.matrix.values
    if rows.matrix.is_sparse:
        has_nan = np.isnan(values.max(axis=0).toarray().ravel())
        lows, highs = (own.toarray().ravel() for own in (values.nanmin(axis=0), values.nanmax(0)))
    else:
        lows, highs = _extremes(np.fmin, values), _extremes(np.maximum, values)
        if (has_nan := np.isnan(highs)).any():
            highs = _extremes(np.fmax, values)
    pairs = zip(lows.astype(float).tolist(), highs.astype(float).tolist(), has_nan, strict=True)
    texts = [
        f"[{low:.17g}:{high:.17g}]" if low < high or (low == high and nan) else "none"
        for low, high, nan in pairs
    ]
    for column in rows.categorical:
        codes, counts = np.unique(column_cells(values, column), return_counts=True)
        common_first = codes[np.argsort(-counts, kind="stable")]
        texts[column] = ":".join(map(str, [-1, *common_first[common_first >= 0].astype(int)]))
    return texts, frozenset(np.flatnonzero(has_nan).tolist())


def _extremes(choose: np.ufunc, values: Array) -> Array:
    """Short rows are laid end to end first, as NumPy has a cost for each."""
    rows, columns = values.shape
    if (count := min(1024 // columns, rows)) > 1 and values.flags.c_contiguous:
        whole = rows - rows % count
        folded = choose.reduce(values[:whole].reshape(-1, count * columns))
        values = np.concatenate([folded.reshape(count, columns), values[whole:]])
    return np.asarray(choose.reduce(values))


def parameter_texts(params: Mapping[str, Any], categorical: tuple[int, ...]) -> dict[str, str]:
    """From canonical parameters."""
    own = {name: value for name, value in params.items() if name not in _SPEED}
    own["objective"] = _spellings.objective_name(params) or "custom"
    own["metric"] = _metrics.canonical_names(params.get("metric") or [own["objective"]])
    own["categorical_feature"] = categorical
    return {
        name: _text(own.get(name, default))
        for name, default in _parameters.DEFAULTS.items()
        if not name.startswith(_UNSAVED)
    }


def _text(value: Any, is_nested: bool = False) -> str:
    if isinstance(value, list | tuple):
        items = ",".join(_text(item, True) for item in value)
        return f"[{items}]" if is_nested else items
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(int(value) if isinstance(value, bool) else value)


def loaded_parameters(texts: Mapping[str, str]) -> dict[str, Any]:
    """Typed, without those that are empty. What another version wrote stays text if need be."""
    params: dict[str, Any] = {}
    for name, text in texts.items():
        try:
            params |= _parameters.canonical({name: text or None})
        except ValueError:
            params[name] = text
    if (columns := params.get("categorical_feature", "")).replace(",", "").isdigit():
        params["categorical_feature"] = list(map(int, columns.split(",")))
    return params
