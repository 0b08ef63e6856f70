"""What a search does only once, and that sharing it changes nothing."""

import threading
import weakref
from typing import ClassVar

import numpy as np
import pytest
import sklearn
from sklearn import model_selection
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import hornbeam
from hornbeam._tuning import _trials
from problems import noisy, saved_bytes
from searches import assert_same_search, blurred

ROUNDS = {"n_estimators": [1, 4, 12, 40]}


class Spy(TransformerMixin, BaseEstimator):
    """Notes the first column of whatever it is given."""

    fitted: ClassVar[list] = []
    transformed: ClassVar[list] = []
    outputs: ClassVar[list] = []

    def __init__(self, factor=1):
        self.factor = factor

    def fit(self, X, y):
        self.fitted.append((self.factor, X[:, 0].tolist()))
        return self

    def transform(self, X):
        self.transformed.append(X[:, 0].tolist())
        self.outputs.append(weakref.ref(output := self.factor * X))
        return output


@pytest.fixture(autouse=True)
def _forget():
    for notes in (Spy.fitted, Spy.transformed, Spy.outputs):
        notes.clear()


@pytest.fixture
def batches(monkeypatch):
    """For each call of fit_many, each job's n_estimators."""
    calls, fit_many = [], _trials.fit_many

    def noting(jobs, n_jobs):
        calls.append([job.estimator.n_estimators for job in jobs])
        return fit_many(jobs, n_jobs)

    monkeypatch.setattr(_trials, "fit_many", noting)
    return calls


def search(estimator, grid, X, y, fit=None, **options):
    options = {"cv": 2, "refit": False, "error_score": "raise"} | options
    return hornbeam.GridSearchCV(estimator, grid, **options).fit(X, y, **fit or {})


@pytest.mark.parametrize("is_routed", [False, True])
def test_preprocessing_is_fitted_once_and_on_training_rows(regressor, batches, is_routed):
    X, y = noisy(90)
    grids = [
        {"spy__factor": [1, 2], "regressor__max_depth": [1, 2], "regressor__n_estimators": [2, 3]},
        {"spy": [Spy(2)], "regressor": [regressor(max_depth=4)]},
    ]
    with sklearn.config_context(enable_metadata_routing=is_routed):
        search(make_pipeline(Spy(), regressor()), grids, X, y, cv=3, scoring=["r2"])
    splits = list(model_selection.KFold(3).split(X))
    want = [(factor, X[train, 0].tolist()) for factor in (1, 2) for train, _ in splits]
    assert sorted(Spy.fitted) == sorted(want)
    assert sorted(Spy.transformed) == sorted(2 * [X[i, 0].tolist() for two in splits for i in two])
    assert [sorted(batch) for batch in batches] == [12 * [3] + 3 * [5]]


def test_selecting_features_from_noise_finds_nothing(classifier):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 10_000)), np.arange(60) % 2
    model = classifier(n_estimators=60, max_depth=1)
    options = {"cv": 4, "scoring": "roc_auc"}
    honest = assert_same_search(make_pipeline(SelectKBest(k=20), model), {}, X, y, **options)
    leaky = search(model, {}, SelectKBest(k=20).fit_transform(X, y), y, **options)
    assert honest.best_score_ < 0.6 < 0.8 < leaky.best_score_


def test_steps_that_only_look_alike_are_not_shared(regressor):
    class Locked:
        def __init__(self, column):
            self.column, self.lock = column, threading.Lock()

        def __call__(self, X):
            return X[:, [self.column]]

        def __deepcopy__(self, memo):
            return self

    functions = [lambda X, column=column: X[:, [column]] for column in (0, 1)]
    grid = {"functiontransformer__func": [*functions, Locked(2), Locked(3)]}
    found = assert_same_search(make_pipeline(FunctionTransformer(), regressor()), grid, *noisy(90))
    assert len(set(found.cv_results_["mean_test_score"])) == 4


def test_steps_that_differ_only_in_their_output_are_not_shared(regressor):
    model = make_pipeline(StandardScaler(), regressor(monotone_constraints={"x0": 1}))
    grid = {"standardscaler": [StandardScaler(), StandardScaler().set_output(transform="pandas")]}
    assert assert_same_search(model, grid, *noisy(90)).best_index_ == 1  # Arrays have no names.


def test_folds_are_released_between_batches(regressor, batches, monkeypatch):
    X, y = noisy(90)
    monkeypatch.setattr(_trials, "BATCH_BYTES", 3 * X.nbytes)
    alive = []

    def count(y_true, y_pred):
        alive.append(sum(output() is not None for output in Spy.outputs))
        return 0

    scoring = sklearn.metrics.make_scorer(count)
    search(make_pipeline(Spy(), regressor()), {"spy__factor": [1, 2, 3]}, X, y, scoring=scoring)
    assert [len(batch) for batch in batches] == [2, 2, 2]
    assert max(alive) == 4  # Both sides of two folds.


def test_fit_each_shares_runs_and_gives_the_models_of_single_fits(regressor, batches, monkeypatch):
    sets = [noisy(60), noisy(90), noisy(70)]
    monkeypatch.setattr(_trials, "BATCH_BYTES", sets[1][0].nbytes)
    estimators = [regressor(n_estimators=2), regressor(max_depth=1), regressor(n_estimators=7)]
    datasets = (hornbeam.Dataset(X, y) for X, y in sets)
    found = hornbeam.fit_each(estimators, datasets, lambda model, at: (at, saved_bytes(model)))
    assert batches == [[7, 5, 7, 5], [7, 5]]
    assert not any(each.__sklearn_is_fitted__() for each in estimators)
    for estimator, row in zip(estimators, found, strict=True):
        assert row == [(at, saved_bytes(estimator.fit(*data))) for at, data in enumerate(sets)]
    with pytest.raises(ValueError, match="max_depth"):
        hornbeam.fit_each([regressor(max_depth=-5)], [hornbeam.Dataset(*sets[0])], print)
    with pytest.raises(TypeError, match="Dataset; got tuple"):
        hornbeam.fit_each(estimators, sets, print)


def test_equal_candidates_fit_once(regressor, batches):
    grids = [{"max_depth": [3, 3]}, {}, {"n_estimators": ["auto", "auto"]}]
    assert_same_search(regressor(), grids, *noisy(40))
    assert batches == [[5, "auto", 5, "auto"]]


def shown_to_scorers(library, model, X, y, fit):
    seen = []

    def look(estimator, X, y):
        facts = [estimator.get_params(), estimator.n_estimators_, estimator.chosen_params_]
        facts += [estimator.evals_result_, estimator.best_iteration_, estimator.best_score_]
        seen.append(repr([*facts, saved_bytes(estimator)]))  # The file has the calibration.
        return 0

    options = {"cv": 2, "refit": False, "error_score": "raise", "scoring": look}
    library.GridSearchCV(model, ROUNDS, **options).fit(X, y, **fit)
    return sorted(seen)


@pytest.mark.parametrize(
    ("params", "has_eval_set"),
    [
        ({"subsample": 0.7, "colsample_bynode": 0.5, "categorical_features": [3]}, False),
        ({"eval_metric": ["log_loss", "auc"]}, True),
        ({"eval_metric": "error", "early_stopping_rounds": 3}, True),
        ({"validation_fraction": 0.3, "early_stopping_rounds": 3}, False),
    ],
)
def test_a_prefix_is_the_shorter_fit(classifier, batches, params, has_eval_set):
    X, y = blurred(rows=260)
    X[:, 3] = np.abs(3 * X[:, 3]).round()
    fit = {"eval_set": [(X[:40], y[:40]), (X[200:], y[200:])]} if has_eval_set else {}
    given = classifier(learning_rate=0.4, **params), X[:200], y[:200], fit
    assert shown_to_scorers(hornbeam, *given) == shown_to_scorers(model_selection, *given)
    assert batches == [[40, 40]]


def test_calibrated_models_are_shared_only_where_no_scorer_can_tell(regressor, batches):
    given = regressor(validation_fraction=0.3, early_stopping_rounds=3), *noisy(150), {}
    assert shown_to_scorers(hornbeam, *given) == shown_to_scorers(model_selection, *given)
    assert_same_search(given[0], ROUNDS, *given[1:])
    assert [len(batch) for batch in batches] == [8, 2]


@pytest.mark.parametrize(
    "cause", ["time", "checkpoint", "generator", "objective", "metric", "callbacks", "start"]
)
def test_fits_that_cannot_be_shared(regressor, batches, tmp_path, cause):
    X, y = noisy(90)
    params = {
        "time": {"time_limit": 1000},
        "checkpoint": {"checkpoint_path": tmp_path / "model"},
        "generator": {"random_state": np.random.RandomState(0), "subsample": 0.5},
        "objective": {"objective": lambda y, raw: (raw - y, np.ones_like(y))},
        "metric": {"eval_metric": [lambda y, guess: guess.max()], "validation_fraction": 0.2},
    }.get(cause, {})
    fit = {
        "callbacks": {
            "callbacks": [lambda progress: progress.rounds > progress.planned_rounds / 2]
        },
        "start": {"init_model": regressor().fit(X, y)},
    }.get(cause)
    assert_same_search(regressor(**params), {"n_estimators": [4, 4, 8]}, X, y, fit)
    assert batches == [2 * [4, 4, 8]]


def test_a_subclass_is_fitted_by_its_own_fit(device):
    class Shifted(hornbeam.Regressor):
        def fit(self, X, y, shift=0):
            return super().fit(X, y + shift / self.n_estimators)

    assert_same_search(Shifted(device=device), {"n_estimators": [2, 6]}, *noisy(90), {"shift": 3})


def test_a_shorter_fit_is_charged_its_share_of_the_time(regressor):
    times = search(regressor(), {"n_estimators": [2, 200]}, *noisy()).cv_results_["mean_fit_time"]
    assert 0 < times[0] < times[1]


def test_an_error_cancels_the_other_fits(regressor, monkeypatch):
    running, fit_many = [], _trials.fit_many

    def kept_alive(jobs, n_jobs):
        running.append(fit_many(jobs, n_jobs))
        return running[0]

    monkeypatch.setattr(_trials, "fit_many", kept_alive)
    with pytest.raises(ZeroDivisionError):
        search(regressor(), {"max_depth": [1, 2]}, *noisy(90), scoring=lambda *_: 1 / 0)
    assert list(running[0]) == []


def test_fits_may_end_in_any_order(classifier, monkeypatch):
    fit_many = _trials.fit_many

    def backwards(jobs, n_jobs):
        assert n_jobs == 2
        yield from sorted(fit_many(jobs, n_jobs), key=lambda done: -done.job)

    monkeypatch.setattr(_trials, "fit_many", backwards)
    X, y = blurred()
    grid = {"max_depth": [1, 2], "n_estimators": [2, 6]}
    ours = search(classifier(), grid, X, y, n_jobs=2, return_predictions=True)
    theirs = model_selection.GridSearchCV(classifier(), grid, cv=2).fit(X, y)
    for name in ("split0_test_score", "split1_test_score"):
        np.testing.assert_array_equal(ours.cv_results_[name], theirs.cv_results_[name])
    want = model_selection.cross_val_predict(theirs.best_estimator_, X, y, cv=2)
    np.testing.assert_array_equal(ours.best_predictions_, want)


def test_a_fit_with_a_time_limit_has_the_machine_to_itself(regressor, monkeypatch):
    monkeypatch.delattr(hornbeam._core, "Batch")
    results = hornbeam.cross_validate(regressor(time_limit=100), *noisy(), error_score="raise")
    assert len(results["test_score"]) == 5
