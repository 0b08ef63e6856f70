"""What is learned from categories, measured against the effects that made the data."""

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

pytestmark = pytest.mark.large


@pytest.mark.parametrize(("levels", "limit"), [(40, 0.3), (1000, 0.35), (4000, 0.45)])
def test_stronger_columns_do_not_drown_a_categorys_effect(regressor, levels, limit):
    rng = np.random.default_rng(0)
    category, x = rng.integers(levels, size=40_000), rng.normal(size=(40_000, 2))
    X = np.c_[x, category]
    y = 3 * x[:, 0] + 2 * np.sin(2 * x[:, 1]) + rng.normal(size=levels)[category]
    model = regressor(n_estimators=150, max_depth=5, categorical_features=[2])
    model.fit(X[:32_000], y[:32_000] + 0.3 * rng.normal(size=32_000))
    assert root_mean_squared_error(y[32_000:], model.predict(X[32_000:])) < limit


@pytest.mark.parametrize("levels", [12, 200])
def test_a_category_that_matters_only_with_another_column(regressor, levels):
    rng = np.random.default_rng(0)
    category, x = rng.integers(levels, size=30_000), rng.choice([-1.0, 1.0], 30_000)
    X, y = np.c_[x, category], x * (0.3 + rng.choice([-1.0, 1.0], levels)[category])
    model = regressor(n_estimators=60, categorical_features=[1]).fit(X[:20_000], y[:20_000])
    assert root_mean_squared_error(y[20_000:], model.predict(X[20_000:])) < 0.05


def test_many_categories_that_decide_among_many_classes(classifier):
    rng = np.random.default_rng(0)
    category = rng.integers(600, size=8000)
    X, y = category[:, None], rng.integers(40, size=600)[category]
    model = classifier(n_estimators=20, categorical_features=[0]).fit(X[:6000], y[:6000])
    assert model.score(X[6000:], y[6000:]) > 0.97


def test_the_penalty_is_the_gain_that_chance_would_give(regressor):
    rng = np.random.default_rng(0)
    category = rng.integers(30, size=6000)
    y = 0.5 * rng.normal(size=30)[category] + rng.normal(size=6000)
    free, penalised = (
        regressor(n_estimators=1, max_depth=1, categorical_features=[0], category_penalty=penalty)
        .fit(category[:, None], y)
        .get_trees()[0]
        .gain[0]
        for penalty in (0, 2)
    )
    assert free - penalised == pytest.approx(2 * 2 / np.pi * 28 * y.var(), rel=1e-3)


def test_irrelevant_columns_of_many_categories_cost_little(regressor):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(15_000, 8)), rng.integers(200, size=(15_000, 15))
    y = np.sin(x[:, :4] + x[:, 4:]).sum(axis=1) + 0.8 * rng.normal(size=15_000)

    def error(X, marked):
        model = regressor(n_estimators=50, max_leaves=57, categorical_features=marked)
        model.fit(X[:10_000], y[:10_000])
        return root_mean_squared_error(y[10_000:], model.predict(X[10_000:]))

    assert error(np.c_[x, noise], range(8, 23)) < 1.1 * error(np.c_[x, noise], None)
