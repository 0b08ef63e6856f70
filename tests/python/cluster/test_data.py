"""However the rows lie on the workers, the model is that of one process."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import futures_of
from scipy import sparse

import hornbeam.dask as hd
from clusters import (
    SAMPLED,
    SMALL,
    addresses,
    assert_same_fit,
    both,
    fit_both,
    placed,
    shops,
    spread,
)
from problems import noisy, searched

# Where 3,000 rows are cut, and which workers get the partitions in turn.
LAYOUTS = {
    "one worker": ([1000], [0]),
    "two workers": ([1500], [0, 1]),
    "three, interleaved": ([400, 900, 1001, 1700, 2222, 2900], [2, 0, 1]),
    "empty and uneven": ([0, 1, 1, 2998, 3000], [0, 1, 2, 0, 2, 1]),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
class TestAnyLayoutGivesTheModelOfOneProcess:
    def test_with_sampling_and_categories(self, client, layout):
        X, y = shops()
        labels = pd.Series(np.where(y < 1, "low", np.where(X.index > 2000, "late", "high")))
        model = fit_both(client, "Classifier", SAMPLED, X, labels, layout)
        workers = model.fit_report_.workers
        assert len(workers) == len(set(layout[1]))
        assert sum(worker.rows for worker in workers) == len(X)

    def test_with_ranking(self, client, layout):
        X, y, qid = searched(300)
        fit_both(client, "Ranker", SAMPLED | {"validation_fraction": 0.2}, X, y, layout, qid=qid)

    def test_with_the_default_parameters(self, client, layout):
        X, y = shops()
        fit_both(
            client, "Regressor", {}, X[["town", "age"]], y.sample(frac=1, random_state=0), layout
        )


def test_every_argument_may_be_partitioned_in_its_own_way(client):
    (X, y), (X_valid, y_valid) = noisy(), noisy(90, seed=5)
    weights, margins = np.random.default_rng(0).uniform(size=(2, len(y)))
    ours, local = both("Regressor", n_estimators=200, early_stopping_rounds=3, learning_rate=0.5)
    local.fit(
        X,
        y,
        weights,
        [(X, y), (X_valid, y_valid)],
        [None, weights[:90]],
        margins,
        [margins, margins[:90]],
    )
    ours.fit(
        spread(client, X, [150], [0, 1]),
        spread(client, pd.Series(y), [7, 7, 390]),
        weights,
        [
            (da.from_array(X, (130, 3)), y),
            (spread(client, X_valid, [], [2]), da.from_array(y_valid, 40)),
        ],
        [None, list(weights[:90])],
        da.from_array(margins, 33),
        [margins, da.from_array(margins[:90], 50)],
    )
    assert local.n_estimators_ < 200
    assert_same_fit(ours, local)


def test_partitions_may_differ_in_categories_types_and_classes(client):
    X, y = shops(600)
    X["town"], X["age"] = X["town"].astype(object), X["age"].where(X.index != 599)
    parts = [X[a : a + 150].copy() for a in range(0, 600, 150)]
    for part in parts:
        part["town"] = part["town"].astype("category")
    parts[0]["age"] = parts[0]["age"].astype(np.int8)
    labels = np.arange(600) // 200 + (y > 2)
    ours, local = both("Classifier", **SMALL, class_weight="balanced")
    ours.fit(placed(client, parts, addresses(client)[:2]), labels)
    assert_same_fit(ours, local.fit(X, labels))


def test_a_lazy_frame_from_files(client, tmp_path):
    X, y = shops(600)
    dd.from_pandas(X.assign(y=y), 5).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    frame = frame[frame["age"] > 9]
    ours, local = both("Regressor", **SMALL, monotone_constraints={"size": 1})
    whole = frame.compute()
    ours.fit(frame.drop(columns="y"), frame["y"])
    assert_same_fit(ours, local.fit(whole.drop(columns="y"), whole["y"]))
    narrow = frame[["size"]].fillna(0)  # Dask would read several files of this at once.
    scored = frame.assign(predicted=ours.fit(narrow, frame["y"]).predict(narrow)).compute()
    np.testing.assert_array_equal(scored["predicted"], ours.predict(whole[["size"]]))


def test_persisted_partitions_are_not_stored_again(client):
    X, y = shops(60)
    held = {"X": spread(client, X, [30]), "y": spread(client, y.to_numpy(), [30])}
    found = hd._partitions.as_futures(client, hd._partitions.partitions_of(held))
    for futures, collection in zip(found, held.values(), strict=True):
        assert {each.key for each in futures} == {each.key for each in futures_of(collection)}


def test_sparse_blocks_soft_labels_and_several_targets(client):
    X, y = noisy()
    shares = np.where(np.arange(len(y)) < 70, 1, 1 / (1 + np.exp(y)))
    thin = sparse.csr_matrix(np.where(X > 1, (4 * X).round(), 0))
    params = SMALL | {"objective": "logistic", "categorical_features": [1]}
    fit_both(client, "Classifier", params, thin, shares, ([70, 150, 250], [0, 1]))
    fit_both(
        client, "Regressor", SMALL, X, np.column_stack([y, shares]), eval_set=[(X[:9], X[:9, :2])]
    )


def test_only_divided_queries_move(client):
    X, y, _ = searched(30)
    qid = np.repeat([f"query {number}" for number in range(30)], 10)
    ours, local = both("Ranker", **SMALL)
    arguments = {"eval_set": [(X, y)], "eval_qid": [qid]}
    ours.fit(spread(client, X, [103, 208]), y, qid=dd.from_pandas(pd.Series(qid), 4), **arguments)
    assert_same_fit(ours, local.fit(X, y, qid=qid, **arguments))
    assert [worker.rows for worker in ours.fit_report_.workers] == [100, 110, 90]
