"""Prediction's short cuts, each against the plain route: one row, dicts, chunks and score."""

import collections
import datetime as dt
import decimal
import enum
import functools
import inspect
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.metrics import accuracy_score

import hornbeam
from containers import CONTAINERS
from hornbeam._inputs import _chunks, _few_rows
from hornbeam._params import _parameters
from hornbeam._predicting._prediction import prediction_params

ROWS = 400
DAY = dt.datetime(2024, 1, 1)
ODD_VALUES = [
    *(None, np.nan, np.inf, -0.0, 1, True, 2.0, 0.1, -1, 2**60 + 1, 10**400, 1j, pd.NA, pd.NaT),
    *(np.float32(0.1), np.float64(2), np.int64(2**60 + 1), np.float16(1), decimal.Decimal(3)),
    *("b", "1", "", b"b", np.str_("c"), DAY, DAY.date(), dt.timedelta(3), object()),
]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)

    def with_nulls(values):
        return pa.array(values, mask=random.random(ROWS) < 0.1)

    def drawn(values):
        return with_nulls(random.choice(np.array(values), ROWS))

    return pa.table(
        {
            "double": with_nulls(random.normal(size=ROWS)),
            "whole": with_nulls(random.integers(-5, 5, ROWS)),
            "single": with_nulls(random.normal(size=ROWS).astype(np.float32)),
            "flag": drawn([True, False]),
            "text": drawn(["a", "b", "c", ""]),
            "listed": drawn(["b", "x", "y"]).dictionary_encode(),
            "counted": drawn([0, 1, 2, 3]),
            "coded": drawn([0.1, 2.0, 3.0, 2.0**60]),
            "when": with_nulls(
                np.datetime64(DAY) + random.integers(-9e9, 9e9, ROWS).view("m8[us]")
            ),
            "blank": pa.nulls(ROWS, pa.float64()),
        }
    )


@pytest.fixture(scope="module")
def model(table):
    codes = [pd.factorize(column)[0] for _, column in table.to_pandas().items()]
    y = np.sin(codes).sum(axis=0)
    return hornbeam.Regressor(
        n_estimators=60, max_depth=5, category_penalty=0, categorical_features=["counted", "coded"]
    ).fit(table, y)


def outcome(call, X):
    try:
        return call(X).tobytes()
    except (TypeError, ValueError) as error:
        return type(error), str(error)


def assert_short_cut_changes_nothing(call, inputs, monkeypatch):
    quick = [outcome(call, X) for X in inputs]
    with monkeypatch.context() as patch:
        patch.setattr(_few_rows, "read_row", lambda *_: None)
        patch.setattr(_few_rows, "category_numbers", lambda *_: None)
        assert quick == [outcome(call, X) for X in inputs]
    return quick


def test_the_model_reads_every_column(model):
    assert model.feature_importances_[:-1].all()


@pytest.mark.parametrize("rows", [1, 8])
@pytest.mark.parametrize("container", CONTAINERS)
def test_a_few_rows_have_the_bits_that_they_have_in_a_batch(model, table, container, rows):
    assert ROWS > _few_rows.MOST_ROWS
    expected, shares = model.predict(table), model.shap_values(table)
    for order in (table.column_names, table.column_names[::-1]):
        for row in range(25):
            place = slice(row, row + rows)
            frame = CONTAINERS[container](table.select(order)[place])
            np.testing.assert_array_equal(model.predict(frame), expected[place])
            np.testing.assert_array_equal(model.shap_values(frame), shares[place])


@pytest.mark.parametrize("unused", [0, 300])
@pytest.mark.parametrize("container", ["pandas", "polars", "Arrow table"])
def test_a_few_rows_may_have_several_dictionaries(model, table, container, unused):
    spare = [f"unused {index}" for index in range(unused)]
    chunks = [
        pa.DictionaryArray.from_arrays(codes, [*levels, *spare])
        for codes, levels in (([1, None, 0], ["x", "b"]), ([0, 1, 2], ["y", "new", "x"]))
    ]
    encoded, plain = (
        table[:6].set_column(5, "listed", column)
        for column in (pa.chunked_array(chunks), pa.array(["b", None, "x", "y", "new", "x"]))
    )
    found = model.shap_values(CONTAINERS[container](encoded))
    np.testing.assert_array_equal(found, model.shap_values(plain))


@pytest.mark.parametrize("rows", [1, 8])
@pytest.mark.parametrize("container", CONTAINERS)
def test_a_few_rows_with_columns_swapped_are_read_or_refused_as_ever(
    model, table, container, rows, monkeypatch
):
    random, names = np.random.default_rng(1), table.column_names
    frames = []
    for row in range(40):
        renamed, (a, b) = list(names), random.choice(len(names), 2, replace=False)
        renamed[a], renamed[b] = names[b], names[a]
        frames.append(CONTAINERS[container](table.slice(row, rows).rename_columns(renamed)))
    found = assert_short_cut_changes_nothing(model.predict, frames, monkeypatch)
    assert set(map(type, found)) == {bytes, tuple}


def test_any_value_in_a_dict_or_a_list_is_read_as_in_a_frame(model, table, monkeypatch):
    rows = table.to_pylist()
    changed = [
        rows[index] | {name: value}
        for name in table.column_names
        for index, value in enumerate(ODD_VALUES)
    ]
    found = assert_short_cut_changes_nothing(model.predict, changed, monkeypatch)
    assert set(map(type, found)) == {bytes, tuple}
    frames = [pd.DataFrame([row], dtype=object) for row in changed]
    assert assert_short_cut_changes_nothing(model.predict, frames, monkeypatch) == found
    lists = [[list(row.values())] for row in changed]
    assert assert_short_cut_changes_nothing(model.predict, lists, monkeypatch) == found


def test_any_value_among_a_few_rows_is_read_as_ever(model, table, monkeypatch):
    rows = table.to_pylist()
    changed = [
        [rows[index] | {name: value}, rows[index + 1]]
        for name in ("text", "counted", "coded")
        for index, value in enumerate(ODD_VALUES)
    ]
    frames = [pd.DataFrame(pair, dtype=object) for pair in changed]
    for inputs in (changed, frames, [frame.to_numpy() for frame in frames]):
        found = assert_short_cut_changes_nothing(model.predict, inputs, monkeypatch)
        assert set(map(type, found)) == {bytes, tuple}


def test_a_date_that_python_cannot_hold_is_read_from_one_row(model, table):
    far = pl.from_arrow(table[:2]).with_columns(when=pl.lit(2**62).cast(pl.Datetime("us")))
    assert model.predict(far[:1])[0] == model.predict(far)[0]


def test_dicts_of_rows_and_of_columns_are_frames(model, table):
    expected = model.predict(table)
    np.testing.assert_array_equal(model.predict(table.to_pylist()), expected)
    columns = table.to_pydict() | {"double": table["double"].to_numpy()}
    np.testing.assert_array_equal(model.predict(columns), expected)
    backwards = dict(reversed(table.to_pylist()[3].items()))
    assert model.predict(backwards).tolist() == model.predict([backwards]).tolist() == [expected[3]]
    refit = hornbeam.Regressor(n_estimators=2).fit(columns, expected)
    assert refit.feature_types_ == refit.fit(table, expected).feature_types_


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ({"a": 1}, ValueError, "missing 'b'"),
        ({"a": 1, "b": 2, "c": 3}, ValueError, "unexpected 'c'"),
        ({"a": [1, 2], "b": 2}, TypeError, "column 'b' is a int"),
        ({"a": [1, 2], "b": pd.Series([1, 2])}, TypeError, "column 'b' is a Series"),
        ({"a": [1, 2], "b": [1]}, ValueError, "columns of 1 and of 2 rows"),
        ([{"a": 1, "b": 2}, {"a": 1}], ValueError, "row 1 of X"),
        (np.zeros(2), ValueError, "Reshape your data"),
        (np.zeros((1, 3)), ValueError, "X has 3 features"),
    ],
)
def test_malformed_rows_are_refused(regressor, X, error, message):
    fitted = regressor().fit({"a": [1, 2, 3], "b": [4, 5, 6]}, [1, 2, 3])
    with pytest.raises(error, match=message):
        fitted.predict(X)


def test_a_dict_needs_a_model_with_names(regressor):
    with pytest.raises(ValueError, match="had no names"):
        regressor().fit(np.eye(2), [1, 2]).predict({"0": 1, "1": 2})


def test_categories_that_count_from_zero_are_read_as_any_others(regressor):
    codes = np.arange(300).reshape(-1, 1) % 5
    y = np.sin(codes[:, 0])
    counted, shifted = (regressor(categorical_features=[0]).fit(codes + by, y) for by in (0, 10))
    X = np.array([[0, 1, 4, 5, -1, 0.5, -0.0, np.nan, np.inf, 1e18]]).T
    for method in ("predict", "apply", "shap_values", "shap_interaction_values"):
        np.testing.assert_array_equal(getattr(counted, method)(X), getattr(shifted, method)(X + 10))
    np.testing.assert_array_equal(
        counted.shap_values(X, background=X), shifted.shap_values(X + 10, background=X + 10)
    )
    np.testing.assert_array_equal(counted.predict(sparse.csr_array(X)), counted.predict(X))


@pytest.mark.parametrize("odd", [np.nan, -0.0, 0.5, 2.0**31, -np.inf])
def test_whole_floats_are_the_categories_that_objects_are(regressor, odd):
    X = (np.arange(900.0) % 7 * 3 - 6).reshape(-1, 1)
    y = np.sin(X[:, 0])
    X[::10] = odd
    floats, objects = (regressor(categorical_features=[0]).fit(X.astype(t), y) for t in "dO")
    assert repr(floats.categories_) == repr(objects.categories_)
    np.testing.assert_array_equal(floats.predict(X), objects.predict(X.astype(object)))


@pytest.mark.parametrize("types", [("f8", "i8"), ("f4", "f4"), ("f4", "i8")])
@pytest.mark.parametrize("container", ["polars", "Arrow table"])
def test_short_numeric_frames_are_read_exactly(regressor, container, types):
    X = np.c_[np.arange(200) / 7, 2**24 + np.arange(200) % 9]
    columns = [X[:, i].astype(kind) for i, kind in enumerate(types)]
    X = np.column_stack(columns).astype(np.float64)
    X[::13] = np.nan
    frame = pa.table([pa.array(each, mask=np.isnan(X[:, 0])) for each in columns], ["a", "b"])
    fitted = regressor().fit(pd.DataFrame(X, columns=["a", "b"]), np.nan_to_num(X % 4).sum(axis=1))
    in_pieces = pa.concat_tables([frame[:50], frame[:0], frame[50:]])
    for given in (frame, in_pieces.select(["b", "a"])):
        found = fitted.predict(CONTAINERS[container](given))
        np.testing.assert_array_equal(found, fitted.predict(X))


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_jobs", 0), ("n_jobs", True), ("n_jobs", [1]), ("device", "cuda:99"), ("device", "tpu")],
)
def test_speed_parameters_are_read_anew_for_each_row(regressor, name, value):
    X = np.eye(2)
    fitted = regressor(n_jobs=1).fit(X, [1, 2])
    before = fitted.predict(X[:1]), getattr(fitted, name)
    setattr(fitted, name, value)
    with pytest.raises((ValueError, hornbeam.DeviceError), match=f"(?i){name}|cuda"):
        fitted.predict(X[:1])
    assert fitted.set_params(**{name: before[1]}).predict(X[:1]) == before[0]


def test_predicting_is_given_every_parameter_that_affects_it():
    in_table = {row.name for row in _parameters.ROWS.values() if row.affects_prediction}
    assert set(inspect.signature(prediction_params).parameters) == in_table


def test_predicting_leaves_no_mark_on_a_pickle(model, table):
    fresh = pickle.loads(pickle.dumps(model))
    before = pickle.dumps(fresh)
    fresh.predict(table[:1])
    assert pickle.dumps(fresh) == before


@pytest.fixture
def short_chunks(monkeypatch):
    def shorten(rows):
        monkeypatch.setattr(_chunks, "FEWEST_ROWS", rows)
        monkeypatch.setattr(_chunks, "_MOST_ROWS", rows)

    return shorten


CUT_CONTAINERS = CONTAINERS | {"dicts": pa.Table.to_pylist, "dict": pa.Table.to_pydict}


@pytest.mark.parametrize("container", CUT_CONTAINERS)
def test_chunks_give_the_bits_of_the_whole(model, table, container, short_chunks):
    X, margins = CUT_CONTAINERS[container](table), np.sin(np.arange(ROWS))
    expected = model.predict(table, margins)
    leaves = model.apply(table)
    short_chunks(133)  # The last has one row.
    np.testing.assert_array_equal(model.apply(X), leaves)
    np.testing.assert_array_equal(model.predict(X, margins), expected)
    with pytest.raises(ValueError, match=rf"raw scores have \({ROWS},\)"):
        model.predict(X, margins[1:])


EXPLANATIONS = {
    "plain": lambda model, X, margins, B: model.shap_values(X, margins),
    "interventional": lambda model, X, margins, B: model.shap_values(X, margins, background=B),
    "sparse": lambda model, X, margins, B: model.shap_values(X, margins, sparse=True),
    "interactions": lambda model, X, margins, B: model.shap_interaction_values(X, margins),
}


def arrays_of(found):
    if isinstance(found, list):
        return [array for each in found for array in arrays_of(each)]
    return [found.data, found.indices, found.indptr] if sparse.issparse(found) else [found]


def assert_same_arrays(found, expected):
    for array, other in zip(arrays_of(found), arrays_of(expected), strict=True):
        np.testing.assert_array_equal(array, other, strict=True)


@pytest.mark.parametrize("kind", EXPLANATIONS)
@pytest.mark.parametrize("container", CUT_CONTAINERS)
def test_chunks_are_explained_as_the_whole_is(model, table, container, kind, short_chunks):
    explain, margins = EXPLANATIONS[kind], np.sin(np.arange(ROWS))
    expected = explain(model, table, margins, table[:9])
    short_chunks(133)
    assert_same_arrays(
        explain(model, CUT_CONTAINERS[container](table), margins, table[:9]), expected
    )


LONG_INPUTS = {
    "array": lambda X: X,
    "masked": lambda X: np.ma.masked_less(X, -1),
    "CSR": sparse.csr_array,
    "nullable": lambda X: pd.DataFrame(X).astype("Float64"),
    "categories": lambda X: pd.DataFrame(X).astype({0: "category"}),
}


@pytest.mark.parametrize("container", LONG_INPUTS)
@pytest.mark.parametrize("classes", [2, 3])
def test_memory_beyond_the_output_does_not_grow(classifier, container, classes, short_chunks):
    X = np.random.default_rng(2).normal(size=(60_000, 3)).round(1)
    labels = np.array(["no", "yes", "maybe"])[(X.sum(axis=1) * 2).astype(int) % classes]
    contain = LONG_INPUTS[container]
    fitted = classifier(n_estimators=2, max_depth=3).fit(contain(X[:500]), labels[:500])
    long = contain(X)
    explanations = [
        functools.partial(explain, fitted, margins=None, B=contain(X[:9]))
        for explain in EXPLANATIONS.values()
    ]
    for method in (fitted.predict, fitted.predict_proba, *explanations):
        short_chunks(len(X))
        expected = method(long)
        short_chunks(500)
        tracemalloc.start()
        found = method(long)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert_same_arrays(found, expected)
        output = sum(array.nbytes for array in arrays_of(found))
        if not isinstance(found, np.ndarray):
            # tracemalloc counts an array twice while realloc grows it.
            output += max(array.nbytes for array in arrays_of(found))
        assert peak - output < 5 * len(X)  # One float for each row would be 8.


@pytest.mark.parametrize("labels", [[0, 1], [False, True], [1.0, 2.0], ["a", "b"], [1e9, 1e12]])
@pytest.mark.filterwarnings("ignore")
def test_score_is_scikit_learns_accuracy(classifier, labels):
    random = np.random.default_rng(3)
    X, y = random.normal(size=(97, 2)), random.choice(labels, 97)
    fitted = classifier().fit(X, y)
    others = [np.full(97, value) for value in (0.5, np.nan, np.inf, 1.0, 1, "a", b"a", None)]
    for given in (
        y,
        pd.Series(y),
        pd.Series(y, dtype="category"),
        list(y),
        y[1:],
        y[:, None],
        y.astype(object),
        *others,
    ):
        found = outcome(lambda y: np.array(fitted.score(X, y)), given)
        assert found == outcome(lambda y: np.array(accuracy_score(y, fitted.predict(X))), given)
    assert type(fitted.score(X, y)) is float
    with pytest.raises(ValueError, match=r"empty|0 sample"):
        fitted.score(X[:0], y[:0])


@pytest.mark.parametrize("kind", [enum.Enum, enum.IntEnum, enum.Flag])
def test_an_enum_member_in_a_dict_is_one_value(regressor, kind):
    red, blue = kind("Colour", "RED BLUE")
    frame = pd.DataFrame({"c": np.array([red, blue] * 20, object), "x": 1.0})
    model = regressor(categorical_features=["c"]).fit(frame, [0, 1] * 20)
    assert (
        model.predict({"c": blue, "x": 1.0}) == model.predict(frame)[1] != model.predict(frame)[0]
    )


def test_any_mapping_of_long_columns_is_read_in_chunks():
    assert _chunks.long_rows(collections.defaultdict(list, x=np.zeros(300_000)), 1, 1)
