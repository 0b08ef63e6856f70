"""Extreme targets, weights, classes and features.

Many tests have one feature with a few values, so that the answer is the mean of each group.
"""

import numpy as np
import pytest

from problems import groups, rmse, wavy


def group_means(group, y, weights=1.0):
    return np.bincount(group, weights * y) / np.bincount(group, weights * np.ones(len(y)))


def predict_groups(model, count):
    return model.predict(np.arange(count)[:, None])


@pytest.mark.parametrize("outlier", [1e6, -1e9, 1e13])
def test_an_outlier_that_no_tree_can_isolate(regressor, outlier):
    X, group = groups([40] * 8)
    y = np.sin(group) + np.random.default_rng(0).normal(size=len(group))
    y[np.argmax(group == 3)] = outlier
    model = regressor(n_estimators=60, learning_rate=0.7).fit(X, y)
    np.testing.assert_allclose(predict_groups(model, 8), group_means(group, y), 1e-4, 0.01)


@pytest.mark.parametrize("ratio", [30.0, 1000.0])
def test_heavy_tails_at_very_different_scales(regressor, ratio):
    X, group = groups([200] * 5)
    y = ratio**group * np.random.default_rng(0).lognormal(0, 2, len(group))
    model = regressor(n_estimators=60, learning_rate=0.7).fit(X, y)
    np.testing.assert_allclose(predict_groups(model, 5), group_means(group, y), rtol=0.01)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1, 1e9), (1, -1e12), (1e30, 0), (1e-30, 0), (1e250, 0), (1e-250, 0)]
)
def test_the_units_of_the_target_do_not_matter(regressor, scale, offset):
    X, y = wavy()
    model = regressor(n_estimators=20, learning_rate=0.3)
    usual = rmse(model.fit(X, y).predict(X), y)
    moved = scale * y + offset
    error = rmse((model.fit(X, moved, eval_set=[(X, moved)]).predict(X) - offset) / scale, y)
    assert error == pytest.approx(usual, rel=0.1)
    assert model.best_score_ / scale == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize("weight", [1e-200, 1 / 300, 1e8, 1e200])
def test_the_units_of_the_weights_do_not_matter(regressor, classifier, weight):
    X, y = wavy()
    weights = np.random.default_rng(0).uniform(1, 3, len(y))
    for make, target, method in ((regressor, y, "predict"), (classifier, y > 0, "predict_proba")):
        usual, scaled = (
            getattr(make(max_depth=2).fit(X, target, each), method)(X)
            for each in (weights, weight * weights)
        )
        np.testing.assert_allclose(scaled, usual, atol=1e-4)


@pytest.mark.parametrize("heavy", [1e4, 1e8, 1e11])
@pytest.mark.parametrize("heavy_groups", [1, 4])
def test_light_rows_beside_heavy_rows(regressor, heavy, heavy_groups):
    X, group = groups([100] * 6)
    y = 3.0 * (group % 2) + np.random.default_rng(0).normal(size=len(group))
    weights = np.where(group < heavy_groups, heavy, 1)
    model = regressor(n_estimators=40, learning_rate=0.5).fit(X, y, weights)
    np.testing.assert_allclose(predict_groups(model, 6), group_means(group, y), atol=0.02)


def test_rows_without_weight_have_no_say(regressor):
    X, group = groups([50] * 4)
    weights = np.arange(len(group)) % 2
    model = regressor(n_estimators=10, learning_rate=1).fit(
        X, np.where(weights, group, 1e30), weights
    )
    np.testing.assert_allclose(predict_groups(model, 4), range(4), atol=1e-6)


@pytest.mark.parametrize("values", [(0, 0), (-3.1, -3.1), (1e300, 1e300), (-1, 1), (5, 1e-3)])
def test_nothing_left_to_learn(regressor, values):
    X, group = groups([64, 64])
    model = regressor(n_estimators=200, learning_rate=1, max_depth=1)
    np.testing.assert_allclose(predict_groups(model.fit(X, np.take(values, group)), 2), values)


@pytest.mark.large
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("rare_is_first", [False, True])
def test_rare_classes(classifier, classes, rare_is_first):
    X, group = groups([150_000, 10_000, 100])
    y = np.zeros(len(group), int)
    for rare in range(1, classes):
        y[np.flatnonzero(group == 1)[rare::1000]] = rare
        y[np.flatnonzero(group == 2)[rare::10]] = rare
    y = classes - 1 - y if rare_is_first else y
    model = classifier(n_estimators=50, learning_rate=0.3).fit(X, y)
    rates = np.column_stack([group_means(group, y == label) for label in range(classes)])
    np.testing.assert_allclose(model.predict_proba([[0], [1], [2]]), rates, rtol=0.1, atol=5e-5)


@pytest.mark.large
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("params", [{}, {"reg_lambda": 0, "min_child_weight": 0}], ids=str)
def test_vanishing_hessians(classifier, classes, params):
    X, group = groups([30] * 6)
    y = group % classes
    model = classifier(n_estimators=2000, learning_rate=1, **params).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    np.testing.assert_allclose(model.predict_proba(X), np.eye(classes)[y], atol=0.01)


@pytest.mark.large
@pytest.mark.parametrize(("classes", "size"), [(40, 25), (300, 6)])
def test_many_small_classes(classifier, classes, size):
    _, y = groups([size] * classes)
    centres = np.c_[y % 17, y // 17]
    X, fresh = centres + np.random.default_rng(0).normal(0, 0.15, (2, *centres.shape))
    model = classifier(n_estimators=30, learning_rate=0.3, max_depth=4).fit(X, y)
    assert model.score(fresh, y) > 0.7


@pytest.mark.parametrize("size", [{"max_depth": 7}, {"max_depth": None, "max_leaves": 40}])
@pytest.mark.parametrize("spread", [0, 4])
def test_leaf_sizes_are_counted_in_rows(regressor, classifier, size, spread):
    X, y = wavy(1200)
    rng = np.random.default_rng(1)
    y, weights = y + rng.normal(size=len(y)), rng.lognormal(0, spread, len(y))
    for make, target in ((regressor, y), (classifier, y > 0)):
        model = make(n_estimators=3, learning_rate=1, min_samples_leaf=25, **size)
        leaves = [tree.rows[tree.feature < 0] for tree in model.fit(X, target, weights).get_trees()]
        assert all(rows.sum() == len(y) and len(rows) > 8 for rows in leaves)
        assert np.concatenate(leaves).min() == 25


@pytest.mark.large
def test_millions_of_rows_in_one_bin(regressor):
    group = np.repeat(np.arange(3, dtype=np.int8), [3_000_000, 50_000, 100])
    values = np.array([0.1, -2.3, 7e4])
    model = regressor(learning_rate=1, max_depth=2).fit(group[:, None], values[group])
    np.testing.assert_allclose(predict_groups(model, 3), values, rtol=1e-4)


@pytest.mark.parametrize(
    "values",
    [
        20240101 + np.arange(6, dtype=np.int32),
        2**53 - np.arange(6),
        1 + np.finfo(float).eps * np.arange(6),
        np.float32(1) + np.finfo(np.float32).eps * np.arange(6, dtype=np.float32),
        5e-324 * np.arange(-3, 3),
        np.array([-1.79e308, -1.7e308, -1e100, 1e100, 1.7e308, 1.79e308]),
        np.array([-np.inf, -1.79e308, 0, 1.79e308, np.inf, np.nan]),
        np.array([-np.inf, np.inf]),
        np.array([np.inf, np.nan]),
        np.array([4.0, np.nan]),
    ],
    ids=lambda values: f"{values[0]}..{values[-1]}",
)
def test_distinct_feature_values_stay_apart(regressor, values):
    _, group = groups([20] * len(values))
    X, y = values[group, None], group % 2
    model = regressor(n_estimators=8, learning_rate=1, max_depth=5).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=0.01)


def test_columns_that_never_vary_are_ignored(regressor):
    X, y = wavy()
    idle = np.tile([np.nan, 3.0, np.inf], (len(y), 1))
    model = regressor().fit(np.c_[idle, X], y)
    assert np.array_equal(model.predict(np.c_[X[:, :3], X]), regressor().fit(X, y).predict(X))
    np.testing.assert_allclose(regressor().fit(idle, y).predict(X[:, :3]), y.mean(), atol=1e-6)


@pytest.mark.large
@pytest.mark.parametrize("rare", [1, -1, 0.5, np.nan])
def test_rare_values_keep_their_bins(regressor, rare):
    X = np.zeros((600_000, 4), np.float32)
    if rare == 0.5:
        X[::2] = 1
    rows = np.random.default_rng(0).choice(len(X), (4, 3), replace=False)
    X[rows, np.arange(4)[:, None]] = rare
    y = np.zeros(len(X))
    y[rows] = 10
    model = regressor(n_estimators=30, learning_rate=1, max_depth=8).fit(X, y)
    np.testing.assert_allclose(model.predict(X[rows.ravel()]), 10, atol=1)
