"""Scripts as people write them. Each takes the library, and returns a held-out log loss."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bench.datasets import Split

ROUNDS = 100
XGBOOST_TREES = {"max_depth": 5, "subsample": 0.8, "colsample_bytree": 0.8, "eta": 0.5}
XGBOOST = XGBOOST_TREES | {"objective": "binary:logistic"}
LIGHTGBM = {"objective": "binary", "verbose": -1}
GRID = {
    "model__alpha": [0, 1],
    "model__eta": [0.1, 0.3],
    "model__gamma": [0, 1],
    "model__max_depth": [4, 6],
    "model__n_estimators": [50, 100],
}


class Script(NamedTuple):
    title: str
    peer: str
    run: Callable[[Any, Split], float]


def _loss(data: Split, chances: Any) -> float:
    return -float(np.log(np.where(data.y_held_out == 1, chances, 1 - chances)).mean())


def xgb_train(xgb: Any, data: Split) -> float:
    booster = xgb.train(XGBOOST, xgb.DMatrix(data.X, data.y), ROUNDS)
    return _loss(data, booster.predict(xgb.DMatrix(data.X_held_out)))


def xgb_classifier(xgb: Any, data: Split) -> float:
    model = xgb.XGBClassifier(n_estimators=ROUNDS, **XGBOOST_TREES).fit(data.X, data.y)
    return _loss(data, model.predict_proba(data.X_held_out)[:, 1])


def xgb_watched(xgb: Any, data: Split) -> float:
    training, held_out = xgb.DMatrix(data.X, data.y), xgb.DMatrix(data.X_held_out, data.y_held_out)
    watched = [(training, "train"), (held_out, "test")]
    params = XGBOOST | {"eval_metric": "auc"}
    booster = xgb.train(params, training, ROUNDS, evals=watched, verbose_eval=False)
    return _loss(data, booster.predict(held_out))


def xgb_grid(xgb: Any, data: Split) -> float:
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = Pipeline([("scale", StandardScaler()), ("model", xgb.XGBClassifier())])
    search = GridSearchCV(pipeline, GRID, cv=3, error_score="raise").fit(data.X, data.y)
    return _loss(data, search.predict_proba(data.X_held_out)[:, 1])


def xgb_cv(xgb: Any, data: Split) -> float:
    curves = xgb.cv(XGBOOST, xgb.DMatrix(data.X, data.y), ROUNDS)
    return float(curves["test-logloss-mean"].iloc[-1])


def lgb_train(lgb: Any, data: Split) -> float:
    training = lgb.Dataset(data.X, data.y)
    held_out = training.create_valid(data.X_held_out, data.y_held_out)
    stop = lgb.early_stopping(20, verbose=False)
    booster = lgb.train(LIGHTGBM, training, 1000, valid_sets=[held_out], callbacks=[stop])
    return _loss(data, booster.predict(data.X_held_out))


def lgb_classifier(lgb: Any, data: Split) -> float:
    model = lgb.LGBMClassifier(verbose=-1).fit(data.X, data.y)
    return _loss(data, model.predict_proba(data.X_held_out)[:, 1])


def lgb_dart(lgb: Any, data: Split) -> float:
    booster = lgb.train(LIGHTGBM | {"boosting": "dart"}, lgb.Dataset(data.X, data.y), ROUNDS)
    return _loss(data, booster.predict(data.X_held_out))


def lgb_cv(lgb: Any, data: Split) -> float:
    curves = lgb.cv(LIGHTGBM, lgb.Dataset(data.X, data.y), ROUNDS)
    return float(curves["valid binary_logloss-mean"][-1])


SCRIPTS = {
    script.run.__name__: script
    for script in [
        Script("`xgb.train` on a DMatrix", "xgboost", xgb_train),
        Script("`XGBClassifier`", "xgboost", xgb_classifier),
        Script("`xgb.train`, watching AUC on two sets", "xgboost", xgb_watched),
        Script("`GridSearchCV` over a `Pipeline`", "xgboost", xgb_grid),
        Script("`xgb.cv`", "xgboost", xgb_cv),
        Script("`lgb.train` with early stopping", "lightgbm", lgb_train),
        Script("`LGBMClassifier`", "lightgbm", lgb_classifier),
        Script("`lgb.train` with DART", "lightgbm", lgb_dart),
        Script("`lgb.cv`", "lightgbm", lgb_cv),
    ]
}
