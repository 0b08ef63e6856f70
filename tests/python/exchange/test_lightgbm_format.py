"""LightGBM's files and dumps, against LightGBM itself."""

import json
from dataclasses import replace

import pytest
from exchange_cases import (
    as_frame,
    edge_rows,
    leaves,
    problem,
    raw_scores,
    train_lightgbm,
    without_numbers,
)
from numpy.testing import assert_allclose, assert_array_equal

from hornbeam import _core
from hornbeam._formats import lightgbm as files

lightgbm = pytest.importorskip("lightgbm")

MODELS = {
    "deep": {"num_leaves": 200, "rounds": 8},
    "sigmoid": {"labels": "binary", "objective": "binary", "sigmoid": 0.7},
    "classes": {"labels": "classes", "objective": "multiclass", "num_class": 3},
    "one against all": {"labels": "classes", "objective": "multiclassova", "num_class": 3},
    "zero as missing": {"zero_as_missing": True},
    "no missing": {"use_missing": False},
    "sqrt": {"reg_sqrt": True, "monotone_constraints": [1, 0, 0, 0, 0]},
    "forest": {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5},
    "frame": {"X": as_frame(problem().X)},
}


@pytest.mark.parametrize("name", MODELS)
def test_a_file_predicts_the_same_here_and_written_back(name):
    peer = train_lightgbm(**MODELS[name])
    model = files.read(peer.model_to_string().replace("\n", "\r\n").encode())
    again = lightgbm.Booster(model_str=files.write(model))
    X = edge_rows(model.ensemble)
    shares = model.ensemble.rounds if name == "forest" else 1
    assert_allclose(raw_scores(model.ensemble, X) * shares, peer.predict(X, raw_score=True), 1e-12)
    assert_allclose(again.predict(X), peer.predict(X), 1e-12)
    ordinals = peer.predict(X, pred_leaf=True)
    assert_array_equal(files.leaf_ordinals(model, leaves(model.ensemble, X)), ordinals)
    part = lightgbm.Booster(model_str=files.write(model.sliced(1, 3)))
    assert_allclose(part.predict(X), peer.predict(X, 1, 2), 1e-12)
    value = model.ensemble.node_values()[files.leaf_node(model, 2, 5)]
    assert value * shares == peer.get_leaf_output(2, 5)


def rounded(dump):
    """LightGBM's own parser may miss a number by a bit."""
    return json.loads(json.dumps(dump), parse_float=lambda text: float(f"{float(text):.13g}"))


@pytest.mark.parametrize("name", MODELS)
def test_texts_and_dumps_are_those_of_lightgbm_even_for_trees_from_here(name):
    peer = train_lightgbm(**MODELS[name])
    model = files.read(peer.model_to_string())
    if name != "deep":  # Whose gains tie, once they are rounded.
        model = replace(model, ensemble=without_numbers(model.ensemble, _core.Lookup.TRUNCATED))
    assert files.write(model).split("\n") == peer.model_to_string().split("\n")
    assert rounded(files.dump(model)) == rounded(peer.dump_model())


def test_a_tree_of_one_leaf_and_no_objective():
    peer = train_lightgbm(min_gain_to_split=1e9)
    model = replace(files.read(peer.model_to_string()), objective=None, feature_infos=None)
    assert files.dump(model)["tree_info"] == peer.dump_model()["tree_info"]
    text, X = files.write(model), problem().X
    assert files.read(text).objective is None
    assert_array_equal(lightgbm.Booster(model_str=text).predict(X), peer.predict(X))


def test_linear_trees_are_refused_by_name():
    with pytest.raises(ValueError, match="linear trees"):
        files.read(train_lightgbm(linear_tree=True).model_to_string())
