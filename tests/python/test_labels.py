import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbeam
from problems import groups, saved_bytes


def objects(*labels):
    return np.fromiter(labels, object)


STORABLE = [
    np.array([True, False]),
    np.array([1, -1], np.int8),
    np.array([2**64 - 1, 2**64 - 2, 0], np.uint64),
    np.array([3.0, -0.0, 1e30], np.float32),
    np.array(["b", "", "é", "東京", 'a"\n', "\ud800"]),
    np.array([b"\xff", b"a\x00b"]),
    np.array(["2024-01-01", "1960-05-05"], "M8[ns]"),
    np.array([5, -5], "m8[D]"),
    objects(10**30, 10**30 + 1),
    objects(-1, 2**63, 2**63 + 1),
    objects("a", "a\x00"),
    objects("one", 2, 3.0),
]
UNSTORABLE = [
    objects(decimal.Decimal(1), decimal.Decimal(2)),
    objects(datetime.date(2024, 1, 1), datetime.date(2023, 1, 1)),
    objects((1, 2), (0, 5)),
    objects(np.datetime64(1, "ns"), np.datetime64(2, "ns")),
]


def fit_on(classifier, labels):
    X, group = groups([8] * len(labels))
    return classifier(learning_rate=1.0).fit(X, labels[group]), X, labels[group]


def assert_unchanged(got, want):
    assert got.dtype == want.dtype
    assert got.tolist() == want.tolist()


@pytest.mark.parametrize("labels", STORABLE + UNSTORABLE, ids=ascii)
def test_labels_come_back_unchanged(classifier, labels):
    model, X, y = fit_on(classifier, labels)
    assert_unchanged(model.predict(X), y)
    assert_unchanged(model.classes_[model.predict_proba(X).argmax(axis=1)], y)


@pytest.mark.parametrize("labels", STORABLE, ids=ascii)
def test_labels_survive_a_file(classifier, labels, tmp_path):
    model, X, y = fit_on(classifier, labels)
    model.save_model(tmp_path / "model")
    assert_unchanged(hornbeam.load_model(tmp_path / "model").predict(X), y)


@pytest.mark.parametrize("labels", UNSTORABLE, ids=ascii)
def test_labels_that_a_file_cannot_hold(classifier, labels, tmp_path):
    with pytest.raises(ValueError, match="cannot hold the class label"):
        fit_on(classifier, labels)[0].save_model(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@settings(deadline=None, derandomize=True, database=None, max_examples=60)
@given(
    st.lists(st.text(), min_size=2, max_size=4, unique=True)
    | st.lists(st.integers(), min_size=2, max_size=4, unique=True)
)
def test_classes_are_the_sorted_labels(classifier, labels):
    model = classifier(n_estimators=1).fit(np.ones((2 * len(labels), 1)), labels * 2)
    assert model.classes_.tolist() == sorted(labels)
    assert list(map(type, model.classes_.tolist())) == list(map(type, labels))


@pytest.mark.parametrize("labels", [["no", "yes"], [7, -1], [True, False], [2.0, 1.0]])
def test_the_container_of_the_labels_leaves_no_mark(classifier, labels):
    y = labels * 4
    forms = [np.array(y), objects(*y), pd.Series(y), pd.Categorical(y), pl.Series(y), pa.array(y)]
    if isinstance(y[0], str):
        forms += [np.array(y, "U20"), np.array(y, "T")]
    X = np.arange(8)[:, None]
    assert len({saved_bytes(classifier().fit(X, form)) for form in [y, *forms]}) == 1


def test_labels_in_many_blocks(classifier):
    X, group = groups([30_000, 20_000, 7])
    y = np.array([50, -3, 8])[group]
    assert np.array_equal(classifier(learning_rate=1.0, device="cpu").fit(X, y).predict(X), y)


@pytest.mark.parametrize(
    "y",
    [
        [0, 1, np.nan],
        [0, 1, None],
        ["a", "b", np.nan],
        np.ma.masked_array([0, 1, 1], [0, 0, 1]),
        np.array(["2024", "2025", "NaT"], "M8[Y]"),
        pd.array([0, 1, None], "Int64"),
        pd.array([True, False, None], "boolean"),
        pd.array(["a", "b", None], "string"),
        pd.Categorical(["a", "b", None]),
        pl.Series(["a", "b", None]),
        pa.array([0, 1, None]),
        pa.chunked_array([["a", "b", None]]).dictionary_encode(),
    ],
)
def test_missing_labels(classifier, y):
    with pytest.raises(ValueError, match="y has missing labels"):
        classifier().fit(np.eye(3), y)


@pytest.mark.parametrize("y", [[0, 1, 0.5], [0, 1, np.inf], objects(0, 1, 0.5)])
def test_continuous_targets(classifier, y):
    with pytest.raises(ValueError, match=r"continuous.*Regressor"):
        classifier().fit(np.eye(3), y)


def test_a_single_class(classifier):
    with pytest.raises(ValueError, match="only one class, spam"):
        classifier().fit(np.eye(3), ["spam"] * 3)


def test_evaluation_labels_are_numbered_as_in_training(classifier):
    X, group = groups([10, 10, 10])
    y, last = 10 * group, group == 2
    model = classifier().fit(X, y, eval_set=[(X[last], y[last].astype(float))])
    loss = -np.log(model.predict_proba(X[last])[:, 2]).mean()
    assert model.evals_result_["validation_0"]["log_loss"][-1] == pytest.approx(loss, rel=1e-5)
    for unseen in (y + 5, y.astype(str)):
        with pytest.raises(ValueError, match=r"eval_set\[1\] has labels that training did not see"):
            classifier().fit(X, y, eval_set=[(X, y), (X, unseen)])
