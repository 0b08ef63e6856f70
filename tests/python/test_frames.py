import datetime
import decimal
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from problems import saved_bytes, wavy

CONTAINERS = {
    "pandas": lambda table: table.to_pandas(),
    "pandas, nullable": lambda table: table.to_pandas().convert_dtypes(),
    "pandas, Arrow-backed": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda table: pl.from_arrow(table, rechunk=False),
    "Arrow table": lambda table: table,
    "Arrow batch": lambda table: table.combine_chunks().to_batches()[0],
}


@pytest.fixture(params=CONTAINERS)
def contain(request):
    return CONTAINERS[request.param]


def named(X, names="abcd"):
    return pa.table(list(X.T.copy()), names=list(names))


@pytest.mark.parametrize("share_missing", [0, 0.2, 1])
@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int32", "uint64", "float16", "float32", "float64"]
)
def test_a_sliced_and_chunked_column_with_nulls(regressor, contain, dtype, share_missing):
    rng = np.random.default_rng(0)
    values = rng.integers(2 if dtype == "bool" else 100, size=203).astype(dtype)
    missing = rng.random(203) < share_missing
    whole = pa.table({"x": pa.array(values, mask=missing), "other": rng.random(203)})
    table = pa.concat_tables([whole.slice(3, 50), whole.slice(53, 0), whole.slice(53)])
    plain = np.c_[np.where(missing, np.nan, values.astype(float)), whole["other"]][3:]
    y = np.nan_to_num(plain[:, 0], nan=-5) + plain[:, 1]

    frame = contain(table)
    model, want = regressor().fit(frame, y), regressor().fit(plain, y)
    np.testing.assert_equal(model.get_trees(), want.get_trees())
    assert np.array_equal(model.predict(frame), want.predict(plain))


def test_decimals_and_columns_of_no_type(regressor, contain):
    decimals = [decimal.Decimal("1.25"), None, decimal.Decimal("-3.50"), decimal.Decimal("8.00")]
    frame = contain(pa.table({"price": decimals, "blank": pa.nulls(4)}))
    plain = np.c_[[1.25, np.nan, -3.5, 8], np.full(4, np.nan)]
    got, want = (regressor().fit(X, [1, 2, 4, 8]).get_trees() for X in (frame, plain))
    np.testing.assert_equal(got, want)


def test_the_file_does_not_depend_on_the_container(classifier, contain):
    X, y = wavy()
    labels = np.where(y > 0, "high", "low")
    want = classifier().fit(pd.DataFrame(X, columns=list("abcd")), labels, np.abs(y))
    extras = contain(pa.table({"y": labels, "weight": np.abs(y)}))
    got = classifier().fit(contain(named(X)), extras["y"], extras["weight"])
    assert saved_bytes(got) == saved_bytes(want)


@pytest.mark.parametrize("container", ["pandas", "polars", "Arrow table"])
def test_the_frame_is_not_copied(regressor, container):
    X = np.random.default_rng(0).random((20_000, 26), dtype=np.float32)
    frame = CONTAINERS[container](named(X, "abcdefghijklmnopqrstuvwxyz"))
    model = regressor(n_estimators=1, device="cpu").fit(frame, X[:, 0])
    tracemalloc.start()
    model.fit(frame, X[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_columns_are_matched_by_name(regressor, contain):
    X, y = wavy()
    frame, reordered = contain(named(X)), contain(named(X[:, ::-1], "dcba"))
    model = regressor().fit(frame, y, eval_set=[(frame, y), (reordered, y), (X, y)])
    assert model.feature_names_in_.tolist() == list("abcd")
    assert np.array_equal(model.predict(reordered), model.predict(X))
    first, *others = model.evals_result_.values()
    assert others == [first, first]


@pytest.mark.parametrize(
    ("names", "complaint"),
    [("abc", "missing 'd'$"), ("abcde", "unexpected 'e'$"), ("abzd", "'c'; unexpected 'z'$")],
)
def test_other_columns_are_named(regressor, contain, names, complaint):
    X, y = wavy()
    frame, other = contain(named(X)), contain(named(np.ones((len(y), len(names))), names))
    with pytest.raises(ValueError, match=complaint):
        regressor().fit(frame, y).predict(other)
    with pytest.raises(ValueError, match=rf"eval_set\[0\].*{complaint}"):
        regressor().fit(frame, y, eval_set=[(other, y)])


def test_duplicate_names(regressor):
    X, y = wavy()
    for frame in (pd.DataFrame(X, columns=list("a1b1")), named(X, "a1b1")):
        with pytest.raises(ValueError, match="'1'"):
            regressor().fit(frame, y)
    with pytest.raises(ValueError, match="duplicate columns: '1'"):
        regressor().fit(pd.DataFrame(X, columns=["a", 1, "b", "1"]), y)


@pytest.mark.parametrize("labels", [range(4), pd.MultiIndex.from_product([["a", "b"], [1, 2]])])
def test_labels_that_are_not_strings_are_matched_too(regressor, labels):
    X, y = wavy()
    frame = pd.DataFrame(X, columns=labels)
    model = regressor().fit(frame, y)
    assert np.array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(X))


def test_a_fit_on_an_array_forgets_earlier_names(regressor):
    X, y = wavy()
    model = regressor().fit(named(X), y).fit(X, y)
    assert not hasattr(model, "feature_names_in_")
    assert np.array_equal(model.predict(named(X, "wxyz")), model.predict(X))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (pa.array(["1", None]), "strings"),
        (pa.array(["a", "b"]).dictionary_encode(), "categories"),
        (pa.array([datetime.date(2024, 1, 1), None]), "dates"),
        (pa.array([1, 2], pa.timestamp("ns", "UTC")), "dates"),
        (pa.array([1, 2], pa.duration("ms")), "dates"),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_an_unsupported_column_is_named(regressor, contain, values, cause):
    with pytest.raises(ValueError, match=f"column 'odd' of X holds {cause}"):
        regressor().fit(contain(pa.table({"fine": [1, 2], "odd": values})), [1, 2])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"odd": pd.Categorical([10, 20])}),
        pd.DataFrame({"odd": [1j, 2]}),
        pd.DataFrame({"odd": pd.period_range("2024", periods=2, freq="D")}),
        pd.DataFrame({"odd": [[1], [2]]}),
        pd.DataFrame({"odd": [np.ones(2), np.ones(2)]}),
        pl.DataFrame({"odd": [[1], [2]]}),
        pa.table({"odd": [{"a": 1}, {"a": 2}]}),
    ],
)
def test_other_unsupported_columns(regressor, frame):
    with pytest.raises((TypeError, ValueError), match="column 'odd' of X holds"):
        regressor().fit(frame, [1, 2])


def test_a_lazy_frame(regressor):
    with pytest.raises(TypeError, match="collect"):
        regressor().fit(pl.LazyFrame({"a": [1, 2]}), [1, 2])
