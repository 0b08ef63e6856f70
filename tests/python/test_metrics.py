"""Each built-in metric of rows against scikit-learn."""

from functools import partial

import numpy as np
import pytest
from scipy.special import huber
from sklearn import metrics

from problems import classed, noisy

WEIGHTS = np.random.default_rng(0).lognormal(size=150)
either_weights = pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["even", "weighted"])


def huber_loss(y, predicted, sample_weight):
    return np.average(huber(0.8, y - predicted), weights=sample_weight)


def last_values(model, X, y, weights):
    sets = {"eval_set": [(X[-150:], y[-150:])], "sample_weight_eval_set": [weights]}
    curves = model.fit(X[:-150], y[:-150], **sets).evals_result_["validation_0"]
    return {name: curve[-1] for name, curve in curves.items()}


@either_weights
@pytest.mark.parametrize(
    ("name", "params", "reference"),
    [
        ("rmse", {}, metrics.root_mean_squared_error),
        ("mae", {}, metrics.mean_absolute_error),
        ("mape", {}, metrics.mean_absolute_percentage_error),
        ("pinball", {"quantile": 0.3}, partial(metrics.mean_pinball_loss, alpha=0.3)),
        ("huber", {"objective": "huber", "huber_delta": 0.8}, huber_loss),
        ("poisson_deviance", {}, metrics.mean_poisson_deviance),
        ("gamma_deviance", {}, metrics.mean_gamma_deviance),
        (
            "tweedie_deviance",
            {"tweedie_power": 1.3},
            partial(metrics.mean_tweedie_deviance, power=1.3),
        ),
    ],
)
def test_metrics_of_quantities(regressor, name, params, reference, weights):
    X, y = noisy()
    y = np.exp(y / 2)
    model = regressor(eval_metric=name, **{"objective": "poisson"} | params)
    got = last_values(model, X, y, weights)
    want = reference(y[-150:], model.predict(X[-150:]), sample_weight=weights)
    assert got == {name: pytest.approx(want, rel=1e-5)}


@either_weights
def test_metrics_of_two_classes(classifier, weights):
    X, y = noisy()
    y = y > 0
    model = classifier(eval_metric=["log_loss", "error", "auc", "average_precision"])
    got = last_values(model, X, y, weights)
    truth, chance = y[-150:], model.predict_proba(X[-150:])[:, 1]
    assert len(np.unique(chance)) < 100, "the scores should have ties"
    want = {
        "log_loss": metrics.log_loss(truth, chance, sample_weight=weights),
        "error": metrics.zero_one_loss(truth, chance > 0.5, sample_weight=weights),
        "auc": metrics.roc_auc_score(truth, chance, sample_weight=weights),
        "average_precision": metrics.average_precision_score(truth, chance, sample_weight=weights),
    }
    assert got == pytest.approx(want, rel=1e-5)


@pytest.mark.parametrize("shape", ["spread", "tied", "crowded", "outlier"])
def test_the_order_of_many_scores(classifier, shape):
    rng = np.random.default_rng(0)
    truth, weights = rng.random(40_000) < 0.3, rng.lognormal(size=40_000)
    margins = truth + rng.normal(size=40_000)
    if shape == "tied":
        margins = margins.round(1)
    elif shape == "crowded":
        margins[100:] *= 1e-9
    elif shape == "outlier":
        margins[0] = 1e30
    X = np.zeros((40_000, 1))
    model = classifier(n_estimators=1, eval_metric=["auc", "average_precision"])
    sets = {"sample_weight_eval_set": [weights], "base_margin_eval_set": [margins]}
    model.fit(X[:50], truth[:50], base_margin=np.zeros(50), eval_set=[(X, truth)], **sets)
    scores = model.decision_function(X, base_margin=margins)
    want = {
        "auc": [pytest.approx(metrics.roc_auc_score(truth, scores, sample_weight=weights))],
        "average_precision": [
            pytest.approx(metrics.average_precision_score(truth, scores, sample_weight=weights))
        ],
    }
    assert model.evals_result_["validation_0"] == want


@either_weights
def test_the_error_of_several_classes(classifier, weights):
    X, y = classed(4)
    model = classifier(eval_metric="error")
    got = last_values(model, X, y, weights)
    assert got["error"] == pytest.approx(1 - model.score(X[-150:], y[-150:], weights), rel=1e-5)


def test_several_outputs_are_averaged(regressor):
    X, y = noisy()
    levels = [0.2, 0.45, 0.5]
    model = regressor(objective="quantile", quantile=levels, learning_rate=1)
    got = last_values(model, X, y, None)["pinball"]
    pairs = zip(model.predict(X[-150:]).T, levels, strict=True)
    losses = [metrics.mean_pinball_loss(y[-150:], each, alpha=level) for each, level in pairs]
    assert got == pytest.approx(np.mean(losses), rel=1e-5)

    model, both = regressor(eval_metric="mae"), np.c_[y, 5 * X[:, 0]]
    got = last_values(model, X, both, None)["mae"]
    assert got == pytest.approx(np.abs(model.predict(X) - both)[-150:].mean(), rel=1e-5)


@pytest.mark.parametrize(("last", "best"), [("auc", np.argmax), ("log_loss", np.argmin)])
def test_early_stopping_follows_the_last_metric_in_its_direction(classifier, last, best):
    X, y = noisy()
    model = classifier(n_estimators=300, eval_metric=["error", last], early_stopping_rounds=6)
    last_values(model, X, y > 0, None)
    curve = model.evals_result_["validation_0"][last]
    assert model.best_iteration_ == best(curve) == len(curve) - 7
    assert model.best_score_ == curve[-7]


@pytest.mark.parametrize("name", ["ndcg", "rmse@3", "accuracy", "auc", "gamma_deviance"])
def test_a_metric_that_cannot_apply(regressor, name):
    with pytest.raises(ValueError, match=name):
        last_values(regressor(eval_metric=name), *noisy(), None)


def test_one_of_several_targets(regressor):
    X, y = noisy()
    targets = np.c_[y, 100 * y**2]
    model = regressor(eval_metric=["mae[1]", "rmse[0]"]).fit(X, targets, eval_set=[(X, targets)])
    errors, curves = model.predict(X) - targets, model.evals_result_["validation_0"]
    assert curves["mae[1]"][-1] == pytest.approx(np.abs(errors[:, 1]).mean())
    assert curves["rmse[0]"][-1] == pytest.approx(np.sqrt(np.mean(errors[:, 0] ** 2)))
    for name in ("rmse[2]", "rmse[-1]", "rmse[0", "rmse@1", "auc[0]"):
        with pytest.raises(ValueError, match="eval_metric"):
            regressor(eval_metric=name).fit(X, targets)
