"""Callbacks, the progress bar, held-out rows and the time limit."""

import io
import sys

import numpy as np
import pytest

import hornbeam
from hornbeam._fitting import _progress_bar
from problems import classed, noisy, saved_bytes

X, Y = noisy()


def test_a_callback_sees_each_round(regressor):
    seen = []
    model = regressor().fit(X, Y, eval_set=[(X, Y)], callbacks=[seen.append])
    assert [(each.rounds, each.planned_rounds) for each in seen] == [(n, 5) for n in range(1, 6)]
    curve = [each.metrics["validation_0"]["rmse"] for each in seen]
    assert curve == model.evals_result_["validation_0"]["rmse"]
    assert saved_bytes(model) == saved_bytes(regressor().fit(X, Y, eval_set=[(X, Y)]))
    with pytest.raises(RuntimeError, match="only during the callback"):
        seen[0].get_model()


def test_a_callback_stops_the_fit_and_the_others_still_run(regressor):
    seen = []
    model = regressor().fit(X, Y, callbacks=[lambda progress: progress.rounds == 3, seen.append])
    assert len(seen) == model.n_estimators_ == 3
    assert np.array_equal(model.predict(X), regressor(n_estimators=3).fit(X, Y).predict(X))


def test_the_model_so_far(classifier):
    y, models = np.where(Y > 0, "up", "down"), []
    model = classifier().fit(X, y, callbacks=lambda progress: models.append(progress.get_model()))
    for early, stage in zip(models, model.staged_predict_proba(X), strict=True):
        assert np.array_equal(early.predict_proba(X), stage)
    assert saved_bytes(models[-1]) == saved_bytes(model)


def test_a_callback_changes_later_rounds(regressor):
    def slow_down(progress):
        if progress.rounds == 2:
            progress.set_params(learning_rate=np.float32(0.25), max_depth=1)

    model = regressor(learning_rate=1).fit(X, Y, callbacks=[slow_down])
    start = regressor(learning_rate=1, n_estimators=2).fit(X, Y)
    want = regressor(learning_rate=0.25, max_depth=1, n_estimators=3).fit(X, Y, init_model=start)
    assert np.array_equal(model.predict(X), want.predict(X))
    assert model.learning_rate == 1


@pytest.mark.parametrize(
    "change", [{"max_bin": 9}, {"learning_rate": -1}, {"eta": 1}, {"eta": 1j}, {"verbose": True}]
)
def test_a_change_that_cannot_be_made(regressor, change):
    with pytest.raises(ValueError, match=next(iter(change))):
        regressor().fit(X, Y, callbacks=[lambda progress: progress.set_params(**change)])


@pytest.mark.parametrize(("error", "rounds"), [(KeyboardInterrupt, 3), (OSError, 1)])
def test_only_ctrl_c_keeps_a_broken_fit(regressor, error, rounds):
    def fail(progress):
        if progress.rounds == 3:
            raise error

    model = regressor(n_estimators=1).fit(X, Y).set_params(n_estimators=9)
    with pytest.raises(error):
        model.fit(X, Y, callbacks=[fail])
    assert np.array_equal(model.predict(X), regressor(n_estimators=rounds).fit(X, Y).predict(X))


@pytest.mark.large
def test_the_bar_shows_the_pilot_and_callbacks_do_not(device, capsys):
    seen = []
    model = hornbeam.Regressor(verbose=True, device=device).fit(X, Y, callbacks=[seen.append])
    rounds, shown = model.n_estimators_, capsys.readouterr().err
    assert [each.rounds for each in seen] == list(range(1, rounds + 1))
    assert "choosing parameters" in shown
    assert f"{rounds}/{rounds}" in shown


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("verbose", "place", "quiet_seconds", "shows"),
    [
        ("auto", "terminal", 0, True),
        ("auto", "notebook", 0, True),
        ("auto", "file", 0, False),
        ("auto", "terminal", 1000, False),
        (False, "terminal", 0, False),
        (True, "file", 1000, True),
    ],
)
def test_when_the_bar_shows(regressor, monkeypatch, verbose, place, quiet_seconds, shows):
    monkeypatch.setattr(sys, "stderr", Terminal() if place == "terminal" else io.StringIO())
    monkeypatch.setattr(_progress_bar, "_QUIET_SECONDS", quiet_seconds)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    model = regressor(verbose=verbose).fit(X, Y)
    shown = sys.stderr.getvalue()
    assert "5/5" in shown if shows else not shown
    assert saved_bytes(model) == saved_bytes(regressor(verbose=False).fit(X, Y))


def test_validation_fraction_holds_out_a_share_of_each_class(classifier):
    X, y = classed(10)
    seen = []
    model = classifier(validation_fraction=0.2, eval_metric=lambda y, _: seen.append(y) or 0)
    model.fit(X, np.minimum(y, 2))
    assert np.bincount(seen[0].astype(int)).tolist() == [6, 6, 48]
    assert model.get_trees()[0].rows[0] == 240


def test_held_out_rows_come_after_the_evaluation_sets(regressor):
    seen = []
    model = regressor(validation_fraction=0.25, eval_metric=lambda y, _: seen.append(y) or 0)
    model.fit(X, Y, eval_set=[(X[:7], Y[:7])])
    assert [len(y) for y in seen[:2]] == [7, 100]
    is_held = np.isin(Y, seen[1])
    assert model.intercept_[0] == pytest.approx(Y[~is_held].mean(), abs=1e-6)


@pytest.mark.parametrize("rounds", [10**9, "auto"])
def test_a_time_limit_keeps_at_least_one_round(regressor, rounds):
    assert 1 <= regressor(n_estimators=rounds, time_limit=1e-9).fit(X, Y).n_estimators_ <= 64


def test_a_time_limit_keeps_a_prefix(regressor):
    model = regressor(n_estimators=10**9, time_limit=0.02).fit(X, Y)
    whole = regressor(n_estimators=model.n_estimators_).fit(X, Y)
    assert np.array_equal(model.predict(X), whole.predict(X))
