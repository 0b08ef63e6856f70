"""A booster's parameters, in the JSON of XGBoost's save_config."""

import functools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from hornbeam._formats import xgboost as formats
from hornbeam._formats.xgboost.objectives import UNSET
from hornbeam.xgboost import _parameters
from hornbeam.xgboost._learner import Learner
from hornbeam.xgboost._parameter_rows import TABLE

_GENERIC = "device fail_on_invalid_gpu_id nthread seed seed_per_iteration validate_parameters"
_DART = "normalize_type one_drop rate_drop sample_type skip_drop"
_TREE = """colsample_bylevel colsample_bynode colsample_bytree grow_policy interaction_constraints
    learning_rate max_bin max_cat_threshold max_cat_to_onehot max_delta_step max_depth max_leaves
    min_child_weight min_split_loss monotone_constraints refresh_leaf reg_alpha reg_lambda
    sampling_method sparse_threshold subsample"""
_LEARNER = "booster disable_default_eval_metric multi_strategy objective"
_UPDATER = "grow_quantile_histmaker"
# Data and trees decide these.
_NOT_LOADED = ("base_score", "num_feature", "num_target", "updater")


def document(learner: Learner) -> dict[str, Any]:
    def section(names: str) -> dict[str, str]:
        return {
            alias: _text(learner, name) for name in names.split() for alias in TABLE.spellings[name]
        }

    ensemble = learner.ensemble
    header = json.loads(formats.write(learner.model_for_a_file(ensemble.slice(0, 0, {})), True))
    booster: dict[str, Any] = {
        "dart_train_param": section(_DART),
        "gbtree_model_param": {
            **section("num_parallel_tree"),
            "num_trees": str(ensemble.rounds * ensemble.outputs),
        },
        "gbtree_train_param": {
            **section("process_type tree_method"),
            **dict.fromkeys(("updater", "updater_seq"), _UPDATER),
        },
        "name": "gbtree",
        "specified_updater": False,
        "tree_train_param": section(_TREE),
        "updater": [
            {
                "hist_train_param": section("debug_synchronize max_cached_hist_node"),
                "name": _UPDATER,
            }
        ],
    }
    # The objective's step limits the leaves too.
    booster["tree_train_param"] |= header["learner"]["objective"].get(
        "poisson_regression_param", {}
    )
    config = {
        "generic_param": section(_GENERIC) | {"rng_state": _fresh_generator(learner.param("seed"))},
        "gradient_booster": booster,
        "learner_model_param": header["learner"]["learner_model_param"],
        "learner_train_param": section(_LEARNER),
        "metrics": [{"name": name} for name in learner.metric_names()],
        "objective": header["learner"]["objective"],
    }
    return {"learner": config, "version": header["version"]}


@functools.lru_cache(1)
def _fresh_generator(seed: int) -> str:
    """XGBoost reads no configuration without the state of its Mersenne twister."""
    state: Any = np.random.RandomState(seed % 2**32).get_state()
    return " ".join(map(str, [*state[1].tolist(), state[2]]))


def _text(learner: Learner, name: str) -> str:
    value, labels = learner.param(name), learner.columns.labels
    if name == "monotone_constraints":
        directions = [value.get(each, 0) for each in labels()] if isinstance(value, dict) else value
        return f"({','.join(map(str, directions))}{',' * (len(directions) == 1)})"
    if name == "interaction_constraints":
        places = {label: place for place, label in enumerate(labels())} if value else {}
        # The features may have been renamed since.
        found = ([places.get(column, column) for column in group] for group in value)
        groups = [[column for column in group if isinstance(column, int)] for group in found]
        return json.dumps(groups) if groups else ""
    if isinstance(value, float):
        return f"{np.float32(value):.9g}"
    return str(int(value) if isinstance(value, bool) else value)


def read(learner: Learner, saved: Any) -> None:
    try:
        config = saved["learner"]
        metrics = [metric["name"] for metric in config.get("metrics", [])]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"this is not the JSON of save_config: {error!r}") from None
    known = _parameters.DEFAULTS.keys() - _NOT_LOADED
    pairs = [(name, value) for name, value in _texts(config) if name in known and value != UNSET]
    given = _parameters.canonical([*pairs, ("eval_metric", metrics)])
    for name, value in given.items():
        if isinstance(value, float):  # 0.300000012 stands for 0.3.
            given[name] = float(str(np.float32(value)))
    changes = {name: value for name, value in given.items() if value != learner.param(name)}
    learner.replace_params(learner.params | changes)


def _texts(section: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _texts(value)
        elif isinstance(value, str):
            yield name, value
