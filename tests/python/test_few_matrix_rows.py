"""A few rows of a NumPy matrix take the shortest route, and must have the bits of a batch."""

import ctypes
import ctypes.util
import pickle
import platform
import sys

import numpy as np
import pytest

import hornbeam
from hornbeam import lightgbm, xgboost

ROWS = 700
COUNTS = (1, 1, 2, 9, 0, 33, 1)  # The first call lays the model out.
LAYOUTS = {
    "C": np.array,
    "F": np.asfortranarray,
    "backwards": lambda X: np.array(X[::-1, ::-1])[::-1, ::-1],
    "unaligned": lambda X: np.frombuffer(b" " + X.tobytes(), X.dtype, offset=1).reshape(X.shape),
}


def problem(columns, classes=2):
    random = np.random.default_rng(columns)
    X = random.integers(0, 40, (ROWS, columns)).astype(float)
    X[random.random(X.shape) < 0.1] = np.nan
    noisy = np.sin(np.nan_to_num(X[:, :6])).sum(axis=1) + random.normal(size=ROWS)
    return X, noisy.argsort().argsort() * classes // ROWS


def assert_as_in_batch(predict, X, batch):
    for first, count in enumerate(COUNTS):
        found, expected = predict(X[first : first + count]), batch[first : first + count]
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.fixture(scope="module", params=[(8, 2, []), (8, 3, [1, 4]), (1500, 2, []), (400, 140, [2])])
def fitted(request):
    """The wide ones test more columns, and have more outputs, than the stack has room for."""
    columns, classes, categorical = request.param
    X, y = problem(columns, classes)
    model = hornbeam.Classifier(
        n_estimators=300 // classes,
        max_depth=4,
        colsample_bynode=1 / columns,
        min_child_weight=0,
        categorical_features=categorical,
        category_penalty=0,
    )
    return model.fit(X, y), X


@pytest.mark.parametrize(
    "dtype", ["f8", "f4", "f2", "i1", "u2", "i8", "q", "L", "?", "g", ">f8", ">i2", "O"]
)
def test_every_type_and_layout(fitted, dtype):
    model, X = fitted
    X = (X if np.dtype(dtype).kind in "fO" else np.nan_to_num(X))[:100].astype(dtype)
    # Margins keep the batch off that route.
    margins = np.broadcast_to(model.intercept_, (len(X), len(model.intercept_))).squeeze()
    batch = model.predict_proba(X.astype(float), base_margin=margins)
    for layout in LAYOUTS.values() if dtype != "O" else [np.array]:
        assert_as_in_batch(model.predict_proba, layout(X), batch)


def test_other_arrays_are_refused_as_ever(fitted):
    model, X = fitted
    model.predict(X[:1])
    for bad in (X[:1, 1:], X[0], X[0, 0, ...], X[None, :1], np.zeros(X[:1].shape, "M8[s]")):
        for predict in (model.predict, model.predict_proba):
            with pytest.raises((TypeError, ValueError), match="X"):
                predict(bad)


def test_answers_are_ordinary_arrays(fitted):
    model, X = fitted
    copied_type = pickle.loads(pickle.dumps(X[:2]))
    assert copied_type.dtype is not X.dtype
    answers = model.predict_proba(copied_type)
    np.testing.assert_array_equal(answers, model.predict_proba(X)[:2], strict=True)
    assert answers.flags == np.empty(answers.shape).flags
    references = sys.getrefcount(answers.dtype)
    for _ in range(100):
        model.predict_proba(X[:1])
    assert abs(sys.getrefcount(answers.dtype) - references) < 50


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the constant is that processor's")
def test_the_callers_rounding_changes_nothing(fitted):
    model, X = fitted
    upward, maths = 0x800, ctypes.CDLL(ctypes.util.find_library("m"))
    expected = [model.decision_function(X[row : row + 1]) for row in range(5)]
    maths.fesetround(upward)
    try:
        found = [model.decision_function(X[row : row + 1]) for row in range(5)]
        assert maths.fegetround() == upward
    finally:
        maths.fesetround(0)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob", "multi:softmax"])
def test_an_xgboost_booster_follows_its_changes(objective):
    X, y = problem(8, 3 if objective.startswith("multi") else 2)
    data = xgboost.DMatrix(X, y)
    params = {"objective": objective} | ({"num_class": 3} if y.max() > 1 else {})
    booster = xgboost.train(params, data, 3)

    def check(**options):
        batch = booster.predict(data, **options)
        assert_as_in_batch(lambda rows: booster.inplace_predict(rows, **options), X, batch)

    check()
    check(iteration_range=(1, 2))
    check(strict_shape=True)
    booster.update(data, 3)
    check()
    booster.set_param("objective", "multi:softprob" if y.max() > 1 else "binary:logitraw")
    check()


def test_the_drop_ins_round_to_float32_where_their_peers_do():
    X, y = np.repeat([[2.0**24], [2.0**24 + 2]], 30, axis=0), np.repeat([0, 1], 30)
    between = np.array([[2**24 + 1]])  # Rounds down.
    like_xgboost = xgboost.train({}, xgboost.DMatrix(X, y), 1).inplace_predict
    assert like_xgboost(between) == like_xgboost(between * 1.0) == like_xgboost(X[:1])

    booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(X - [0.5], y), 1)
    assert booster.predict(between) == booster.predict(X[:1])
    assert booster.predict(between * 1.0) == booster.predict(X[-1:]) != booster.predict(X[:1])


def test_an_xgboost_booster_takes_its_keywords_by_position():
    X, y = problem(8)
    booster = xgboost.train({"objective": "binary:logistic"}, xgboost.DMatrix(X, y), 3)
    with pytest.warns(FutureWarning, match="`iteration_range, predict_type`") as caught:
        found = booster.inplace_predict(X, (1, 2), "margin", strict_shape=True)
    assert caught[0].filename == __file__
    options = {"iteration_range": (1, 2), "predict_type": "margin", "strict_shape": True}
    np.testing.assert_array_equal(found, booster.inplace_predict(X, **options), strict=True)
    with pytest.warns(FutureWarning), pytest.raises(TypeError, match="iteration_range"):
        booster.inplace_predict(X, (1, 2), iteration_range=(0, 1))
    with pytest.raises(TypeError, match="too many"):
        booster.inplace_predict(X, *range(7))


def test_a_lightgbm_booster_reads_its_speed_parameters_anew():
    X, y = problem(8)
    booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, y), 2)
    for spelling in ("num_threads", "n_jobs"):
        booster.predict(X[:1], **{spelling: 1})
        with pytest.raises(lightgbm.basic.LightGBMError, match="num_threads"):
            booster.predict(X[:1], **{spelling: "many"})
    for spelling in ("device", "device_type"):
        booster.params[spelling] = "cpu"
        booster.predict(X[:1])
        booster.params[spelling] = "tpu"
        with pytest.raises(lightgbm.basic.LightGBMError, match="device"):
            booster.predict(X[:1])


@pytest.mark.parametrize(
    "params",
    [
        {"objective": "binary"},
        {"objective": "binary", "sigmoid": 2},
        {"objective": "multiclassova", "num_class": 2},
        {"objective": "regression", "reg_sqrt": True},
        {"objective": "binary", "boosting": "rf", "feature_fraction": 0.5},
    ],
)
@pytest.mark.parametrize("raw", [False, True])
def test_a_lightgbm_booster(params, raw):
    X, y = problem(8)
    trained = lightgbm.train(params | {"verbose": -1}, lightgbm.Dataset(X, y), 4)
    for booster in (trained, lightgbm.Booster(model_str=trained.model_to_string())):
        batch = booster.predict(X.tolist(), raw_score=raw)
        assert_as_in_batch(lambda rows, own=booster: own.predict(rows, raw_score=raw), X, batch)
