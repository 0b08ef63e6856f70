"""XGBoost's parameters: names, aliases, defaults and the values that each takes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hornbeam.compat._parameter_table import (
    ParameterTable,
    groups_of,
    list_of,
    number,
    one_of,
    sharing,
    whole,
    within,
)

# fmt: off
_ROWS = {
    # Trees.
    "learning_rate eta": 0.3, "min_split_loss gamma": 0.0, "reg_lambda lambda": 1.0,
    "reg_alpha alpha": 0.0, "max_depth": 6, "max_leaves": 0, "grow_policy": "depthwise",
    "min_child_weight": 1.0, "max_delta_step": 0.0, "max_bin": 256, "max_cat_to_onehot": 4,
    "max_cat_threshold": 64, "monotone_constraints": [], "interaction_constraints": [],
    "subsample": 1.0, "sampling_method": "uniform", "colsample_bytree": 1.0,
    "colsample_bylevel": 1.0, "colsample_bynode": 1.0, "seed random_state": 0,
    # Rounds.
    "booster": "gbtree", "tree_method": "auto", "updater": [], "process_type": "default",
    "multi_strategy": "one_output_per_tree", "num_parallel_tree": 1, "rate_drop": 0.0,
    "one_drop": False, "skip_drop": 0.0, "sample_type": "uniform", "normalize_type": "tree",
    # Objectives and metrics.
    "objective": "reg:squarederror", "base_score": None, "boost_from_average": True,
    "eval_metric": [], "disable_default_eval_metric": False, "num_class": 0, "num_target": 1,
    "scale_pos_weight": 1.0, "tweedie_variance_power": 1.5, "huber_slope": 1.0,
    "quantile_alpha": [], "expectile_alpha": [], "aft_loss_distribution": "normal",
    "aft_loss_distribution_scale": 1.0, "lambdarank_pair_method": "topk",
    "lambdarank_num_pair_per_sample": None, "lambdarank_normalization": True,
    "lambdarank_score_normalization": True, "lambdarank_unbiased": False,
    "lambdarank_bias_norm": 1.0, "ndcg_exp_gain": True,
    # Where and how loudly it runs.
    "device": "cpu", "gpu_id": -1, "nthread n_jobs": 0, "verbosity": 1,
    "validate_parameters": True,
    # These tune XGBoost's internals, or parts of it that are refused.
    "seed_per_iteration": False, "fail_on_invalid_gpu_id": False, "use_rmm": False,
    "use_cuda_async_pool": False, "debug_synchronize": False, "max_cached_hist_node": 2**64 - 1,
    "sparse_threshold": 0.2, "refresh_leaf": True, "opt_dense_col": 1.0, "num_feature": 0,
    "default_direction": "learn",
    # So did these, in older versions.
    "predictor": "auto", "silent": False, "use_label_encoder": False, "n_gpus": 1,
    "sketch_eps": 0.03, "single_precision_histogram": False, "deterministic_histogram": True,
}
# fmt: on


def _device(value: Any) -> str:
    if not re.fullmatch(r"cpu|(cuda|gpu|sycl(:[cg]pu)?)(:\d+)?", str(value)):
        raise ValueError("it must be cpu, cuda, gpu, or one of the last two as in cuda:0")
    return str(value)


def _base_score(value: Any) -> float | list[float]:
    scores: list[float] = list_of(number)(value)
    return scores[0] if len(scores) == 1 else scores


def _metrics(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, list | tuple) else [value]))


def _directions(value: Any) -> dict[str, int] | list[int]:
    if isinstance(value, Mapping):
        return {name: whole(direction) for name, direction in value.items()}
    return list(list_of(whole)(value))


def _column(value: Any) -> str | int:
    return value if isinstance(value, str) else whole(value)


TABLE = ParameterTable(
    _ROWS,
    sharing(
        {
            "learning_rate min_split_loss reg_lambda reg_alpha": within(number, 0),
            "min_child_weight max_delta_step": within(number, 0),
            "subsample rate_drop skip_drop": within(number, 0, 1),
            "colsample_bytree colsample_bylevel colsample_bynode": within(number, 0, 1),
            "max_depth max_leaves num_class": within(whole, 0),
            "max_cat_to_onehot max_cat_threshold num_parallel_tree": within(whole, 1),
            "lambdarank_num_pair_per_sample": within(whole, 1),
            "max_bin": within(whole, 2),
            "verbosity": within(whole, 0, 3),
            "grow_policy": one_of("depthwise 0", "lossguide 1"),
            "sampling_method": one_of("uniform", "gradient_based"),
            "booster": one_of("gbtree", "dart", "gblinear"),
            "tree_method": one_of("auto", "hist", "exact", "approx", "gpu_hist"),
            "process_type": one_of("default", "update"),
            "multi_strategy": one_of("one_output_per_tree", "multi_output_tree"),
            "sample_type": one_of("uniform", "weighted"),
            "normalize_type": one_of("tree", "forest"),
            "default_direction": one_of("learn", "left", "right"),
            "quantile_alpha expectile_alpha": list_of(number),
            "updater": list_of(str),
            "silent": lambda value: str(value).lower() not in ("0", "false"),
            "use_label_encoder n_gpus sketch_eps": str,
            "device": _device,
            "base_score": _base_score,
            "eval_metric": _metrics,
            "monotone_constraints": _directions,
            "interaction_constraints": groups_of(_column),
        }
    ),
)


def as_mapping(params: Mapping[str, Any] | Iterable[tuple[str, Any]] | None) -> dict[str, Any]:
    """In a list of pairs, metrics add up, and other names take their last value."""
    pairs = params.items() if isinstance(params, Mapping) else params or ()
    mapping: dict[str, Any] = {}
    for name, value in pairs:
        if value is not None:
            adds_up = name == "eval_metric"
            mapping[name] = [*mapping.get(name, ()), *_metrics(value)] if adds_up else value
    return mapping
