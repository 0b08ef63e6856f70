"""Categories are matched by value, and their container leaves no mark on the model."""

import decimal
import enum
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import hornbeam
from containers import CONTAINERS
from hornbeam._inputs._schema import Schema
from problems import rmse, saved_bytes, wavy

LOOK_ALIKES = ["", " ", "nan", "None", "1", "1.0", "é", "e\u0301", "東京", 'a"b', "a\0b", "a\0c"]


def levelled(levels, rows=1200):
    """Rows that take the levels at random, and a target that tells the levels apart."""
    group = np.random.default_rng(0).integers(len(levels), size=rows)
    return [levels[index] for index in group], group * 1.0


def objects(values):
    return pd.DataFrame({"c": pd.Series(values, dtype=object)})


def chunked(values, dtype, encode=lambda array: array):
    head, tail = pa.array([values[0], *values[:7]], dtype), pa.array(values[7:], dtype)
    return pa.table({"c": pa.chunked_array([encode(head)[1:], encode(head)[:0], encode(tail)])})


@pytest.fixture(scope="module")
def exact(regressor):
    """Makes regressors that fit a small table closely."""
    return lambda **params: regressor(n_estimators=30, max_depth=6, learning_rate=0.5, **params)


def assert_one_model(make, tables, y):
    want = make().fit(tables[0], y)
    assert rmse(want.predict(tables[0]), y) < 0.2
    for table in tables[1:]:
        assert saved_bytes(make().fit(table, y)) == saved_bytes(want)
        assert np.array_equal(want.predict(table), want.predict(tables[0]))
        assert np.array_equal(want.predict(table[5:8]), want.predict(tables[0])[5:8])
    return want


@pytest.mark.parametrize("rows", [1200, 5000])
def test_strings_in_every_frame(exact, rows):
    values, y = levelled([*LOOK_ALIKES, None], rows)
    declared = ["unused", *LOOK_ALIKES[::-1]]
    codes = [-1 if value is None else declared.index(value) for value in values]
    tables = [
        objects(values),
        objects([np.nan if value is None else value.encode() for value in values]),
        *(objects(values).astype(dtype) for dtype in ("string[python]", "string[pyarrow]")),
        pd.DataFrame({"c": pd.Categorical.from_codes(codes, declared, ordered=True)}),
        *(
            pl.DataFrame({"c": values}, {"c": dtype})
            for dtype in (pl.String, pl.Categorical, pl.Enum(declared))
        ),
        pa.table(pl.DataFrame({"c": values}, {"c": pl.Enum(declared)})),
        *(chunked(values, dtype) for dtype in ("string", "large_string", "string_view", "binary")),
        chunked(values, "string", pc.run_end_encode),
        chunked(values, "string", lambda array: array.dictionary_encode("encode")),
        *(
            contain(chunked(values, "string", pc.dictionary_encode))
            for name, contain in CONTAINERS.items()
            if "pandas" not in name or "Arrow" in name
        ),
    ]
    model = assert_one_model(exact, tables, y)
    assert model.categories_[0].tolist() == sorted(LOOK_ALIKES)


def test_strings_in_every_array(exact):
    values, y = levelled(["b", "", "ü", "a"])
    column = np.array(values)[:, None]
    arrays = [column, column.astype("T"), column.astype(object), np.char.encode(column)]
    model = assert_one_model(exact, [*arrays, column.tolist()], y)
    assert np.array_equal(exact().fit(objects(values), y).predict(column), model.predict(column))


def test_a_list_keeps_the_type_of_each_column(exact):
    X = [[0.5, "1", 2**60], [1.5, "2", 2**60 + 1]]
    model = exact(categorical_features=2).fit(X, [1, 2])
    assert [None if each is None else each.tolist() for each in model.categories_] == [
        None,
        ["1", "2"],
        [2**60, 2**60 + 1],
    ]
    model = exact(categorical_features=1).fit([row[::2] for row in X], [1, 2])
    assert model.categories_[1].tolist() == [2**60, 2**60 + 1]


@pytest.mark.parametrize(
    ("levels", "dtype"),
    [
        ([-128, 127, 0, 5], "int8"),
        ([3, 4, 9], "int32"),
        ([2**63 - 1, 2**63 - 2, -(2**63), 7], "int64"),
        ([2**64 - 1, 2**64 - 2, 2**64 - 9], "uint64"),
    ],
)
@pytest.mark.parametrize("missing", [[], [None]])
def test_integers_stay_exact(exact, levels, dtype, missing):
    values, y = levelled(levels + missing)
    table = chunked(values, dtype)
    tables = [
        objects(values),
        objects([value and decimal.Decimal(value) for value in values]),
        table,
        chunked(values, dtype, pc.dictionary_encode),
        chunked(values, pa.decimal128(24, 2)),
        pd.DataFrame({"c": pd.array(values, dtype.replace("u", "U").replace("i", "I"))}),
        pl.from_arrow(table),
        pl.from_arrow(table).cast(pl.Int128),
    ]
    model = assert_one_model(lambda: exact(categorical_features="c"), tables, y)
    assert model.categories_[0].tolist() == sorted(levels)


def test_equal_numbers_match_and_strings_do_not(exact):
    values, y = levelled([3, 0, 1, -7])
    column = np.array(values)[:, None]
    arrays = [column, column.astype("f2"), np.where(column, column, -0.0), column.astype(object)]
    assert_one_model(lambda: exact(categorical_features=0), arrays, y)

    values, y = levelled([1, "1", 2.5, "1.0"])
    model = exact().fit(objects(values), y)
    assert model.categories_[0].tolist() == [1, 2.5, "1", "1.0"]
    assert model.predict(objects([1.0, "1", True])) == pytest.approx([0, 1, 0], abs=0.1)


def test_intervals_and_enumerations_go_by_their_text(exact):
    frame = pd.DataFrame({"c": pd.cut([1, 7], [0, 5, 10, 15])})
    for X in (frame, pa.table(frame)):
        assert exact().fit(X, [1, 2]).categories_[0].tolist() == ["(0, 5]", "(5, 10]"]
    colours = enum.Enum("Colour", {"RED": "red", "BLUE": "blue"}, type=str)
    assert exact().fit(objects(list(colours)), [1, 2]).categories_[0].tolist() == ["blue", "red"]


@pytest.mark.parametrize("missing", [[], [None]])
def test_unseen_is_missing(exact, missing):
    values, y = levelled([*"bdfh", *missing])
    model = exact().fit(objects(values), y)
    got = model.predict(objects([None, "a", "e", "z", "d"]).astype("category"))
    assert len(set(got[:4])) == 1
    assert got[4] == pytest.approx(1, abs=0.1)


def test_thousands_of_categories(regressor):
    group = np.random.default_rng(0).permutation(np.arange(60_000) % 2000)
    y = np.random.default_rng(1).choice([-1.0, 1.0], 2000)[group]
    X = objects([f"k{index}" for index in group])
    assert rmse(regressor(n_estimators=30, learning_rate=0.3).fit(X, y).predict(X), y) < 0.3


def test_an_identifier_does_little_harm(regressor):
    X, y = wavy(6000)
    noisy = y + np.random.default_rng(1).normal(size=len(y))
    frame = pd.DataFrame(X).assign(
        id=np.random.default_rng(2).integers(1000, size=6000).astype(str)
    )
    make = regressor(n_estimators=60, learning_rate=0.1, max_depth=5).fit
    without, with_id = (
        rmse(make(table[:4000], noisy[:4000]).predict(table[4000:]), y[4000:])
        for table in (X, frame)
    )
    assert with_id < 1.3 * without


def test_a_few_rows_do_not_pay_for_the_vocabulary(regressor):
    frame = pd.DataFrame({"c": pd.Categorical([f"k{index}" for index in range(50_000)])})
    model = regressor(n_estimators=1).fit(frame, np.arange(50_000))
    for few in (frame[-3:], pa.table(frame)[-3:], pl.from_pandas(frame)[-3:]):
        model.predict(few)
        tracemalloc.start()
        model.predict(few)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 40_000


@pytest.mark.parametrize(
    "marks", ["b", 1, np.int8(1), ["b", 1], ("b", "c"), [False, True, False], np.arange(3) == 1]
)
def test_ways_to_mark_a_column(regressor, marks):
    X = pd.DataFrame({"a": [1, 2], "b": [3, 4], "c": ["x", "y"]})
    model = regressor(categorical_features=marks).fit(X, [1, 2])
    assert [each is not None for each in model.categories_] == [False, True, True]


@pytest.mark.parametrize("marks", ["z", 2, -1, 0.0, True, [True], [0, True], [[0]], {"a": False}])
def test_bad_marks(regressor, marks):
    with pytest.raises(ValueError, match="categorical_features"):
        regressor(categorical_features=marks).fit(pd.DataFrame({"a": [1], "b": [3]}), [1])


SAMPLES = {
    "strings": pa.array(["1", "2"]),
    "numbers": pa.array([1, 2]),
    "dates": pa.array([1, 2], pa.timestamp("ms")),
    "durations": pa.array([1, 2], pa.duration("ms")),
    "times of day": pa.array([1, 2], pa.time64("us")),
}


@pytest.mark.parametrize("marks", [None, 0])
@pytest.mark.parametrize("container", CONTAINERS)
def test_another_kind_is_refused_unless_all_is_missing(regressor, container, marks):
    def frame(values):
        return CONTAINERS[container](pa.table({"c": values}))

    for trained, values in SAMPLES.items():
        model = regressor(categorical_features=marks).fit(frame(values), [1, 2])
        for given, others in SAMPLES.items():
            nothing = frame(pa.nulls(2, others.type))
            assert np.array_equal(model.predict(nothing), model.predict([[np.nan]] * 2))
            assert model.predict(frame(others)[:0]).shape == (0,)
            if given != trained:
                with pytest.raises(ValueError, match=f"'c' of X holds {given}, but .* {trained}"):
                    model.predict(frame(others))


def test_declared_numbers_can_be_read_as_numbers(exact):
    X = pd.DataFrame({"c": [30, 10, 20] * 20})
    model = exact().fit(X, X["c"])
    assert np.array_equal(model.predict(X.astype("category")), model.predict(X))


def test_files_and_pickles_keep_the_vocabulary(exact, tmp_path):
    values, y = levelled([*LOOK_ALIKES, "\ud800", 10**30, 0.1, np.inf])
    X = objects(values).assign(day=pd.Timestamp("2024-01-01"), nothing=None)
    model = exact().fit(X, y)
    model.save_model(tmp_path / "model")
    for copy in (hornbeam.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict(X), model.predict(X))
        assert saved_bytes(copy) == saved_bytes(model)


def test_continued_training_appends_categories(regressor):
    first, y = levelled(list("db"))
    model = regressor(warm_start=True).fit(objects(first), y)
    later, y = levelled(list("cad"))
    model.set_params(n_estimators=40, learning_rate=0.5).fit(objects(later), y)
    assert model.categories_[0].tolist() == list("bdac")
    assert rmse(model.predict(objects(later)), y) < 0.1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("feature_names", '["a"]'),
        ("feature_names", '["a", "a"]'),
        ("feature_names", "[" * 100_000),
        ("feature_kinds", '[[2, "time"]]'),
        ("feature_kinds", '[[0, "time"]]'),
        ("feature_kinds", '[[1, "colour"]]'),
        ("feature_kinds", "3"),
        ("feature_categories", '[[1, {"kind": "number", "values": []}]]'),
        ("feature_categories", '[[0, {"kind": "number", "values": [1, 1.0]}]]'),
        ("feature_categories", '[[0, {"kind": "number", "values": [null]}]]'),
        ("feature_categories", "[[0, {}]]"),
    ],
    ids=lambda value: value[:30],
)
def test_a_damaged_description_is_refused(name, text):
    with pytest.raises(ValueError, match="damaged"):
        Schema.from_attributes({name: text}, 2, [0])
