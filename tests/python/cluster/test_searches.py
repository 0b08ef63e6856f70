"""Searches whose fits are spread over the workers."""

import os

import dask.array as da
import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hornbeam
import hornbeam.dask as hd
from clusters import (
    SMALL,
)
from problems import classed, noisy, saved_bytes


def test_a_search_has_the_results_of_one_process(client):
    X, y = classed(3, 200)
    estimator = make_pipeline(StandardScaler(), hornbeam.Classifier())
    grid = {"classifier__n_estimators": [2, 5], "classifier__max_depth": [-5, 2, 3]}
    options = {"cv": 2, "return_predictions": "predict_proba", "return_train_score": True}
    with pytest.warns(Warning, match="fits failed|non-finite"):
        ours, local = (
            library.GridSearchCV(estimator, grid, **options).fit(data, y)
            for library, data in ((hd, da.from_array(X, (50, 4))), (hornbeam, X))
        )
    for name in filter(lambda name: name.endswith("_score"), local.cv_results_):
        np.testing.assert_array_equal(ours.cv_results_[name], local.cv_results_[name])
    np.testing.assert_array_equal(ours.best_predictions_, local.best_predictions_)
    assert saved_bytes(ours.best_estimator_[-1]) == saved_bytes(local.best_estimator_[-1])


def test_folds_run_on_the_workers(client):
    X, y = noisy()
    estimator = hornbeam.Regressor(**SMALL)
    options = {"cv": 6, "return_estimator": True, "scoring": lambda *_: os.getpid()}
    ours, local = (each.cross_validate(estimator, X, y, **options) for each in (hd, hornbeam))
    assert set(ours["test_score"]) == set(client.run(os.getpid).values())
    assert list(map(saved_bytes, ours["estimator"])) == list(map(saved_bytes, local["estimator"]))
    assert ours["estimator"][0].get_params() == estimator.get_params()


def test_errors(client):
    X, y = noisy()
    search = hd.RandomizedSearchCV(hornbeam.Regressor(), {"max_depth": [-5]}, n_iter=1)
    with pytest.raises(ValueError, match="max_depth"):
        search.set_params(error_score="raise").fit(X, y)
    with pytest.raises(TypeError, match="ordinary estimators"):
        search.set_params(estimator=hd.Regressor()).fit(X, y)
