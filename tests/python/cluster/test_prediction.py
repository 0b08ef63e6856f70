"""Lazy predictions and scores, against the ordinary estimators'."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import hornbeam
import hornbeam.dask as hd
from clusters import (
    SMALL,
    fit_both,
    shops,
    spread,
)
from problems import classed, noisy, searched


def test_each_method_is_lazy_and_equals_the_ordinary_one(client):
    X, y = shops(300)
    labels = np.array(["a", "bb", "c"])[(y > 1).astype(int) + (y > 2)]
    model = fit_both(client, "Classifier", SMALL, X, labels)
    local, frame = model.to_local(), spread(client, X, [0, 1, 200])
    for method in (
        *("predict", "predict_proba", "decision_function", "apply"),
        *("shap_values", "shap_interaction_values"),
    ):
        lazy, want = getattr(model, method)(frame), getattr(local, method)(X)
        assert (lazy.dtype, lazy.shape[1:]) == (want.dtype, want.shape[1:])
        np.testing.assert_array_equal(lazy.compute(), want, strict=True)
        np.testing.assert_array_equal(dask.compute(lazy)[0], want, strict=True)
        np.testing.assert_array_equal(getattr(model, method)(X), want, strict=True)
    lazy = model.shap_values(frame, background=frame.partitions[1])
    np.testing.assert_array_equal(lazy.compute(), local.shap_values(X, background=X[:1]))
    weights = np.arange(300) * (np.arange(300) > 0)
    assert model.score(frame, labels, weights) == pytest.approx(local.score(X, labels, weights))
    assert sum("Question" in str(key) for key in dict(lazy.dask)) == 1
    model.predict(frame.map_partitions(lambda part: 1 / 0, meta=frame._meta))


def test_columns_that_no_tree_uses_are_not_sent_to_the_client(client):
    X, y = classed(3)
    X = np.column_stack([np.zeros((len(X), 9)), X, np.ones((len(X), 9))])
    model = fit_both(client, "Classifier", SMALL, X, y)
    lazy, want = model.shap_values(spread(client, X, [0, 1, 200])), model.shap_values(X)
    assert lazy.compute().tobytes() == want.tobytes()
    assert sum(block.values.size for block in dask.compute(*lazy._packed())) < want.size / 4
    lazy[:, :, 0] = want[:, :, 0] = 7
    np.testing.assert_array_equal(np.asarray(lazy), want, strict=True)


def test_margins_intervals_and_r2(client):
    X, y = noisy()
    model = fit_both(client, "Regressor", SMALL, X, y, base_margin=X[:, 0])
    local, table, margins = model.to_local(), spread(client, X, [5, 200]), X[:, 1]
    lazy = dd.from_pandas(pd.Series(margins), 3)
    model.calibrate(table, da.from_array(y), lazy)
    want = local.calibrate(X, y, margins).predict_interval(X, 0.8, margins)
    intervals = model.predict_interval(table, 0.8, lazy)
    assert intervals.shape == want.shape
    np.testing.assert_array_equal(intervals.compute(), want)
    assert model.score(table, y, y**2, lazy) == pytest.approx(local.score(X, y, y**2, margins))
    assert model.score(table, 0 * y) == local.score(X, 0 * y)
    params = SMALL | {"objective": "quantile", "quantile": [0.1, 0.5, 0.9]}
    model = fit_both(client, "Regressor", params, X, y)
    assert model.score(table, y) == pytest.approx(model.to_local().score(X, y))


def test_ndcg(client):
    X, y, qid = searched()
    model = fit_both(client, "Ranker", SMALL, X, y, qid=qid)
    want = model.to_local().score(X, y, X[:, 0] ** 2, qid=qid)
    assert model.score(spread(client, X, [50, 90]), y, X[:, 0] ** 2, qid=qid) == pytest.approx(want)


def test_pickles_files_and_clones(client, tmp_path):
    X, y = classed(2)
    model = fit_both(client, "Classifier", SMALL, X, y).set_params(device={0: "cpu"})
    model.save_model(tmp_path / "model")
    copies = pickle.loads(pickle.dumps(model)), hornbeam.load_model(tmp_path / "model")
    assert type(model.to_local()) is hornbeam.Classifier
    for each in (*copies, model.to_local()):
        np.testing.assert_array_equal(each.predict_proba(X), model.predict_proba(X))
    assert len(list(model.staged_predict(X))) == model.n_estimators_
    assert type(clone(model)) is hd.Classifier
    assert clone(model).get_params() == model.get_params()


def test_bad_arguments_are_refused_at_once(client):
    X, y = noisy()
    model, table = fit_both(client, "Regressor", SMALL, X, y), da.from_array(X)
    for call, message in (
        (lambda: model.predict(table[:, :3]), "has 3 features"),
        (lambda: model.predict(table[:, 0]), "must be a 2d array"),
        (lambda: model.predict(table, y[1:]), "X has 400 rows, but base_margin has 399"),
        (lambda: model.predict_interval(table), "call calibrate"),
        (lambda: model.shap_values(table, sparse=True), "dense"),
        (lambda: model.partial_dependence(table, 0), "compute a sample"),
        (lambda: model.staged_predict(table), "compute a sample"),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            call()
