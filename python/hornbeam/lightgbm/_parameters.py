"""LightGBM's parameters, in the engine's terms."""

import functools
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._core import MAX_DEPTH
from hornbeam.compat import _devices
from hornbeam.compat._parameter_table import (
    HUGE,
    LARGEST_COUNT,
    bin_count,
    limit_or_none,
    unsupported,
)
from hornbeam.compat._plan import Learning, Plan, engine_params
from hornbeam.compat._rows import Rows
from hornbeam.lightgbm import _objectives
from hornbeam.lightgbm._parameter_rows import TABLE

DEFAULTS = TABLE.defaults
SPELLINGS = TABLE.spellings  # For each canonical name: itself, then its aliases.

_SINGLE_VALUED = frozenset(
    spelling
    for spelling, name in TABLE.name_of.items()
    if not isinstance(DEFAULTS[name], list) and name not in ("categorical_feature", "ignore_column")
)
_SEEDS = ("seed", "bagging_seed", "feature_fraction_seed", "drop_seed")
_NETWORK = "network of machines in this drop-in; on a cluster, use hornbeam.dask"
# Each takes only its default.
_REFUSED = {
    "linear_tree": "linear trees",
    "extra_trees": "random thresholds",
    "path_smooth": "smoothing along paths",
    "max_bin_by_feature": "limit on bins for each feature",
    "forcedsplits_filename": "forced splits",
    "forcedbins_filename": "forced bins",
    "cegb_penalty_split": "cost-efficient boosting",
    "num_machines": _NETWORK,
    "machines": _NETWORK,
}
_REFUSED_WITH_BAGGING = {"bagging_by_query": "sampling by query"}
_REFUSED_WITH_CONSTRAINTS = {
    "monotone_constraints_method": "method of constraint but the basic one",
    "monotone_penalty": "penalty on constrained splits",
}
# Each has a number for each feature, and takes only this one.
_REFUSED_BY_FEATURE = {
    "feature_contri": (1, "factors on gains"),
    "cegb_penalty_feature_lazy": (0, "cost-efficient boosting"),
    "cegb_penalty_feature_coupled": (0, "cost-efficient boosting"),
}


def canonical(params: Mapping[str, Any] | None) -> dict[str, Any]:
    """Unknown names are kept, for notes(). Refusals wait for plan(), because a model file may
    hold parameters that only training would need."""
    return TABLE.typed(
        {name: _as_text_reads(name, value) for name, value in (params or {}).items()}
    )


def _as_text_reads(name: str, value: Any) -> Any:
    """LightGBM gets its parameters as text. So a list of one is that item, as after a stray comma,
    and empty text is nothing."""
    if name in _SINGLE_VALUED and isinstance(value, list | tuple | set | np.ndarray):
        items = value.ravel() if isinstance(value, np.ndarray) else value
        value = next(iter(items)) if len(items) == 1 else value
    return value.strip() or None if isinstance(value, str) else value


def notes(params: Mapping[str, Any]) -> list[str]:
    """What a booster should log as warnings when it starts to train."""
    return [f"Unknown parameter: {name}" for name in TABLE.unknown(params)]


def plan(
    params: Mapping[str, Any],
    training: Rows,
    custom_objective: bool,
    learning: Learning | None = None,
) -> Plan:
    own = DEFAULTS | dict(params)
    _refuse_unsupported(own)
    values = _tree_values(own) | _sampling_values(own) | _round_values(own) | _speed_values(params)
    if learning is None:
        learning = _objectives.learning(params, training, custom_objective)
        if own["interaction_constraints"] or not own["use_missing"]:
            learning = _with_cells_zeroed(learning, own)
    asked_for_gpu = own["device_type"] != "cpu"
    return Plan(learning, values, intercepts_in_leaves=True, asked_for_gpu=asked_for_gpu)


def prediction_params(params: Mapping[str, Any]) -> _core.Params:
    return engine_params(_speed_values(params))


def _speed_values(params: Mapping[str, Any]) -> dict[str, Any]:
    return _devices.speed_values(params.get("device_type") == "cpu", params.get("num_threads"))


def _refuse_unsupported(own: Mapping[str, Any]) -> None:
    refused = dict(_REFUSED)
    if own["bagging_freq"] > 0:
        refused |= _REFUSED_WITH_BAGGING
    if any(own["monotone_constraints"]):
        refused |= _REFUSED_WITH_CONSTRAINTS
    for name, what in refused.items():
        if own[name] != DEFAULTS[name]:
            raise unsupported(name, own[name], what)
    for name, (neutral, what) in _REFUSED_BY_FEATURE.items():
        if set(own[name]) - {neutral}:
            raise unsupported(name, own[name], what)


def _tree_values(own: Mapping[str, Any]) -> dict[str, Any]:
    sizes = {
        "min_child_weight": own["min_sum_hessian_in_leaf"],
        "min_split_gain": own["min_gain_to_split"],
        "reg_lambda": own["lambda_l2"],
        "reg_alpha": own["lambda_l1"],
        "max_delta_step": max(own["max_delta_step"], 0),
        "list_smoothing": own["cat_smooth"],
        "list_lambda": own["cat_l2"],
    }
    counts = {
        "min_estimated_rows": own["min_data_in_leaf"] or int(not own["min_sum_hessian_in_leaf"]),
        "min_bin_rows": own["min_data_in_bin"],
        "max_single_categories": own["max_cat_to_onehot"] - 1,
        "max_listed_categories": own["max_cat_threshold"],
        "min_group_rows": own["min_data_per_group"],
    }
    return {
        **{name: min(count, LARGEST_COUNT) for name, count in counts.items()},
        **{name: min(size, HUGE) for name, size in sizes.items()},
        "max_depth": limit_or_none(own["max_depth"], MAX_DEPTH),
        "max_leaves": own["num_leaves"],
        "threshold_place": "around_zero",
        "scan_order": "left_first",
        "unseen_missing_is_zero": not own["zero_as_missing"] or not own["use_missing"],
        "halves_monotone_ranges": True,
        "measures_gain_unclamped": True,
        "retires_columns": True,
        "needs_split_to_step": own["boosting"] != "rf",
        "set_search": "by_smoothed_mean",
        "max_bin": bin_count(own["max_bin"]),
        "monotone_constraints": own["monotone_constraints"],
        "interaction_constraints": own["interaction_constraints"],
    }


def _sampling_values(own: Mapping[str, Any]) -> dict[str, Any]:
    values = {
        "random_state": zlib.crc32(repr([own[name] for name in _SEEDS]).encode()),
        "colsample_bytree": own["feature_fraction"],
        "colsample_bynode": own["feature_fraction_bynode"],
        "rounds_columns_to_nearest": True,
    }
    bags = own["bagging_freq"] > 0 and own["bagging_fraction"] < 1
    if "goss" in (own["boosting"], own["data_sample_strategy"]):
        if bags:
            raise ValueError(
                f"goss draws its own rows, so bagging_freq must be 0; got {own['bagging_freq']}"
            )
        rates = own["top_rate"], own["other_rate"]
        if min(rates) == 0 or sum(rates) > 1:
            raise ValueError("top_rate and other_rate must be above 0, and add up to at most 1")
        return values | {
            "sampling_method": "gradient",
            "subsample": sum(rates),
            "first_sampled_round": int(min(1 / own["learning_rate"], LARGEST_COUNT)),
        }
    if own["boosting"] == "rf" and not bags and own["feature_fraction"] == 1:
        raise ValueError(
            "a random forest needs bagging_freq > 0 with bagging_fraction < 1, or "
            "feature_fraction < 1"
        )
    values |= {"sampling_method": "uniform", "rounds_per_row_sample": max(own["bagging_freq"], 1)}
    negative, positive = own["neg_bagging_fraction"], own["pos_bagging_fraction"]
    is_binary = _objectives.canonical_name(own["objective"]) == "binary"
    if is_binary and own["bagging_freq"] > 0 and min(negative, positive) < 1:
        return values | {"subsample": negative, "positive_subsample": positive}
    return values | {"subsample": own["bagging_fraction"] if bags else 1}


def _round_values(own: Mapping[str, Any]) -> dict[str, Any]:
    if own["boosting"] == "rf":
        return {"learning_rate": 1, "averages_rounds": True}
    if own["boosting"] != "dart":
        return {"learning_rate": own["learning_rate"]}
    return {
        **{name: own[name] for name in ("learning_rate", "drop_rate", "skip_drop")},
        "max_drop": limit_or_none(own["max_drop"]),
        "drops_by_weight": not own["uniform_drop"],
        "drop_scaling": "rate" if own["xgboost_dart_mode"] else "count",
    }


def _with_cells_zeroed(learning: Learning, own: Mapping[str, Any]) -> Learning:
    """Trees never split a column in no interaction group, so training sees it as constant. Without
    use_missing it sees zero for NaN, and the trees then send NaN where they send zero."""
    grouped = [column for group in own["interaction_constraints"] for column in group]

    @functools.lru_cache(maxsize=1)
    def zeroed(rows: Rows) -> Rows:
        matrix = rows.matrix
        values = matrix.values.copy()
        columns = np.arange(matrix.columns)
        cells = values.data if matrix.is_sparse else values
        if matrix.is_sparse:
            columns = np.repeat(columns, np.diff(values.indptr))
        if not own["use_missing"]:
            cells[np.isnan(cells) & ~np.isin(columns, rows.categorical)] = 0
        if grouped:
            cells[..., ~np.isin(columns, grouped)] = np.nan if matrix.absent_is_missing else 0
        return replace(rows, matrix=replace(matrix, values=values))

    def for_engine(rows: Rows, is_learned_from: bool) -> Rows:
        return learning.for_engine(zeroed(rows) if is_learned_from else rows, is_learned_from)

    return replace(learning, for_engine=for_engine)
