"""Native models in XGBoost, LightGBM, Treelite and ONNX Runtime."""

import functools
import sys

import numpy as np
import pandas as pd
import pytest
from exchange_cases import (
    FEW,
    MANY,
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

UNSEEN = [-1, -3, 0, 6, 7, 400, 1e4]
MODELS = {
    "deep": (hornbeam.Regressor, "real", {"max_depth": 11, "max_leaves": 200}),
    "poisson": (hornbeam.Regressor, "positive", {"objective": "poisson"}),
    "quantile": (hornbeam.Regressor, "real", {"objective": "quantile", "quantile": [0.2]}),
    "targets": (hornbeam.Regressor, "targets", {}),
    "binary": (hornbeam.Classifier, "binary", {}),
    "classes": (hornbeam.Classifier, "classes", {}),
    "labels": (hornbeam.Classifier, "labels", {}),
    "ranks": (hornbeam.Ranker, "classes", {}),
}


def fit(kind, X, y, **params):
    groups = {"qid": np.arange(ROWS) // 50} if kind is hornbeam.Ranker else {}
    return kind(**{"n_estimators": 5, "learning_rate": 0.3, "n_jobs": 1} | params).fit(
        X, y, **groups
    )


@functools.cache
def fitted(name):
    kind, labels, params = MODELS[name]
    X = problem().X.copy()
    X[:, FEW] *= 3  # So that a category is not its own position.
    return fit(kind, X, problem().labels(labels), categorical_features=[FEW, MANY], **params)


def responses(model, X):
    if not hasattr(model, "predict_proba"):
        return model.predict(X)
    chances = model.predict_proba(X)
    return chances[:, 1] if len(model.intercept_) == 1 else chances


def in_onnx(model, inputs, **options):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    graph = model.to_onnx(**options)
    onnx.checker.check_model(graph, full_check=True)
    settings = runtime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = runtime.InferenceSession(graph.SerializeToString(), settings)
    return session.run(None, inputs if isinstance(inputs, dict) else {"X": inputs})


def rows_for(model, dtype=np.float64):
    X = edge_rows(model._fitted.ensemble, dtype, UNSEEN)
    X[:, FEW] *= 3
    return X


@pytest.mark.parametrize("name", MODELS)
def test_xgboost_predicts_the_same(name):
    model = fitted(name)
    X, booster = rows_for(model, np.float32), model.to_xgboost()
    expected = responses(model, X)
    assert_allclose(booster.predict(xgboost_matrix(X)), expected, 1e-5, 1e-5)
    for row in range(20):
        assert_allclose(booster.inplace_predict(X[[row]]), expected[[row]], 1e-5, 1e-5)
    found = booster.predict(xgboost_matrix(X[:50]), pred_contribs=True)
    assert_allclose(found, model.shap_values(X[:50], cover="hessian"), atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_lightgbm_predicts_the_same(name):
    model = fitted(name)
    X, booster = rows_for(model), model.to_lightgbm()
    assert_allclose(booster.predict(X), responses(model, X), 1e-12, 1e-14)
    found = booster.predict(X[:50], pred_contrib=True)
    assert_allclose(found, model.shap_values(X[:50]).reshape(50, -1), atol=1e-10)


@pytest.mark.parametrize("name", MODELS)
def test_onnx_predicts_the_same(name):
    model = fitted(name)
    X = rows_for(model)
    X[:9, MANY] = 1.5
    outputs = in_onnx(model, X)
    assert_allclose(outputs[0], model.predict(X), 1e-12, 1e-14)
    if isinstance(model, hornbeam.Classifier):
        assert_allclose(outputs[1], model.predict_proba(X), 1e-12, 1e-14)


@pytest.mark.parametrize("name", ["deep", "classes"])
def test_treelite_and_load_model_read_the_files(name, tmp_path):
    treelite = pytest.importorskip("treelite")
    model = fitted(name)
    X = rows_for(model, np.float32)
    expected = responses(model, X)
    for file, write, read in (
        ("m.json", model.to_xgboost, treelite.frontend.load_xgboost_model),
        ("m.ubj", model.to_xgboost, treelite.frontend.load_xgboost_model),
        ("m.txt", model.to_lightgbm, treelite.frontend.load_lightgbm_model),
    ):
        write(tmp_path / file)
        found = treelite.gtil.predict(read(tmp_path / file), X, nthread=1)
        assert_allclose(found.reshape(expected.shape), expected, atol=1e-5)
        assert_allclose(responses(hornbeam.load_model(tmp_path / file), X), expected, atol=1e-5)


def test_frames_with_strings_and_labels_that_are_strings():
    frame, later = as_frame(problem().X), as_frame(problem().X, reverse=True)
    labels = np.array(["low", "é", "high"])[problem().labels("classes")]
    model = fit(hornbeam.Classifier, frame, labels)
    expected = model.predict_proba(frame)
    assert_allclose(model.to_xgboost().predict(xgboost_matrix(later)), expected, atol=1e-5)

    later["few"] = later["few"].cat.rename_categories({"z": "new"})
    expected = model.predict_proba(later)
    assert_allclose(model.to_lightgbm().predict(later), expected, 1e-12)
    columns = {name: later[[name]].to_numpy(float) for name in ("a", "b", "c", "many")}
    columns["few"] = later[["few"]].astype(object).fillna("?").to_numpy()
    found_labels, found = in_onnx(model, columns)
    assert_array_equal(found_labels, model.predict(later))
    assert_allclose(found, expected, 1e-12)


def test_sparse_input_in_xgboost():
    X = sparse.csr_matrix(np.nan_to_num(problem().X).astype(np.float32))
    model = fit(hornbeam.Regressor, X, problem().signal, categorical_features=[FEW])
    assert_allclose(model.to_xgboost(sparse=True).inplace_predict(X), model.predict(X), atol=1e-5)


def test_sorted_quantiles_and_trees_of_one_leaf():
    X, y = problem().X.astype(np.float32), problem().signal
    model = fit(hornbeam.Regressor, X, y, objective="quantile", quantile=[0.45, 0.5, 0.55])
    assert_allclose(in_onnx(model, X, dtype=np.float32)[0], model.predict(X), 1e-12, 1e-14)
    assert_allclose(np.sort(model.to_xgboost().inplace_predict(X)), model.predict(X), atol=1e-5)
    with pytest.raises(ValueError, match="several quantiles"):
        model.to_lightgbm()
    model = fit(hornbeam.Regressor, X, np.full(ROWS, 7.0))
    for found in (
        model.to_xgboost().inplace_predict(X),
        model.to_lightgbm().predict(X),
        in_onnx(model, X, dtype=np.float32)[0],
    ):
        assert_allclose(found, 7)


def test_a_peers_model_goes_on_to_the_others(tmp_path):
    train_lightgbm().save_model(tmp_path / "m.txt")
    train_xgboost().save_model(tmp_path / "m.json")
    train_lightgbm(zero_as_missing=True).save_model(tmp_path / "zero.txt")
    of_lightgbm, of_xgboost, zero = (
        hornbeam.load_model(tmp_path / name) for name in ("m.txt", "m.json", "zero.txt")
    )
    for model in (of_lightgbm, of_xgboost):
        X = edge_rows(model._fitted.ensemble)
        assert_allclose(in_onnx(model, X)[0], model.predict(X), 1e-12)
        X = edge_rows(model._fitted.ensemble, np.float32, UNSEEN)
        assert_allclose(model.to_xgboost().inplace_predict(X), model.predict(X), atol=1e-5)
    assert_allclose(zero.to_lightgbm().predict(X), zero.predict(X), 1e-12)
    with pytest.raises(ValueError, match="missing and unknown categories"):
        of_xgboost.to_lightgbm()
    for export in (zero.to_xgboost, zero.to_onnx):
        with pytest.raises(ValueError, match="zeros as missing"):
            export()
    train_xgboost(types=["q"] * 5).save_model(tmp_path / "m.json")
    model = hornbeam.load_model(tmp_path / "m.json")
    with pytest.warns(UserWarning, match="sparse matrix"):
        booster = model.to_lightgbm()
    X = edge_rows(model._fitted.ensemble)
    X[np.abs(X) < 1e-35] = 0
    assert_allclose(booster.predict(X), model.predict(X), 1e-12)


STEPS = np.arange(ROWS) % 50


@pytest.mark.parametrize(
    ("X", "categorical", "export", "reason"),
    [
        (1e9 + STEPS[:, None], None, "to_xgboost", "more finely than float32"),
        (1e-40 * STEPS[:, None], None, "to_lightgbm", "below 1e-35"),
        (STEPS[:, None] - 5, [0], "to_lightgbm", "not whole numbers from 0"),
        (pd.DataFrame({"a": STEPS.astype("M8[s]")}), None, "to_xgboost", "dates or times"),
        (pd.DataFrame({"a<b": STEPS}), None, "to_xgboost", "in its name"),
        (pd.DataFrame({"a": STEPS / 4}), ["a"], "to_xgboost", "all strings or all"),
    ],
)
def test_what_would_predict_otherwise_is_refused(X, categorical, export, reason, tmp_path):
    model = fit(hornbeam.Regressor, X, STEPS * 1.0, categorical_features=categorical)
    with pytest.raises(ValueError, match=reason):
        getattr(model, export)(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_only_a_booster_needs_the_peer(tmp_path, monkeypatch):
    model = fitted("binary")
    for peer in ("xgboost", "lightgbm"):
        monkeypatch.setitem(sys.modules, peer, None)
        export = getattr(model, f"to_{peer}")
        export(tmp_path / peer)
        assert hornbeam.load_model(tmp_path / peer).n_estimators_ == 5
        with pytest.raises(ImportError, match="pass a path"):
            export()
