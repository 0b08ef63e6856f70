"""XGBoost's files and dumps, against XGBoost itself."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from exchange_cases import (
    IS_RECENT,
    MANY,
    as_frame,
    edge_rows,
    leaves,
    problem,
    raw_scores,
    train_xgboost,
    without_numbers,
    xgboost_matrix,
)
from numpy.testing import assert_allclose, assert_array_equal

from hornbeam import _core
from hornbeam._formats import thresholds
from hornbeam._formats import xgboost as files

xgboost = pytest.importorskip("xgboost")
recent = pytest.mark.skipif(not IS_RECENT, reason="older versions of XGBoost differ")

NUMBERS = ["q"] * 5
CLASSES = {"labels": "classes", "objective": "multi:softprob", "num_class": 3}
MODELS = {
    "deep": {"max_depth": 11, "min_child_weight": 0, "rounds": 8},
    "binary": {"labels": "binary", "objective": "binary:logistic"},
    "raw logits": {"labels": "binary", "objective": "binary:logitraw"},
    "poisson": {"labels": "positive", "objective": "count:poisson"},
    "targets": {"labels": "targets"},
    "forests of classes": CLASSES | {"num_parallel_tree": 2, "subsample": 0.7},
    "dart": {"booster": "dart", "rate_drop": 0.5},
    "pruned": {"tree_method": "exact", "gamma": 30, "max_depth": 6, "types": NUMBERS},
    "best first": {"grow_policy": "lossguide", "max_leaves": 20, "max_depth": 0},
    "stumps": {"gamma": 1e9},
    "no rounds": {"rounds": 0, "base_score": 2},
    "expectiles": {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.7]},
}


def loaded(data):
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(data))


@pytest.mark.parametrize("form", ["json", "ubj"])
@pytest.mark.parametrize("name", MODELS)
def test_a_file_predicts_the_same_here_and_written_back(name, form):
    if name == "expectiles" and not IS_RECENT:
        pytest.skip("this XGBoost has no expectiles")
    peer = train_xgboost(**MODELS[name])
    model = files.read(peer.save_raw(form))
    again = loaded(files.write(model, form == "json"))
    X = edge_rows(model.ensemble)
    data = xgboost_matrix(X, feature_types=peer.feature_types)
    expected = peer.predict(data, output_margin=True)
    assert_allclose(raw_scores(model.ensemble, X), expected, atol=1e-5)
    assert_allclose(again.predict(data, output_margin=True), expected, atol=1e-5)
    assert model.rounds == again.num_boosted_rounds() == peer.num_boosted_rounds()
    if model.rounds and name != "dart":
        ids = peer.predict(data, pred_leaf=True)
        assert_array_equal(files.node_ids(model, leaves(model.ensemble, X)), ids)
        assert_array_equal(again.predict(data, pred_leaf=True), ids)
        part = model.sliced(range(0, 4, 2)).ensemble
        expected = peer[0:4:2].predict(data, output_margin=True)
        assert_allclose(raw_scores(part, X), expected, atol=1e-5)


def test_float32_bounds_and_float64_thresholds_part_values_alike():
    random = np.random.default_rng(0)
    bounds = random.integers(0, 2**32, 20000).astype(np.uint32).view(np.float32)
    largest = np.finfo(np.float32).max
    bounds = np.append(
        bounds[np.isfinite(bounds)], np.float32([0, 1e-45, -largest, largest, np.inf])
    )
    found = thresholds.from_float32_bounds(bounds)
    with np.errstate(over="ignore"):
        assert (found.astype(np.float32) < bounds).all()
        assert (np.nextafter(found, np.inf).astype(np.float32) >= bounds).all()
    assert_array_equal(thresholds.to_float32_bounds(found), bounds)


def test_many_categories_share_few_encodings():
    model = files.read(train_xgboost(**MODELS["deep"]).save_raw())
    splits = (model.ensemble.node_arrays()["feature"] == MANY).sum()
    size = len(model.ensemble.__reduce__()[1][0]) - 57 * model.ensemble.tree_starts[-1]
    assert splits > 500
    assert size < splits * (32 + 8 * 400 / 10)


@pytest.mark.parametrize("name", ["deep", "best first"])
def test_trees_from_here_are_numbered_as_xgboost_would(name):
    peer = train_xgboost(**MODELS[name])
    model = files.read(peer.save_raw())
    ensemble = without_numbers(model.ensemble, _core.Lookup.FLOAT32_FLOOR)
    model = replace(model, ensemble=ensemble, best_first=name == "best first")
    assert files.dump(model) == peer.get_dump()


@recent
@pytest.mark.parametrize("form", ["json", "ubj"])
def test_a_file_is_written_back_whole(form):
    frame = as_frame(problem().X)
    peer = train_xgboost(X=frame, objective="reg:quantileerror", quantile_alpha=[0.1, 0.8])
    peer.set_attr(best_iteration="2", note='100% "é"\n')
    model = files.read(peer.save_raw(form))
    assert model.categories == {
        column: list(frame.iloc[:, column].cat.categories) for column in (3, 4)
    }
    expected, found = (
        json.loads(booster.save_raw("json"), strict=False)
        for booster in (peer, loaded(files.write(model, form == "json")))
    )
    assert found == expected


def test_categories_that_an_older_xgboost_garbled_are_not_trusted():
    model = replace(files.read(train_xgboost().save_raw()), categories={3: ["Bern", "Züric"]})
    data = files.write(model, True)
    assert files.read(data).categories == model.categories
    with pytest.warns(UserWarning, match="not ASCII"):
        assert not files.read(data.replace(b'"version":[3,4,1]', b'"version":[3,2,0]')).categories


def as_version_1(document):
    learner = document["learner"]
    forest = learner["gradient_booster"]["model"]
    for tree in forest["trees"]:
        for name in [name for name in tree if name.startswith(("categories", "split_type"))]:
            del tree[name]
        tree["default_left"] = list(map(bool, tree["default_left"]))
        tree["tree_param"]["size_leaf_vector"] = "0"
    del (
        forest["cats"],
        forest["iteration_indptr"],
        forest["gbtree_model_param"]["num_parallel_tree"],
    )
    del learner["feature_names"], learner["feature_types"]
    learner["learner_model_param"] = {"base_score": "5E-1", "num_class": "3", "num_feature": "5"}
    weights = np.linspace(0.1, 1, len(forest["trees"])).tolist()
    dart = {"name": "dart", "gbtree": learner["gradient_booster"], "weight_drop": weights}
    learner["gradient_booster"] = dart
    return document | {"version": [1, 3, 0]}


def test_a_file_of_version_1_with_dart_and_forests():
    peer = train_xgboost(**MODELS["forests of classes"], types=NUMBERS)
    data = json.dumps(as_version_1(json.loads(peer.save_raw("json")))).encode()
    model, X = files.read(data), problem().X
    expected = loaded(data).predict(xgboost.DMatrix(X), output_margin=True)
    assert_allclose(raw_scores(model.ensemble, X), expected, atol=1e-5)
    assert (model.rounds, model.parallel_trees) == (4, 2)


DOT = "dot:" + json.dumps(
    {"edge": {"yes_color": "a"}, "graph_attrs": {"rankdir": "LR"}, "leaf_node_params": {"x": "y"}}
)


@recent
@pytest.mark.parametrize("name", ["forests of classes", "pruned", "stumps"])
def test_dumps_are_those_of_xgboost(name, tmp_path):
    peer = train_xgboost(**MODELS[name])
    model = files.read(peer.save_raw())
    path = tmp_path / "map"
    types = ["int", "i", "q", *peer.feature_types[3:]]
    path.write_text("".join(f"{column}\tn{column}\t{kind}\n" for column, kind in enumerate(types)))
    for kind in ("text", "json", "dot", DOT):
        for with_stats in (False, True):
            assert files.dump(model, kind, with_stats) == peer.get_dump("", with_stats, kind)
            found = files.dump(model, kind, with_stats, files.read_feature_map(path.read_text()))
            assert found == peer.get_dump(path, with_stats, kind)
    peer.feature_types = types
    found = files.tree_frame(replace(model, feature_types=types))
    pd.testing.assert_frame_equal(found, peer.trees_to_dataframe(), rtol=1e-6)


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"booster": "gblinear"}, "gblinear"),
        ({"labels": "targets", "multi_strategy": "multi_output_tree"}, "vector leaves"),
        ({"labels": "positive", "objective": "survival:cox"}, "survival:cox"),
    ],
)
def test_what_the_engine_lacks_is_refused_by_name(params, reason):
    with pytest.raises(ValueError, match=reason):
        files.read(train_xgboost(types=NUMBERS, **params).save_raw())
