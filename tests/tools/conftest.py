"""These run in a process of their own, in which the peers' names are hornbeam's."""

import os

import numpy as np
import pandas as pd
import pytest

import hornbeam.compat

hornbeam.compat.install()
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_ALLOW_FILE_STORE="true", MPLBACKEND="agg")


@pytest.fixture(autouse=True)
def _peers_are_hornbeam():
    import lightgbm
    import xgboost

    assert (xgboost.__name__, lightgbm.__name__) == ("hornbeam.xgboost", "hornbeam.lightgbm")


@pytest.fixture(scope="session")
def X():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 5)).astype(np.float32)
    values[rng.random(values.shape) < 0.05] = np.nan
    return values


@pytest.fixture(scope="session")
def signal(X):
    filled = np.nan_to_num(X)
    noise = np.random.default_rng(1).normal(size=len(X))
    return 3 + filled[:, 0] + filled[:, 1] * filled[:, 2] + 0.3 * noise


@pytest.fixture(scope="session")
def frame(X, signal):
    shop = pd.Categorical(np.array(list("dbeacf"))[np.argsort(signal).argsort() // 25 % 6])
    return pd.DataFrame(X, columns=list("pqrst")).assign(shop=shop)


@pytest.fixture(params=["xgboost", "lightgbm"])
def peer(request):
    return request.param


@pytest.fixture(params=[0, 2, 3], ids=["regression", "binary", "multiclass"])
def y(request, signal):
    if request.param == 0:
        return signal
    return np.argsort(signal).argsort() * request.param // len(signal)


@pytest.fixture
def estimator(peer, y):
    import lightgbm
    import xgboost

    kind = "Regressor" if y.dtype.kind == "f" else "Classifier"
    if peer == "xgboost":
        return getattr(xgboost, f"XGB{kind}")(n_estimators=12, max_depth=4)
    return getattr(lightgbm, f"LGBM{kind}")(n_estimators=12, verbose=-1)
