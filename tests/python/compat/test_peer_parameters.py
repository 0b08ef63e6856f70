"""The tables of parameters against the installed peers, and what is refused."""

import contextlib
import json
import re

import numpy as np
import peer_problems
import pytest

from hornbeam import lightgbm as our_lightgbm
from hornbeam import xgboost as our_xgboost
from hornbeam.lightgbm import _parameters as lightgbm_parameters
from hornbeam.xgboost import _parameters as xgboost_parameters

X, y = peer_problems.regression(200)


def train_xgboost(params, library=our_xgboost, rounds=3):
    return library.train(params, library.DMatrix(X, y, feature_names=list("abcde")), rounds)


def train_lightgbm(params, library=our_lightgbm, rounds=3):
    return library.train({"verbose": -1, **params}, library.Dataset(X, y), rounds)


def by_xgboost(params):
    return train_xgboost(params).inplace_predict(X).tolist()


def by_lightgbm(params):
    return train_lightgbm(params).predict(X).tolist()


def test_lightgbm_has_the_peers_names_aliases_and_defaults():
    peer = pytest.importorskip("lightgbm", "4.7")
    aliases = peer.basic._ConfigAliases._get_all_param_aliases()
    assert aliases == lightgbm_parameters.SPELLINGS
    text = train_lightgbm({}, peer, 100).model_to_string()
    saved = dict(re.findall(r"^\[(\w+): (.*)\]$", text, re.MULTILINE))
    del saved["verbosity"], saved["metric"]
    assert len(saved) > 110
    for name, value in lightgbm_parameters.canonical(saved).items():
        assert value == lightgbm_parameters.DEFAULTS[name], name


def settings_in(config):
    for name, value in config.items() if isinstance(config, dict) else enumerate(config):
        if isinstance(value, dict | list):
            yield from settings_in(value)
        elif isinstance(value, str):
            yield name, value


@pytest.mark.parametrize(
    "objective", ["reg:squarederror", "reg:tweedie", "reg:pseudohubererror", "rank:pairwise"]
)
def test_xgboost_has_the_peers_names_and_defaults(objective):
    peer = pytest.importorskip("xgboost", "3.4")
    booster = peer.train({"objective": objective}, peer.DMatrix(X, y > 0), 1)
    saved = dict(settings_in(json.loads(booster.save_config())))
    state = "name objective rng_state num_trees num_feature base_score updater updater_seq"
    unset = "lambdarank_num_pair_per_sample"
    for name in saved.keys() - {*state.split(), unset}:
        ((own_name, value),) = xgboost_parameters.canonical({name: saved[name]}).items()
        assert value == pytest.approx(xgboost_parameters.DEFAULTS[own_name]), name


@pytest.mark.parametrize(
    ("params", "same"),
    [
        ({"learning_rate": 0.1, "eta": 0.9}, {"eta": "0.1"}),
        ([("max_depth", 5), ("max_depth", 2.0), ("gamma", None)], {"max_depth": np.int8(2)}),
        ({"subsample": 0.5, "random_state": -7}, {"subsample": 0.5, "seed": "-7"}),
        ({"monotone_constraints": {"b": -1}}, {"monotone_constraints": "(0,-1)"}),
        ({"interaction_constraints": [["a", "c"]]}, {"interaction_constraints": "[[0, 2, 9]]"}),
        ({"predictor": "gpu_predictor", "max_cached_hist_node": 4, "silent": 1}, {}),
    ],
    ids=str,
)
def test_xgboost_spellings_agree(params, same):
    assert by_xgboost(params) == by_xgboost(same)
    assert not same or by_xgboost(same) != by_xgboost({})


@pytest.mark.parametrize(
    ("params", "same"),
    [
        ({"shrinkage_rate": 0.9, "eta": 0.5}, {"learning_rate": "0.5"}),
        ({"mc": "0,-1,0,0,0"}, {"monotone_constraints": np.array([0, -1, 0, 0, 0])}),
        ({"interaction_constraints": "[0,2],[1]"}, {"interaction_constraints": [(0, 2), {1}]}),
        ({"boosting": "goss", "eta": 1}, {"data_sample_strategy": "GOSS", "eta": 1}),
        ({"subsample": 0.5, "pos_subsample": 0.1, "force_col_wise": True, "gpu_use_dp": True}, {}),
    ],
    ids=str,
)
def test_lightgbm_spellings_agree(params, same):
    assert by_lightgbm(params) == by_lightgbm(same)
    assert not same or by_lightgbm(same) != by_lightgbm({})


def test_each_of_lightgbms_seeds_changes_the_sample():
    sampled = {"bagging_fraction": 0.5, "bagging_freq": 2, "feature_fraction": 0.6}
    seeds = [{}, {"seed": -1}, {"seed": 1}, {"bagging_seed": 1}, {"feature_fraction_seed": 1}]
    assert len({tuple(by_lightgbm(sampled | each)) for each in seeds}) == len(seeds)


@pytest.mark.parametrize(
    ("parameters", "params", "device", "asked_for_gpu"),
    [
        (xgboost_parameters, {}, "auto", False),
        (xgboost_parameters, {"device": "cpu"}, "cpu", False),
        (xgboost_parameters, {"device": "cuda:1"}, "auto", True),
        (xgboost_parameters, {"tree_method": "gpu_hist"}, "auto", True),
        (xgboost_parameters, {"gpu_id": 0}, "auto", True),
        (lightgbm_parameters, {}, "auto", False),
        (lightgbm_parameters, {"device": "cpu"}, "cpu", False),
        (lightgbm_parameters, {"device": "gpu"}, "auto", True),
    ],
)
def test_a_request_for_a_gpu_means_auto(parameters, params, device, asked_for_gpu):
    rows = our_xgboost.DMatrix(X, y)._rows
    names = [None] if "xgboost" in parameters.__name__ else []
    plan = parameters.plan(parameters.canonical(params), rows, *names, False)
    assert (plan.values["device"], plan.asked_for_gpu) == (device, asked_for_gpu)


@pytest.mark.parametrize(
    ("params", "note"),
    [
        ({"tree_method": "exact"}, "histograms"),
        ({"updater": "grow_histmaker"}, "histograms"),
        ({"depth": 3, "n_estimators": 5}, '{ "depth", "n_estimators" } are not used'),
        ({"depth": 3, "validate_parameters": False}, None),
    ],
)
def test_xgboost_says_what_it_does_not_follow(params, note):
    with pytest.warns(UserWarning, match=note) if note else contextlib.nullcontext():
        assert by_xgboost(params) == by_xgboost({})


@pytest.mark.parametrize(
    "params",
    [
        {"booster": "gblinear"},
        {"multi_strategy": "multi_output_tree"},
        {"process_type": "update"},
        {"updater": "refresh"},
        {"tree_method": "best"},
        {"device": "tpu"},
        {"max_depth": -1},
        {"max_depth": 2.5},
        {"gamma": float("nan")},
        {"subsample": 1.5},
        {"monotone_constraints": (0,) * 6},
        {"interaction_constraints": "0, 1"},
    ],
    ids=str,
)
def test_xgboost_refuses_by_name(params):
    with pytest.raises(our_xgboost.core.XGBoostError, match=next(iter(params))):
        train_xgboost(params)


@pytest.mark.parametrize(
    "params",
    [
        {"linear_tree": True},
        {"cegb_penalty_split": 0.1},
        {"cegb_penalty_feature_lazy": [0, 1, 0, 0, 0]},
        {"forcedsplits_filename": "splits.json"},
        {"feature_contri": [1, 1, 0.5, 1, 1]},
        {"monotone_penalty": 1, "monotone_constraints": [1, 0, 0, 0, 0]},
        {"bagging_by_query": True, "bagging_freq": 1},
        {"num_machines": 2},
        {"num_leaves": 1},
        {"learning_rate": 0},
        {"top_rate": 0.95, "boosting": "goss"},
        {"boosting": "trees"},
    ],
    ids=str,
)
def test_lightgbm_refuses_by_name(params):
    with pytest.raises(our_lightgbm.basic.LightGBMError, match=next(iter(params))):
        train_lightgbm(params)
