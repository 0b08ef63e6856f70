import importlib

import lightgbm as lgb
import mlflow
import numpy as np
import pytest
import xgboost as xgb

ROUNDS = 6


@pytest.fixture
def flavour(peer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mlflow.set_tracking_uri((tmp_path / "runs").as_uri())
    mlflow.set_experiment("drop-ins")
    flavour = importlib.import_module(f"mlflow.{peer}")
    yield flavour
    flavour.autolog(disable=True)


def train(peer, X, y):
    """A booster, and its predictions."""
    if peer == "xgboost":
        data = xgb.DMatrix(X, y)
        booster = xgb.train({"eta": 0.2}, data, ROUNDS, evals=[(data, "own")], verbose_eval=False)
        return booster, booster.predict(data)
    data = lgb.Dataset(X, y, free_raw_data=False)
    params = {"eta": 0.2, "metric": "rmse", "verbose": -1}
    booster = lgb.train(params, data, ROUNDS, [data], ["own"])
    return booster, booster.predict(X)


def test_a_saved_booster_is_served(peer, flavour, frame, signal):
    X = frame.drop(columns="shop")
    booster, expected = train(peer, X, signal)
    flavour.save_model(booster, "model", pip_requirements=["hornbeam"])
    assert type(flavour.load_model("model")) is type(booster)
    np.testing.assert_allclose(mlflow.pyfunc.load_model("model").predict(X), expected, rtol=1e-5)


def test_a_saved_estimator_comes_back(flavour, estimator, X, y):
    flavour.save_model(estimator.fit(X, y), "model", pip_requirements=["hornbeam"])
    loaded = flavour.load_model("model")
    assert type(loaded) is type(estimator)
    np.testing.assert_allclose(loaded.predict(X), estimator.predict(X), rtol=1e-5)


def test_autolog_records_a_training(peer, flavour, X, signal):
    flavour.autolog()
    _, expected = train(peer, X, signal)
    run, client = mlflow.last_active_run(), mlflow.MlflowClient()
    assert run.data.params["eta"] == "0.2"
    curve = {
        each.step: each.value for each in client.get_metric_history(run.info.run_id, "own-rmse")
    }
    assert sorted(curve) == list(range(ROUNDS))
    assert curve[ROUNDS - 1] == pytest.approx(np.sqrt(np.mean((expected - signal) ** 2)), rel=1e-5)
    assert any("feature_importance" in each.path for each in client.list_artifacts(run.info.run_id))
    served = mlflow.pyfunc.load_model(mlflow.last_logged_model().model_uri)
    np.testing.assert_allclose(served.predict(X), expected, rtol=1e-5)


def test_autolog_records_a_fit(flavour, estimator, X, y):
    flavour.autolog(log_models=False)
    estimator.fit(X, y)
    assert mlflow.last_active_run().data.params["num_boost_round"] == "12"
