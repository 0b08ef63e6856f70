"""Finds a parameter in the user's dictionary, under whichever name it has there."""

from collections.abc import Mapping
from typing import Any

from hornbeam.lightgbm._messages import engine_errors
from hornbeam.lightgbm._objectives import OF_CLASSES, OF_QUERIES, canonical_name
from hornbeam.lightgbm._parameters import SPELLINGS, canonical

_DATASET_PARAMETERS = frozenset(
    spelling
    for name in (
        *("categorical_feature", "use_missing", "zero_as_missing", "linear_tree"),
        *("max_bin", "max_bin_by_feature", "min_data_in_bin", "forcedbins_filename"),
        *("bin_construct_sample_cnt", "data_random_seed", "feature_pre_filter"),
        *("enable_bundle", "is_enable_sparse", "pre_partition", "two_round"),
        *("header", "label_column", "weight_column", "group_column", "ignore_column"),
        "precise_float_parser",
    )
    for spelling in SPELLINGS[name]
)


def given(name: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """The strongest spelling is first."""
    return {spelling: params[spelling] for spelling in SPELLINGS[name] if spelling in params}


def value_of(name: str, params: Mapping[str, Any]) -> Any:
    for spelling in SPELLINGS[name]:
        if (value := params.get(spelling)) is not None:
            return value
    return None


def typed_value(name: str, params: Mapping[str, Any], default: Any = None) -> Any:
    with engine_errors:
        return canonical(given(name, params)).get(name, default)


def without(name: str, params: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in params.items() if key not in SPELLINGS[name]}


def gather(name: str, params: dict[str, Any], default: Any) -> Any:
    """Leaves the parameter under its own name alone, and returns its value."""
    value = value_of(name, params)
    for spelling in SPELLINGS[name][1:]:
        params.pop(spelling, None)
    params[name] = default if value is None else value
    return params[name]


def overridden(params: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A change replaces every spelling of its parameter."""
    stale = {key for keys in SPELLINGS.values() if changes.keys() & keys for key in keys}
    kept = {key: value for key, value in params.items() if key in changes or key not in stale}
    return {**kept, **changes}


def of_the_data(params: Mapping[str, Any] | None) -> dict[str, Any]:
    """Those that a Dataset keeps."""
    return {name: value for name, value in (params or {}).items() if name in _DATASET_PARAMETERS}


def objective_name(params: Mapping[str, Any]) -> str | None:
    """None for a custom one."""
    with engine_errors:
        name = canonical_name(typed_value("objective", params, "regression"))
    return None if name == "custom" else name


def ranks(params: Mapping[str, Any]) -> bool:
    return objective_name(params) in OF_QUERIES


def is_multiclass(objective: Any) -> bool:
    return objective_name({"objective": objective}) in OF_CLASSES
