import pickle
import warnings

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam
from problems import classed, wavy

with warnings.catch_warnings():
    # Not inheriting keeps scikit-learn out of `import hornbeam`.
    warnings.filterwarnings("ignore", ".* does not inherit from `sklearn.base.BaseEstimator`")
    every_check = parametrize_with_checks(
        [hornbeam.Classifier(n_estimators=20), hornbeam.Regressor(n_estimators=20)]
    )


@every_check
def test_estimator_checks(estimator, check):
    check(estimator)


def test_kinds():
    assert is_classifier(hornbeam.Classifier())
    assert is_regressor(hornbeam.Regressor())


def test_repr_shows_what_differs_from_the_defaults():
    assert repr(hornbeam.Regressor()) == "Regressor()"
    model = hornbeam.Classifier(max_depth=None, device="cuda")
    assert repr(model) == "Classifier(device='cuda', max_depth=None)"
    assert "max_depth=None" in repr(make_pipeline(StandardScaler(), model))
    assert "Classifier" in estimator_html_repr(make_pipeline(StandardScaler(), model))


def test_an_unfitted_model(classifier, tmp_path):
    model = clone(classifier().fit(*classed(2)))
    assert not hasattr(model, "classes_")
    for call in (
        lambda: model.predict_proba([[1]]),
        lambda: model.save_model(tmp_path / "model"),
        model.get_trees,
    ):
        with pytest.raises(NotFittedError):
            call()


def test_score_uses_the_weights(classifier, regressor):
    X, y = classed(3)
    weights = np.arange(len(y))
    model = classifier().fit(X, y)
    accuracy = np.average(model.predict(X) == y, weights=weights)
    assert model.score(X, y, weights) == pytest.approx(accuracy)
    model = regressor().fit(X, y)
    error = np.average((model.predict(X) - y) ** 2, weights=weights)
    assert model.score(X, y, weights) == pytest.approx(
        1 - error / np.cov(y, aweights=weights, ddof=0)
    )


def test_a_grid_search_over_a_pipeline_in_other_processes():
    pipeline = make_pipeline(StandardScaler(), hornbeam.Classifier(max_depth=3))
    grid = {"classifier__n_estimators": np.array([1, 60])}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", n_jobs=2).fit(*classed(3))
    assert search.best_estimator_[-1].n_estimators_ == 60


def test_tools_that_wrap_an_estimator(classifier):
    X, y = classed(2)
    assert CalibratedClassifierCV(classifier(), cv=2).fit(X, y).score(X, y) > 0.8
    curve = partial_dependence(classifier().fit(X, y), X, [0], grid_resolution=3)["average"][0]
    assert curve[0] < curve[-1]


def test_metadata_routing_of_sample_weight(regressor):
    X, y = wavy()
    weights = np.random.default_rng(0).lognormal(size=len(y))
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        regressor().set_fit_request(sample_weight=True)

    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(UnsetMetadataPassedError):
            cross_validate(regressor(), X, y, params={"sample_weight": weights})
        with pytest.raises(TypeError, match="groups"):
            regressor().set_fit_request(groups=True)
        model = regressor().set_fit_request(sample_weight="w").set_score_request(sample_weight="w")
        model = pickle.loads(pickle.dumps(model))
        scores = cross_validate(model, X, y, cv=2, params={"w": weights})["test_score"]

    assert list(scores) == [
        regressor().fit(X[fit], y[fit], weights[fit]).score(X[test], y[test], weights[test])
        for fit, test in KFold(2).split(X)
    ]


def test_a_subclass_may_add_parameters():
    class Shifted(hornbeam.Regressor):
        def __init__(self, shift=0, **params):
            super().__init__(**params)
            self.shift = shift

    model = clone(Shifted(shift=2, n_estimators=3)).fit(*wavy())
    assert repr(model) == "Shifted(n_estimators=3, shift=2)"
    assert model.n_estimators_ == 3
