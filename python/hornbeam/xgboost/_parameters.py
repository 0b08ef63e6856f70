"""XGBoost's parameters, in the engine's terms."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._core import MAX_DEPTH
from hornbeam.compat import _devices
from hornbeam.compat._parameter_table import (
    HUGE,
    LARGEST_COUNT,
    TINY,
    bin_count,
    limit_or_none,
    unsupported,
)
from hornbeam.compat._plan import Learning, Plan, engine_params
from hornbeam.compat._rows import Rows
from hornbeam.xgboost import _objectives
from hornbeam.xgboost._parameter_rows import TABLE, as_mapping

DEFAULTS = TABLE.defaults

_LEAST_GAIN = 1e-6
# A gain that equals gamma is enough, and gains are float32.
_JUST_BELOW = 1 - 2**-20
_REFUSED = {
    ("booster", "gblinear"): "linear booster",
    ("multi_strategy", "multi_output_tree"): "vector leaves",
    ("process_type", "update"): "way to update existing trees",
    ("default_direction", "left"): "fixed side for missing values",
    ("default_direction", "right"): "fixed side for missing values",
}
_UPDATER_METHODS = {
    "grow_quantile_histmaker": "hist",
    "grow_gpu_hist": "gpu_hist",
    "grow_colmaker": "exact",
    "grow_histmaker": "approx",
    "grow_gpu_approx": "approx",
}


def canonical(params: Mapping[str, Any] | Iterable[tuple[str, Any]] | None) -> dict[str, Any]:
    """Unknown names are kept, for notes()."""
    given = TABLE.typed(as_mapping(params))
    for (name, value), what in _REFUSED.items():
        if given.get(name) == value:
            raise unsupported(name, value, what)
    updaters = given.get("updater")
    if updaters and not (updaters[0] in _UPDATER_METHODS and set(updaters[1:]) <= {"prune"}):
        raise unsupported("updater", ",".join(updaters), "updaters but those that grow new trees")
    return given


def notes(params: Mapping[str, Any]) -> list[str]:
    """What a booster should warn of when it starts to train."""
    own = DEFAULTS | dict(params)
    if own["verbosity"] == 0 or own["silent"]:
        return []
    found = []
    if own["validate_parameters"] and (unknown := TABLE.unknown(params)):
        quoted = ", ".join(f'"{name}"' for name in unknown)
        found.append(f"Parameters: {{ {quoted} }} are not used.")
    if (method := _tree_method(own)) in ("exact", "approx"):
        found.append(
            f'hornbeam trains with histograms, as tree_method="hist" does, in place of "{method}". '
            "A larger max_bin gives finer thresholds."
        )
    return found


def plan(
    params: Mapping[str, Any],
    training: Rows,
    names: list[str] | None,
    custom_objective: bool,
    learning: Learning | None = None,
) -> Plan:
    own = DEFAULTS | dict(params)
    values = {
        **_tree_values(own),
        **_round_values(own),
        **_speed_values(params),
        "monotone_constraints": _directions(own, names, training.matrix.columns),
        "interaction_constraints": _groups(own, names, training.matrix.columns),
    }
    learning = learning or _objectives.learning(params, training, custom_objective)
    return Plan(learning, values, asked_for_gpu=_asks_for_gpu(params))


def prediction_params(params: Mapping[str, Any]) -> _core.Params:
    return engine_params(_speed_values(params))


def _tree_method(params: Mapping[str, Any]) -> str:
    updaters = params.get("updater")
    return _UPDATER_METHODS[updaters[0]] if updaters else str(params.get("tree_method"))


def _asks_for_gpu(params: Mapping[str, Any]) -> bool:
    if "device" in params:
        return "cpu" not in params["device"]
    return params.get("gpu_id", -1) >= 0 or _tree_method(params) == "gpu_hist"


def _speed_values(params: Mapping[str, Any]) -> dict[str, Any]:
    return _devices.speed_values("cpu" in params.get("device", ""), params.get("nthread"))


def _tree_values(own: Mapping[str, Any]) -> dict[str, Any]:
    is_one_leaf = own["max_leaves"] == 1
    least_gain = HUGE if is_one_leaf else max(own["min_split_loss"] * _JUST_BELOW, _LEAST_GAIN)
    sizes = ("min_child_weight", "reg_lambda", "reg_alpha", "max_delta_step")
    return {
        **{name: min(own[name], HUGE) for name in sizes},
        "min_split_gain": min(least_gain, HUGE),
        "max_depth": limit_or_none(own["max_depth"], MAX_DEPTH),
        "max_leaves": None if is_one_leaf else limit_or_none(own["max_leaves"]),
        "grows_depth_wise": own["grow_policy"] == "depthwise",
        "max_bin": bin_count(own["max_bin"]),
        "threshold_place": "next_value",
        "scan_order": "right_first",
        "halves_monotone_ranges": True,
        "set_search": "by_step",
        "max_single_categories": min(own["max_cat_to_onehot"] - 1, LARGEST_COUNT),
        "max_listed_categories": limit_or_none(own["max_cat_threshold"]),
    }


def _round_values(own: Mapping[str, Any]) -> dict[str, Any]:
    shares = ("subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode")
    return {
        **{name: max(own[name], TINY) for name in shares},
        "sampling_method": "uniform" if own["sampling_method"] == "uniform" else "gradient",
        "random_state": own["seed"] % 2**63,
        "learning_rate": max(own["learning_rate"] / own["num_parallel_tree"], TINY),
        "rounds_per_forest": own["num_parallel_tree"],
        "drop_rate": own["rate_drop"],
        "skip_drop": own["skip_drop"],
        "drops_at_least_one": own["one_drop"],
        "drops_by_weight": own["sample_type"] == "weighted",
        "drop_scaling": "trees" if own["normalize_type"] == "tree" else "forest",
    }


def _positions(columns: Iterable[str | int], names: list[str] | None) -> list[int]:
    known = names or []
    if odd := [column for column in columns if isinstance(column, str) and column not in known]:
        raise ValueError(f"a constraint names {odd[0]!r}, which is not a feature of the data")
    return [known.index(column) if isinstance(column, str) else column for column in columns]


def _directions(own: Mapping[str, Any], names: list[str] | None, columns: int) -> list[int]:
    """A short list leaves the last columns free."""
    given = own["monotone_constraints"]
    if isinstance(given, Mapping):
        by_position = dict(zip(_positions(given, names), given.values(), strict=True))
        given = [by_position.get(column, 0) for column in range(columns)]
    return [*np.sign(given).tolist(), *[0] * (columns - len(given))] if given else []


def _groups(own: Mapping[str, Any], names: list[str] | None, columns: int) -> list[list[int]]:
    """XGBoost lets groups name columns that the data lacks."""
    groups = [_positions(group, names) for group in own["interaction_constraints"]]
    return [[column for column in group if column < columns] for group in groups]
