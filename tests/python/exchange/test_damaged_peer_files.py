"""A damaged file is refused with its cause, or else it is a sound model."""

import contextlib
import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest
from exchange_cases import as_frame, problem, train_lightgbm, train_xgboost

import hornbeam
from hornbeam import _core
from hornbeam._formats import lightgbm, xgboost
from mutations import mutated, with_other_bytes


def small_frame():
    frame = as_frame(problem().X)
    return frame.assign(many=frame["many"].cat.set_categories([1000, 998, 996]))


@pytest.fixture(scope="module")
def in_xgboost():
    classes = {"labels": "classes", "objective": "multi:softprob", "num_class": 3}
    return train_xgboost(X=small_frame(), rounds=1, max_depth=2, **classes)


@pytest.fixture(scope="module")
def in_lightgbm():
    peer = train_lightgbm("binary", small_frame(), 2, objective="binary", num_leaves=5)
    return lightgbm.write(replace(lightgbm.read(peer.model_to_string()), parameters={"a": "b"}))


@pytest.mark.filterwarnings("ignore:XGBoost before 3.4")
@pytest.mark.parametrize("form", ["json", "ubj", "text"])
def test_mutated_files(form, in_xgboost, in_lightgbm, tmp_path):
    original = in_lightgbm.encode() if form == "text" else bytes(in_xgboost.save_raw(form))
    draws, path, refused = random.Random(0), tmp_path / "model", 0
    for _ in range(250):
        mutate = with_other_bytes if form == "ubj" else mutated
        path.write_bytes(mutate(original, draws))
        try:
            model = hornbeam.load_model(path).set_params(n_jobs=1)
        except ValueError:
            refused += 1
            continue
        if model.n_features_in_ == 5:
            X = problem().X[:3]
            assert model.shap_values(X).shape[0] == len(model.predict(X)) == 3
            with contextlib.suppress(ValueError):
                model.predict(small_frame()[:3])
    assert 60 < refused < 240


def tree_with(**fields):
    return lambda learner: learner["gradient_booster"]["model"]["trees"][0].update(fields)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (tree_with(left_children=[1, 0, 5, -1, -1, -1, -1]), "cycle"),
        (tree_with(right_children=[2, 4, 9, -1, -1, -1, -1]), "out of range"),
        (tree_with(split_indices=[5] * 7), "unknown feature"),
        (tree_with(sum_hessian=[1.0]), "'sum_hessian' of tree 0 has 1 values"),
        (tree_with(split_conditions=[None] * 7), "not finite|NaN|not a number"),
        (tree_with(default_left="yes"), "'default_left' has the wrong type"),
        (lambda learner: learner["learner_model_param"].update(num_class="9" * 9), "num_class"),
        (lambda learner: learner.pop("objective"), "lacks 'objective'"),
    ],
)
def test_the_cause_is_named_for_xgboost(in_xgboost, damage, cause):
    document = json.loads(in_xgboost.save_raw("json"))
    damage(document["learner"])
    with pytest.raises(ValueError, match=cause):
        xgboost.read(json.dumps(document).encode())


def test_huge_category_codes_take_no_more_than_an_allowance(in_xgboost):
    document = json.loads(in_xgboost.save_raw("json"))
    lists = {"nodes": [0, 1, 2], "segments": [0, 1, 2], "sizes": [1] * 3}
    tree_with(
        split_indices=[0, 1, 2, 0, 0, 0, 0],
        split_type=[1] * 7,
        categories=[2**24 - 1] * 3,
        **{f"categories_{name}": values for name, values in lists.items()},
    )(document["learner"])
    with pytest.raises(ValueError, match="too much memory"):
        xgboost.read(json.dumps(document).encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a":' + b"[" * 10**6, "nested too deeply"),
        (b"{i\x01a" + b"[" * 10**6, "nested too deeply"),
        (b"{i\x01a[$d#L\x7f" + b"\xff" * 7, "length at byte"),
        (b"{i\x01a[$Z#L\x7f" + b"\xff" * 7, "unknown type"),
        (b"binf" + bytes(200), "old binary format"),
    ],
    ids=range(5),
)
def test_documents_that_would_exhaust_the_reader(data, cause, tmp_path):
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        hornbeam.load_model(tmp_path / "model")


@pytest.mark.parametrize(
    ("line", "value", "cause"),
    [
        ("num_leaves", "2000000000", "leaf_value of tree 0 has 5 values"),
        ("left_child", "0 0 0 0", "cycle"),
        ("left_child", "-1 -2 -3 -40", "out of range|two parents|does not reach"),
        ("threshold", "0 a 0 0", "threshold: something in tree 0 is not a number"),
        ("cat_boundaries", "0 9 99", "cat_boundaries"),
        ("max_feature_idx", "9999999", "feature_names has 5 entries"),
    ],
)
def test_the_cause_is_named_for_lightgbm(in_lightgbm, line, value, cause):
    with pytest.raises(ValueError, match=cause):
        lightgbm.read(re.sub(f"\n{line}=.*", f"\n{line}={value}", in_lightgbm, count=1))


def write_chain(path, splits):
    arrays = {
        "split_feature": [0] * splits,
        "threshold": range(splits),
        "left_child": range(-1, -splits - 1, -1),
        "right_child": [*range(1, splits), -splits - 1],
        "leaf_value": range(splits + 1),
        "leaf_count": [1] * (splits + 1),
        "internal_count": range(splits + 1, 1, -1),
    }
    head = "tree\nnum_class=1\nmax_feature_idx=0\nfeature_names=a\nfeature_infos=none\nTree=0"
    lines = [f"{name}={' '.join(map(str, values))}" for name, values in arrays.items()]
    text = "\n".join([head, f"num_leaves={splits + 1}", *lines, "end of trees"])
    path.write_text(text)
    return path


def test_a_tree_that_is_one_long_chain(tmp_path):
    with pytest.raises(ValueError, match="50000 levels of depth; the limit is"):
        hornbeam.load_model(write_chain(tmp_path / "model", 50_000))
    splits = _core.MAX_DEPTH
    model = hornbeam.load_model(write_chain(tmp_path / "model", splits))
    assert model.predict([[7], [1e9]]).tolist() == [7, splits]
    assert model.shap_values([[7]])[0] == pytest.approx([7 - splits / 2, splits / 2])


def test_a_truncated_text_is_refused(in_lightgbm):
    for size in np.linspace(0, in_lightgbm.index("end of trees"), 40, dtype=int):
        with pytest.raises(ValueError, match=r"truncated|no model"):
            lightgbm.read(in_lightgbm[:size])
