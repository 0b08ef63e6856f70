"""Comparing hornbeam's searches with scikit-learn's."""

import warnings

import numpy as np
from sklearn import model_selection

import hornbeam
from hornbeam._tuning._pipelines import last_step
from problems import classed, saved_bytes


def blurred(classes=2, rows=150):
    """Classes that overlap, so that scores differ between candidates."""
    X, y = classed(classes, rows)
    return X + np.random.default_rng(1).normal(scale=0.7, size=X.shape), y


def with_warnings(call, *arguments, **keywords):
    """The result, and each warning's class and first line."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", FutureWarning)  # A step gives one for each of its fits.
        result = call(*arguments, **keywords)
    return result, sorted(
        (each.category.__name__, str(each.message).strip().splitlines()[0]) for each in caught
    )


def assert_same_search(estimator, grid, X, y, fit=None, kind="GridSearchCV", **options):
    """Return hornbeam's search."""
    options.setdefault("cv", 2)
    (ours, our_warnings), (theirs, their_warnings) = (
        with_warnings(getattr(library, kind)(estimator, grid, **options).fit, X, y, **fit or {})
        for library in (hornbeam, model_selection)
    )
    assert our_warnings == their_warnings
    assert _fitted_names(ours) == _fitted_names(theirs)
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for name, want in theirs.cv_results_.items():
        if name.startswith("param"):
            assert repr(ours.cv_results_[name]) == repr(want)
        elif not name.endswith("_time"):
            np.testing.assert_array_equal(ours.cv_results_[name], want, name, strict=True)
    for name in _fitted_names(theirs) - {"best_estimator_", "cv_results_", "refit_time_"}:
        assert repr(getattr(ours, name)) == repr(getattr(theirs, name)), name
    if theirs.refit:
        models = [last_step(search.best_estimator_) for search in (ours, theirs)]
        assert saved_bytes(models[0]) == saved_bytes(models[1])
        np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    return ours


def _fitted_names(search):
    return {name for name in vars(search) if name.endswith("_") and not name.startswith("_")}
