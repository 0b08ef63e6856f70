"""Models that Python trained, scored through the C interface. ctest runs this."""

import ctypes
import datetime

import numpy as np
import pandas as pd
import pytest

import c_library as c
import hornbeam
from hornbeam import _core

ROWS = 600
WORDS = ["red", "", 'a"\\\n/', "größe", "日本", "🌳", "nul\0l", "nan", "1"]


@pytest.fixture
def serve(tmp_path):
    def served(estimator):
        estimator.save_model(tmp_path / "model")
        return c.Model(tmp_path / "model")

    return served


def assert_same_bits(got, expected):
    assert got.shape == expected.shape
    assert got.tobytes() == expected.tobytes()


def pick(rng, values):
    return pd.Series([values[i] for i in rng.integers(len(values), size=ROWS)], dtype=object)


def every_kind(seed, unseen=False):
    rng = np.random.default_rng(seed)
    nanoseconds = np.random.default_rng(0).integers(-(2**61), 2**61, 40)
    frame = {
        "amount": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(size=ROWS)),
        "wörd\0": pick(rng, [*WORDS, None, *["new"] * unseen]),
        "raw": pick(rng, [b"\xff\xfe", b"plain", b"\x80"]),
        "many": pick(rng, [f"id{i}" for i in range(90 + 9 * unseen)]),
        "weekday": rng.integers(1 - 2 * unseen, 8 + unseen, ROWS),
        "id": pick(rng, [2**60, 2**60 + 1, -5, *[2**60 + 2] * unseen]),
        "mixed": pick(rng, [1, "1", 0.1, -np.inf, 1e300, -0.0, None]),
        "flag": rng.random(ROWS) < 0.5,
        "when": rng.choice(nanoseconds, ROWS).astype("M8[ns]"),
        "release": rng.choice(nanoseconds[:5], ROWS).astype("M8[ns]"),
        "wait": rng.integers(-(10**7), 10**7, ROWS).astype("m8[ms]"),
        "clock": pick(rng, [datetime.time(hour, 0, 0, 7 * hour) for hour in range(24)]),
        "blank": np.full(ROWS, 1.0 if unseen else np.nan),
    }
    return pd.DataFrame(frame)


def cell(model, column, value):
    """What the manual tells a caller to put in the matrix."""
    if pd.isna(value):
        return np.nan
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        value = c.seconds(value.value, 10**9)
    if isinstance(value, datetime.time):
        value = c.seconds(value.hour * 3600 * 10**6 + value.microsecond, 10**6)
    return model.code(column, value) if model.column(column).is_categorical else value


def matrix_of(model, frame):
    X = np.empty(frame.shape)
    for name in reversed(frame.columns):
        column = model.find_column(name)
        X[:, column] = [cell(model, column, value) for value in frame[name].tolist()]
    return X


@pytest.fixture(scope="module")
def classifier():
    y = np.random.default_rng(1).choice(["cat", "dog", "élan"], ROWS)
    marked = ["weekday", "id", "release"]
    model = hornbeam.Classifier(n_estimators=30, categorical_features=marked, category_penalty=0)
    model.fit(every_kind(0), y)
    assert model.feature_importances_[:-1].all()
    return model


@pytest.mark.parametrize("unseen", [False, True])
def test_every_kind_of_column_predicts_as_in_python(serve, classifier, unseen):
    model, frame = serve(classifier), every_kind(int(unseen), unseen)
    X = matrix_of(model, frame)
    assert_same_bits(model.predict(X), classifier.predict_proba(frame))
    assert_same_bits(model.predict(X.copy("F"), c.RAW), classifier.decision_function(frame))
    assert_same_bits(model.predict(X[7:8]), classifier.predict_proba(frame[7:8]))
    assert model.predict(X[:0]).shape == (0, 3)


def test_the_description_is_pythons(serve, classifier):
    model = serve(classifier)
    assert (model.summary.task, model.summary.rounds) == (1, 30)
    assert [label.spelling().decode() for label in model.classes()] == list(classifier.classes_)
    for index, categories in enumerate(classifier.categories_):
        column = model.column(index)
        name = ctypes.string_at(column.name, column.name_size).decode()
        assert name == classifier.feature_names_in_[index]
        kind = "category" if column.is_categorical else c.KINDS[column.kind]
        assert kind == classifier.feature_types_[index]
        expected = [] if categories is None else categories
        for (label, code), value in zip(model.categories(index), expected, strict=True):
            if isinstance(value, str):
                value = value.encode(errors="surrogateescape")
                assert label.spelling() == value
                assert np.isnan(label.number)
            else:
                assert label.number == float(value)
            assert code == model.code(index, value) == np.float32(code)
    assert c.KINDS[model.column(model.find_column("release")).kind] == "datetime"


@pytest.mark.parametrize(
    ("labels", "spellings", "numbers"),
    [
        ([False, True], [b"false", b"true"], [0, 1]),
        ([-3, 2**60 + 1], [b"-3", b"1152921504606846977"], [-3, 2**60]),
        ([b"a", b"\xff\xc3"], [b"a", b"\xff\xc3"], [np.nan, np.nan]),
    ],
)
def test_two_classes(serve, labels, spellings, numbers):
    X = np.arange(20.0)[:, None]
    estimator = hornbeam.Classifier(n_estimators=3).fit(X, np.repeat(labels, 10))
    model = serve(estimator)
    assert [label.spelling() for label in model.classes()] == spellings
    np.testing.assert_array_equal([label.number for label in model.classes()], numbers)
    assert_same_bits(model.predict(X), estimator.predict_proba(X)[:, 1])
    assert model.column(0).name is None


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_numeric_categories_stand_for_themselves_across_blocks(serve, dtype):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 6, (9000, 1100), np.int8).astype(dtype)
    margins = rng.normal(size=(len(X), 2))
    estimator = hornbeam.Regressor(n_estimators=3, categorical_features=range(X.shape[1]))
    estimator.fit(X[:50], X[:50, -2:] % 2, base_margin=margins[:50])
    X[::7] = 0
    assert_same_bits(serve(estimator).predict(X, c.RAW, margins), estimator.predict(X, margins))


def test_codes_survive_a_float(serve):
    frame = every_kind(0)[["id", "mixed", "many"]]
    y = np.random.default_rng(0).normal(size=ROWS)
    estimator = hornbeam.Regressor(n_estimators=9, categorical_features="id", category_penalty=0)
    model = serve(estimator.fit(frame, y))
    X = matrix_of(model, frame).astype(np.float32)
    assert_same_bits(model.predict(X), estimator.predict(frame))


def test_what_would_be_silently_wrong_is_refused(serve, classifier):
    model = serve(classifier)
    X = matrix_of(model, every_kind(0)[:1])
    many, weekday = model.find_column("many"), model.find_column("weekday")
    for name, value, cause in [
        ("many", 3, "its categories are strings"),
        ("raw", X[0, many], "not one of its own"),
        ("id", 2**60, "a double cannot hold"),
    ]:
        wrong = X.copy()
        wrong[0, model.find_column(name)] = value
        with pytest.raises(c.Failure, match=f'"{name}".*{cause}'):
            model.predict(wrong)
    with pytest.raises(c.Failure, match="a float would round"):
        model.predict(X.astype(np.float32))
    with pytest.raises(c.Failure, match="not strings"):
        model.code(weekday, "3")
    with pytest.raises(c.Failure, match="are strings"):
        model.code(many, 3)

    X = np.array([[0.1], [0.2]])
    model = serve(hornbeam.Regressor(n_estimators=1, categorical_features=0).fit(X, [0, 1]))
    with pytest.raises(c.Failure, match="a float cannot hold"):
        model.predict(X.astype(np.float32))


@pytest.mark.parametrize(
    ("attribute", "text"),
    [
        *[("feature_names", text) for text in ["", '["a"]', '["a", "a"]', '["a", 1]', '["a", "b']],
        *[("feature_names", text) for text in ['["a", "\\u12"]', '["a", "\\x"]', '["a", "b"] 1']],
        ("feature_names", "[" * 100),
        *[("feature_kinds", text) for text in ['[[2, "time"]]', '[[0, "time"]]', "[[1]]", "3"]],
        ("feature_kinds", '[[1, "colour"]]'),
        ("feature_categories", '[[1, {"kind": "number", "values": []}]]'),
        ("feature_categories", '[[0, {"kind": "number", "values": [1, 1.0]}]]'),
        ("feature_categories", '[[0, {"kind": "number", "values": [null]}]]'),
        ("feature_categories", "[[0, {}]]"),
        ("classes", '{"dtype": "int64", "values": [1, 2, 3]}'),
        ("parameters", "categorical_features=[5]"),
    ],
)
def test_both_readers_refuse_a_damaged_description(tmp_path, attribute, text):
    path = tmp_path / "model"
    hornbeam.Classifier(n_estimators=1, categorical_features=0).fit(np.eye(2), [0, 1]).save_model(
        path
    )
    _core.Ensemble.load(path).save(path, {attribute: text})
    with pytest.raises(c.Failure, match=f'"{attribute}" is damaged'):
        c.Model(path)
    with pytest.raises(ValueError, match="attributes"):
        hornbeam.load_model(path)


def test_statuses(tmp_path, serve, classifier):
    serve(classifier)
    whole = (tmp_path / "model").read_bytes()
    model = c.Model(whole)
    X = matrix_of(model, every_kind(0)[:1])
    for value in (b"2", b"-1", b"None"):
        c.call("set_parameter", model.handle, b"n_jobs", value)
    for status, cause, action in [
        (c.FILE_ERROR, "absent", lambda: c.Model(tmp_path / "absent")),
        (c.INPUT_ERROR, "truncated", lambda: c.Model(whole[:-1])),
        (c.INPUT_ERROR, "path is NULL", lambda: c.get(ctypes.c_void_p, "load_file", None)),
        (c.INPUT_ERROR, "model is NULL", lambda: c.get(c.Summary, "get_summary", None)),
        (c.INPUT_ERROR, "summary is NULL", lambda: c.call("get_summary", model.handle, None)),
        (c.INPUT_ERROR, "no column 13", lambda: model.column(13)),
        (c.INPUT_ERROR, "no column -1", lambda: model.code(-1, 1)),
        (c.INPUT_ERROR, 'no column "x"', lambda: model.find_column("x")),
        (c.INPUT_ERROR, "12 columns", lambda: model.predict(X[:, 1:])),
        (c.INPUT_ERROR, "scale", lambda: model.predict(X, 2)),
        (c.INPUT_ERROR, "at least 1", lambda: c.seconds(1, 0)),
        (c.DEVICE_ERROR, ".", lambda: c.call("set_parameter", model.handle, b"device", b"cuda:99")),
    ]:
        with pytest.raises(c.Failure, match=cause) as raised:
            action()
        assert raised.value.status == status
    assert_same_bits(model.predict(X), classifier.predict_proba(every_kind(0)[:1]))


def test_the_version_is_the_packages():
    assert c.library.hornbeam_version().decode() == hornbeam.__version__


def test_a_model_from_lightgbm_keeps_its_ways_of_reading_values(serve, tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 6, (ROWS, 2)).astype(float)
    data = lightgbm.Dataset(
        abs(X) * [1, -1], (X[:, 0] % 2) + (X[:, 1] == 0), categorical_feature=[0]
    )
    params = {"zero_as_missing": True, "min_data_per_group": 1, "num_threads": 1, "verbose": -1}
    peer = lightgbm.train(params, data, 3)
    peer.save_model(tmp_path / "peer")
    served = serve(hornbeam.load_model(tmp_path / "peer"))
    X[:, 0] += rng.random(ROWS)
    assert_same_bits(served.predict(X), peer.predict(X))
    with pytest.raises(c.Failure, match="not a hornbeam model"):
        c.Model(tmp_path / "peer")
