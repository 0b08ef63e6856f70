"""shap, Treelite and onnxmltools read a drop-in's trees, and must find what it predicts."""

import numpy as np
import onnxmltools
import onnxruntime
import pytest
import shap
import treelite
from onnxmltools.convert.common.data_types import FloatTensorType


def booster_of(estimator):
    return estimator.get_booster() if hasattr(estimator, "get_booster") else estimator.booster_


def raw_scores(estimator, X):
    name = "output_margin" if hasattr(estimator, "get_booster") else "raw_score"
    return estimator.predict(X, **{name: True})


def responses(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


@pytest.mark.parametrize("as_booster", [False, True])
@pytest.mark.parametrize("data", ["X", "frame"])
def test_shap_values_add_up_to_the_raw_scores(estimator, y, data, as_booster, request):
    X = request.getfixturevalue(data)
    estimator.fit(X, y)
    found = shap.TreeExplainer(booster_of(estimator) if as_booster else estimator)(X[:50])
    total = found.values.sum(axis=1) + found.base_values
    np.testing.assert_allclose(total, raw_scores(estimator, X[:50]), atol=1e-4)
    assert np.abs(found.values[:, 0]).mean() > np.abs(found.values[:, 4]).mean()


def test_shap_walks_the_trees_itself_for_a_background(estimator, X, y):
    estimator.fit(X, y)
    found = shap.Explainer(estimator, X[:40])(X[40:70])
    total = found.values.sum(axis=1) + found.base_values
    np.testing.assert_allclose(total, raw_scores(estimator, X[40:70]), atol=1e-4)


def test_shap_interactions_add_up_to_the_values(estimator, X, y):
    explainer = shap.TreeExplainer(estimator.fit(X, y))
    pairs = explainer.shap_interaction_values(X[:10])
    np.testing.assert_allclose(pairs.sum(axis=2), explainer.shap_values(X[:10]), atol=1e-4)


def test_treelite_predicts_the_same(peer, estimator, X, y):
    booster = booster_of(estimator.fit(X, y))
    model = getattr(treelite.frontend, f"from_{peer}")(booster)
    found = treelite.gtil.predict(model, X, pred_margin=True)
    np.testing.assert_allclose(found.squeeze(), raw_scores(estimator, X), atol=1e-4)


def test_onnx_predicts_the_same(peer, estimator, X, y):
    convert = getattr(onnxmltools, f"convert_{peer}")
    options = {"zipmap": False} if peer == "lightgbm" else {}
    inputs = [("X", FloatTensorType([None, X.shape[1]]))]
    graph = convert(estimator.fit(X, y), initial_types=inputs, **options)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    found = session.run(None, {"X": X})[-1]
    np.testing.assert_allclose(found.squeeze(), responses(estimator, X), atol=1e-4)
