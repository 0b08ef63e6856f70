"""load_model on the peers' files, against the peers' own predictions."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from exchange_cases import (
    FEW,
    IS_RECENT,
    ROWS,
    as_frame,
    edge_rows,
    problem,
    train_lightgbm,
    train_xgboost,
    xgboost_matrix,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hornbeam

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")
pytestmark = pytest.mark.filterwarnings("ignore:.*Saving model in the UBJSON")


@pytest.fixture
def load(tmp_path):
    """It also goes through a native file and a pickle, which must lose nothing."""

    def through_files(peer):
        path = str(tmp_path / "model")
        peer.save_model(path)
        hornbeam.load_model(path).save_model(path)
        return pickle.loads(pickle.dumps(hornbeam.load_model(path)))

    return through_files


def predictions(model, X):
    if not hasattr(model, "predict_proba"):
        return model.predict(X)
    chances = model.predict_proba(X)
    return chances[:, 1] if len(model.intercept_) == 1 else chances


@pytest.mark.parametrize(
    ("kind", "labels", "params"),
    [
        ("Regressor", "real", {"max_depth": 10}),
        ("Regressor", "positive", {"objective": "reg:tweedie"}),
        ("Regressor", "real", {"objective": "reg:quantileerror", "quantile_alpha": 0.1}),
        ("Regressor", "targets", {"num_parallel_tree": 2}),
        ("Classifier", "binary", {"objective": "binary:logistic"}),
        ("Classifier", "labels", {"objective": "binary:logistic"}),
        ("Classifier", "classes", {"objective": "multi:softprob", "num_class": 3}),
        ("Ranker", "classes", {"objective": "rank:ndcg"}),
    ],
)
def test_an_xgboost_model_predicts_and_explains_as_there(load, kind, labels, params):
    peer = train_xgboost(labels, **params)
    model = load(peer)
    assert type(model).__name__ == kind
    X = edge_rows(model._fitted.ensemble)
    expected = peer.predict(xgboost_matrix(X))
    assert_allclose(predictions(model, X), expected, atol=1e-5)
    for row in range(10):
        assert_allclose(predictions(model, X[[row]]), expected[[row]], atol=1e-5)
        assert_allclose(predictions(model, X[[row]].tolist()), expected[[row]], atol=1e-5)
    stored = sparse.csr_matrix(np.nan_to_num(X[:200]))
    assert_allclose(predictions(model, stored), peer.predict(xgboost_matrix(stored)), atol=1e-5)
    for rows in (X[:100], stored):
        expected = peer.predict(xgboost_matrix(rows), pred_contribs=True)
        assert_allclose(model.shap_values(rows), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "labels", "params"),
    [
        ("Regressor", "real", {"num_leaves": 150}),
        ("Regressor", "real", {"zero_as_missing": True}),
        ("Regressor", "positive", {"objective": "gamma", "use_missing": False}),
        ("Classifier", "binary", {"objective": "binary", "sigmoid": 2}),
        ("Classifier", "classes", {"objective": "multiclass", "num_class": 3}),
        ("Ranker", "classes", {"objective": "lambdarank"}),
    ],
)
def test_a_lightgbm_model_predicts_and_explains_as_there(load, kind, labels, params):
    peer = train_lightgbm(labels, **params)
    model = load(peer)
    assert type(model).__name__ == kind
    assert not hasattr(model, "feature_names_in_")
    X = edge_rows(model._fitted.ensemble)
    for rows in (X, X[:1], X.astype(np.float32), sparse.csr_matrix(X * ~(abs(X) < 1e-30))):
        assert_allclose(predictions(model, rows), peer.predict(rows), 1e-12, 1e-14)
    expected = peer.predict(X[:100], pred_contrib=True) * params.get("sigmoid", 1)
    assert_allclose(model.shap_values(X[:100]).reshape(100, -1), expected, atol=1e-10)
    grid = [-1, 0, 1e-36, 1]
    curve = model.partial_dependence(X[:50], 2, grid=grid, scale="raw").average
    moved = [np.where(np.arange(5) == 2, value, X[:50]) for value in grid]
    means = [peer.predict(rows, raw_score=True).mean(axis=0) for rows in moved]
    assert_allclose(curve.T, np.array(means) * params.get("sigmoid", 1), atol=1e-10)


def test_frames_are_coded_by_the_categories_in_the_file(load):
    frame = as_frame(problem().X).rename(columns={"a": "a space"})
    later = as_frame(problem().X, reverse=True).rename(columns={"a": "a space"})
    in_xgboost, in_lightgbm = train_xgboost(X=frame), train_lightgbm(X=frame)
    for peer, expected in (
        (in_xgboost, in_xgboost.predict(xgboost_matrix(frame))),
        (in_lightgbm, in_lightgbm.predict(frame)),
    ):
        model = load(peer)
        for rows in (later, later[later.columns[::-1]], problem().X):
            assert_allclose(model.predict(rows), expected, atol=1e-5)
        assert_allclose(model.predict(later[:1]), expected[:1], atol=1e-5)
        assert list(model.categories_[FEW]) == list(frame["few"].cat.categories)
        assert any(tree.left_categories[0] for tree in model.get_trees() if tree.categorical[0])

        unseen = later.assign(few=later["few"].cat.rename_categories({"z": "new"}))
        missing = later.assign(few=later["few"].cat.remove_categories("z"))
        assert_array_equal(model.predict(unseen), model.predict(missing))
        with pytest.raises(ValueError, match="dtype of categories"):
            model.predict(later.assign(many=1))
        with pytest.raises(ValueError, match="missing 'b'"):
            model.predict(later.drop(columns="b"))


def test_lightgbm_takes_ordered_categories_as_numbers_and_marked_integers_as_codes(load):
    frame = as_frame(problem().X).assign(many=np.nan_to_num(problem().X[:, 4]).astype(int))
    frame["few"] = frame["few"].cat.as_ordered()
    data = lightgbm.Dataset(frame, problem().signal, categorical_feature=["many"])
    peer = lightgbm.train({"verbose": -1, "num_threads": 1, "cat_smooth": 1}, data, 5)
    frame["few"] = frame["few"].cat.reorder_categories(frame["few"].cat.categories[::-1])
    assert_allclose(load(peer).predict(frame), peer.predict(frame), 1e-12)


def test_a_file_without_categories_takes_a_frames_own_codes(load):
    model, frame = load(train_xgboost()), as_frame(problem().X)
    assert_array_equal(model.predict(frame), model.predict(problem().X))
    with pytest.raises(ValueError, match="must hold codes"):
        model.predict(pl.from_pandas(frame[["a", "b", "c", "few"]].assign(many=1)))


def test_the_best_iteration_and_the_mean_of_a_forest_are_honoured(load):
    X, peer = problem().X, train_xgboost(num_parallel_tree=3, subsample=0.5)
    peer.set_attr(best_iteration="1")
    expected = peer.predict(xgboost_matrix(X), iteration_range=(0, 2))
    assert_allclose(load(peer).predict(X), expected, atol=1e-5)
    peer = train_lightgbm(boosting="rf", bagging_freq=1, bagging_fraction=0.5)
    assert_allclose(load(peer).predict(X), peer.predict(X), 1e-12)


@pytest.mark.parametrize(
    ("train", "params", "setting"),
    [
        (train_xgboost, {"labels": "binary", "objective": "binary:hinge"}, "binary:hinge"),
        pytest.param(
            train_xgboost,
            {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.5, 0.9]},
            "several expectiles",
            marks=pytest.mark.skipif(not IS_RECENT, reason="this XGBoost has no expectiles"),
        ),
        (train_lightgbm, {"reg_sqrt": True}, "reg_sqrt"),
        (train_lightgbm, {"labels": "binary", "objective": "xentlambda"}, "cross_entropy_lambda"),
    ],
)
def test_links_that_only_the_peers_train_are_loaded_and_not_exported(
    load, tmp_path, train, params, setting
):
    peer, X = train(**params), problem().X
    model = load(peer)
    expected = peer.predict(xgboost_matrix(X) if train is train_xgboost else X)
    assert_allclose(model.predict(X), expected, atol=1e-5)
    assert_allclose(model.predict(X[:1]), expected[:1], atol=1e-5)
    for export in model.to_xgboost, model.to_lightgbm, model.to_onnx:
        with pytest.raises(ValueError, match=setting):
            export(tmp_path / "exported.json")


def test_what_no_estimator_expresses_is_refused(load):
    with pytest.raises(ValueError, match="multiclassova"):
        load(train_lightgbm("classes", objective="ova", num_class=3))


def test_a_peers_model_is_not_continued_and_has_only_its_own_cover(load):
    model, X = load(train_xgboost()), problem().X
    with pytest.raises(ValueError, match=r"hornbeam\.xgboost\.train"):
        hornbeam.Regressor(n_estimators=1).fit(X, np.zeros(ROWS), init_model=model)
    with pytest.raises(ValueError, match="no counts of rows"):
        model.shap_values(X, cover="rows")


@pytest.mark.parametrize("export", ["to_xgboost", "to_lightgbm"])
def test_plain_strings_stand_for_the_categories_that_a_file_lists(export, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"size": random.integers(9, size=300), "a town": random.choice([*"cab"], 300)})
    model = hornbeam.Regressor(n_estimators=5).fit(X, X["size"] + 5 * (X["a town"] == "b"))
    getattr(model, export)(tmp_path / "model.json")
    loaded = hornbeam.load_model(tmp_path / "model.json")
    new = X[X["a town"] != "a"][["a town", "size"]]
    np.testing.assert_allclose(loaded.predict(new), model.predict(new), rtol=1e-6)
    with pytest.raises(ValueError, match=r"'size' of X holds strings"):
        loaded.predict(X.astype(str))


@pytest.mark.parametrize("train", [train_xgboost, train_lightgbm])
def test_partial_dependence_names_the_categories_that_a_file_lists(load, train):
    frame = as_frame(problem().X)
    model, names = load(train(X=frame)), list(frame["few"].cat.categories)

    def mean_with(name):
        few = pd.Categorical([name] * ROWS, names)
        return model.predict(frame.assign(few=few)).mean()

    codes = problem().X.copy()
    codes[:3, FEW] = 1.5, len(names), -1  # A fraction, and two codes that stand for nothing.
    for X in frame, codes:
        result = model.partial_dependence(X, "few")
        assert list(result.grid[0]) == names
    assert_allclose(result.average, list(map(mean_with, names)))
    chosen = model.partial_dependence(frame, "few", grid=["mm", None])
    assert_allclose(chosen.average, [mean_with("mm"), mean_with(None)])
    with pytest.raises(ValueError, match="'new', which is no category"):
        model.partial_dependence(frame, "few", grid=["new"])
