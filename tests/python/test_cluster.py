"""hornbeam.dask on three worker processes, against the ordinary estimators."""

import _thread
import concurrent.futures
import functools
import os
import pickle
import signal
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Future, futures_of, get_worker, wait
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hornbeam
import hornbeam.dask as hd
from clusters import (
    addresses,
    assert_nothing_is_left,
    assert_same_fit,
    await_running,
    local_cluster,
    placed,
    shops,
    spread,
)
from problems import classed, noisy, saved_bytes, searched

SMALL = {"n_estimators": 8, "max_depth": 4}
SAMPLED = SMALL | {"subsample": 0.6, "colsample_bytree": 0.8, "colsample_bynode": 0.8}
# Where 3,000 rows are cut, and which workers get the partitions in turn.
LAYOUTS = {
    "one worker": ([1000], [0]),
    "two workers": ([1500], [0, 1]),
    "three, interleaved": ([400, 900, 1001, 1700, 2222, 2900], [2, 0, 1]),
    "empty and uneven": ([0, 1, 1, 2998, 3000], [0, 1, 2, 0, 2, 1]),
}


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(3) as client:
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(3, timeout=60)
    yield cluster
    assert_nothing_is_left(cluster)


def both(kind, **params):
    return getattr(hd, kind)(**params), getattr(hornbeam, kind)(**params)


def fit_both(client, kind, params, X, y, layout=([70, 250], [0, 1, 2]), **arguments):
    """Arrays among the arguments are spread like X."""
    ours, local = both(kind, **params)
    on_cluster = functools.partial(spread, client, cuts=layout[0], homes=layout[1])
    spread_out = {
        name: on_cluster(value) if hasattr(value, "shape") else value
        for name, value in arguments.items()
    }
    ours.fit(on_cluster(X), on_cluster(y), **spread_out)
    assert_same_fit(ours, local.fit(X, y, **arguments))
    return ours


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


@pytest.mark.parametrize("step", ["merge", "random order", "random order of an array"])
def test_a_step_that_X_and_y_share_leaves_their_rows_matched(client, tmp_path, step):
    table = pd.DataFrame(noisy()[0]).add_prefix("x").assign(key=np.arange(400) % 50)
    table["y"] = np.sign(table["x0"].round())
    if step == "random order of an array":
        lazy = da.from_array(table.to_numpy(), (200, -1))
        lazy = lazy.map_blocks(lambda block: np.random.default_rng().permutation(block))
        X, y = lazy[:, :-1], lazy[:, -1]
    else:
        dd.from_pandas(table, 6).to_parquet(tmp_path)
        lazy, keys = dd.read_parquet(tmp_path), dd.from_pandas(table[["key"]][:50], 2)
        if step == "merge":
            lazy = lazy.merge(keys, broadcast=False)
        else:
            lazy = lazy.map_partitions(lambda part: part.sample(frac=1))
        X, y = lazy.drop(columns="y"), lazy["y"]
    model = hd.Regressor(n_estimators=3, learning_rate=1).fit(X, y)
    assert model.score(X, y) > 0.9
    assert hd.cross_validate(model.to_local(), X, y, cv=2)["test_score"].min() > 0.8
    # Last, because computing X alone leaves the scheduler a copy of the step that y does not share.
    assert np.ptp(model.calibrate(X, y).predict_interval(X, 0.8).compute()[0]) < 0.5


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


def test_callables(client):
    def objective(y, raw):
        return raw - y, np.ones_like(y)

    def closeness_score(y, predicted):
        return -np.median(np.abs(y - predicted)) - y[0]

    X, y = noisy()
    params = SMALL | {
        "objective": objective,
        "eval_metric": closeness_score,
        "validation_fraction": 0.2,
    }
    fit_both(client, "Regressor", params, X, y)


def test_workers_stop_together_though_a_metric_differs_between_them(client):
    first, rounds = addresses(client)[0], iter(range(99))

    def own_loss(y, predicted):
        return next(rounds) * (1 if get_worker().address == first else -1)

    X, y = noisy()
    params = {"eval_metric": own_loss, "early_stopping_rounds": 2, "validation_fraction": 0.2}
    model = hd.Regressor(**SMALL, **params).fit(spread(client, X, [200]), y)
    assert model.n_estimators_ == 1


def watcher(seen, then=lambda progress: None):
    def watch(progress):
        seen.append((progress.rounds, progress.metrics, saved_bytes(progress.get_model())))
        if progress.rounds in (2, 6):
            with pytest.raises(ValueError, match="max_bin cannot change"):
                progress.set_params(max_bin=7)
            progress.set_params(learning_rate=1 / progress.rounds)
        then(progress)
        return progress.rounds == 11

    return watch


def test_callbacks_progress_and_checkpoints_are_the_clients(client, tmp_path, capsys):
    X, y = noisy()
    ours, local = both("Regressor", n_estimators=20, validation_fraction=0.2, checkpoint_interval=4)
    seen, expected = [], []
    ours.set_params(checkpoint_path=tmp_path / "ours", verbose=True)
    ours.fit(spread(client, X, [99, 200]), y, callbacks=watcher(seen))
    local.set_params(checkpoint_path=tmp_path / "local").fit(X, y, callbacks=watcher(expected))
    assert seen == expected
    assert_same_fit(ours, local)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "local").read_bytes()
    assert "11/20" in capsys.readouterr().err


def test_continuing(client):
    X, y = shops(600)
    first = hornbeam.Regressor(**SMALL).fit(X[:200], y[:200])
    ours = fit_both(client, "Regressor", SAMPLED, X, y, init_model=first)
    local = ours.to_local()
    for model, data in (ours, spread(client, X, [300])), (local, X):
        model.set_params(warm_start=True, n_estimators=20).fit(data, y)
    assert_same_fit(ours, local)


def test_a_generator_is_drawn_from_once(client):
    X, y = noisy()
    ours = hd.Regressor(**SAMPLED, random_state=np.random.default_rng(3))
    local = hornbeam.Regressor(**SAMPLED, random_state=np.random.default_rng(3))
    assert_same_fit(ours.fit(spread(client, X, [99, 200]), y), local.fit(X, y))


def test_the_report_counts_the_traffic(client):
    report = fit_both(client, "Regressor", SMALL, *noisy(), ([100], [1, 2])).fit_report_
    assert [(each.address, each.rows) for each in report.workers] == list(
        zip(addresses(client)[1:], [100, 300], strict=True)
    )
    for worker in report.workers:
        assert SMALL["max_depth"] <= worker.messages_per_round <= SMALL["max_depth"] + 8
        assert 0 < 7 * worker.bytes_per_round < worker.bytes_sent
        assert f"{worker.address} had {worker.rows} rows on cpu, sent" in repr(report)


def test_two_fits_at_once_and_one_within_a_task(client):
    X, y = noisy()
    ours, local = both("Regressor", n_estimators=30)
    tables = [spread(client, X, [200], homes) for homes in ([0, 1], [1, 0])]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        fits = [pool.submit(clone(ours).fit, table, y) for table in tables]
        fits.append(client.submit(lambda: ours.fit(da.from_array(X, (50, 4)), y)))
        for fit in fits:
            assert_same_fit(fit.result(timeout=60), local.fit(X, y))


def test_a_worker_on_a_card_joins_the_others(client, device):
    if device == "cpu":
        pytest.skip("needs --device=cuda")
    X, y = shops(600)
    devices = {0: "cpu", 1: device, addresses(client)[2]: "cpu"}
    ours = hd.Classifier(**SAMPLED, validation_fraction=0.2, device=devices)
    ours.fit(spread(client, X, [100, 300, 450, 500]), y > 1)
    assert_same_fit(ours, clone(ours.to_local()).set_params(device="cpu").fit(X, y > 1))
    assert [each.devices for each in ours.fit_report_.workers] == [["cpu"], ["cuda:0"], ["cpu"]]


class TestPrediction:
    def test_each_method_is_lazy_and_equals_the_ordinary_one(self, client):
        X, y = shops(300)
        labels = np.array(["a", "bb", "c"])[(y > 1).astype(int) + (y > 2)]
        model = fit_both(client, "Classifier", SMALL, X, labels)
        local, frame = model.to_local(), spread(client, X, [0, 1, 200])
        for method in (
            *("predict", "predict_proba", "decision_function", "apply"),
            *("shap_values", "shap_interaction_values"),
        ):
            lazy, want = getattr(model, method)(frame), getattr(local, method)(X)
            assert (lazy.dtype, lazy.shape[1:]) == (want.dtype, want.shape[1:])
            np.testing.assert_array_equal(lazy.compute(), want, strict=True)
            np.testing.assert_array_equal(getattr(model, method)(X), want, strict=True)
        lazy = model.shap_values(frame, background=frame.partitions[1])
        np.testing.assert_array_equal(lazy.compute(), local.shap_values(X, background=X[:1]))
        weights = np.arange(300) * (np.arange(300) > 0)
        assert model.score(frame, labels, weights) == pytest.approx(local.score(X, labels, weights))
        assert sum("Question" in str(key) for key in dict(lazy.dask)) == 1
        model.predict(frame.map_partitions(lambda part: 1 / 0, meta=frame._meta))

    def test_margins_intervals_and_r2(self, client):
        X, y = noisy()
        model = fit_both(client, "Regressor", SMALL, X, y, base_margin=X[:, 0])
        local, table, margins = model.to_local(), spread(client, X, [5, 200]), X[:, 1]
        lazy = dd.from_pandas(pd.Series(margins), 3)
        model.calibrate(table, da.from_array(y), lazy)
        want = local.calibrate(X, y, margins).predict_interval(X, 0.8, margins)
        intervals = model.predict_interval(table, 0.8, lazy)
        assert intervals.shape == want.shape
        np.testing.assert_array_equal(intervals.compute(), want)
        assert model.score(table, y, y**2, lazy) == pytest.approx(local.score(X, y, y**2, margins))
        assert model.score(table, 0 * y) == local.score(X, 0 * y)
        params = SMALL | {"objective": "quantile", "quantile": [0.1, 0.5, 0.9]}
        model = fit_both(client, "Regressor", params, X, y)
        assert model.score(table, y) == pytest.approx(model.to_local().score(X, y))

    def test_ndcg(self, client):
        X, y, qid = searched()
        model = fit_both(client, "Ranker", SMALL, X, y, qid=qid)
        want = model.to_local().score(X, y, X[:, 0] ** 2, qid=qid)
        assert model.score(spread(client, X, [50, 90]), y, X[:, 0] ** 2, qid=qid) == pytest.approx(
            want
        )

    def test_pickles_files_and_clones(self, client, tmp_path):
        X, y = classed(2)
        model = fit_both(client, "Classifier", SMALL, X, y).set_params(device={0: "cpu"})
        model.save_model(tmp_path / "model")
        copies = pickle.loads(pickle.dumps(model)), hornbeam.load_model(tmp_path / "model")
        assert type(model.to_local()) is hornbeam.Classifier
        for each in (*copies, model.to_local()):
            np.testing.assert_array_equal(each.predict_proba(X), model.predict_proba(X))
        assert len(list(model.staged_predict(X))) == model.n_estimators_
        assert type(clone(model)) is hd.Classifier
        assert clone(model).get_params() == model.get_params()

    def test_bad_arguments_are_refused_at_once(self, client):
        X, y = noisy()
        model, table = fit_both(client, "Regressor", SMALL, X, y), da.from_array(X)
        for call, message in (
            (lambda: model.predict(table[:, :3]), "has 3 features"),
            (lambda: model.predict(table[:, 0]), "must be a 2d array"),
            (lambda: model.predict(table, y[1:]), "X has 400 rows, but base_margin has 399"),
            (lambda: model.predict_interval(table), "call calibrate"),
            (lambda: model.shap_values(table, sparse=True), "dense"),
            (lambda: model.partial_dependence(table, 0), "compute a sample"),
            (lambda: model.staged_predict(table), "compute a sample"),
        ):
            with pytest.raises((ValueError, TypeError), match=message):
                call()


class TestSearches:
    def test_a_search_has_the_results_of_one_process(self, client):
        X, y = classed(3, 200)
        estimator = make_pipeline(StandardScaler(), hornbeam.Classifier())
        grid = {"classifier__n_estimators": [2, 5], "classifier__max_depth": [-5, 2, 3]}
        options = {"cv": 2, "return_predictions": "predict_proba", "return_train_score": True}
        with pytest.warns(Warning, match="fits failed|non-finite"):
            ours, local = (
                library.GridSearchCV(estimator, grid, **options).fit(data, y)
                for library, data in ((hd, da.from_array(X, (50, 4))), (hornbeam, X))
            )
        for name in filter(lambda name: name.endswith("_score"), local.cv_results_):
            np.testing.assert_array_equal(ours.cv_results_[name], local.cv_results_[name])
        np.testing.assert_array_equal(ours.best_predictions_, local.best_predictions_)
        assert saved_bytes(ours.best_estimator_[-1]) == saved_bytes(local.best_estimator_[-1])

    def test_folds_run_on_the_workers(self, client):
        X, y = noisy()
        estimator = hornbeam.Regressor(**SMALL)
        options = {"cv": 6, "return_estimator": True, "scoring": lambda *_: os.getpid()}
        ours, local = (each.cross_validate(estimator, X, y, **options) for each in (hd, hornbeam))
        assert set(ours["test_score"]) == set(client.run(os.getpid).values())
        assert list(map(saved_bytes, ours["estimator"])) == list(
            map(saved_bytes, local["estimator"])
        )
        assert ours["estimator"][0].get_params() == estimator.get_params()

    def test_errors(self, client):
        X, y = noisy()
        search = hd.RandomizedSearchCV(hornbeam.Regressor(), {"max_depth": [-5]}, n_iter=1)
        with pytest.raises(ValueError, match="max_depth"):
            search.set_params(error_score="raise").fit(X, y)
        with pytest.raises(TypeError, match="ordinary estimators"):
            search.set_params(estimator=hd.Regressor()).fit(X, y)


class TestFailures:
    def test_bad_input_is_named(self, client, tmp_path):
        X, y = noisy()
        table, model = spread(client, X, [100, 200]), hd.Regressor(**SMALL)
        infinite = np.where(np.arange(400) == 321, np.inf, y)
        broken = table.map_blocks(lambda block: {}["no such file"], meta=X[:0])
        for call, message in (
            (lambda: model.fit(X, y), "For data in memory, use hornbeam.Regressor"),
            (lambda: model.to_local().fit(dd.from_array(X), y), "use hornbeam.dask"),
            (lambda: model.fit(table), "y must not be None"),
            (lambda: model.fit(table, y[1:]), "X has 400 rows, but y has 399"),
            (lambda: model.fit(table[:0], y[:0]), "X has no rows"),
            (lambda: model.fit(table, infinite), "321"),
            (lambda: model.fit(table, y, eval_set=[(table[:, :2], y)]), "has 2 features"),
            (lambda: model.fit(table, y, eval_set=[(table[:0], y[:0])]), "no rows|empty"),
            (lambda: model.fit(broken, y), "no such file"),
            (lambda: hd.Regressor(max_depth=-5).fit(table, y), "max_depth"),
            (lambda: hd.Regressor(device={"gpu": "cuda"}).fit(table, y), "no worker's name"),
            (lambda: hd.Regressor(checkpoint_path=tmp_path / "a/b").fit(table, y), "no folder"),
            (lambda: hd.Classifier().fit(table, y), "continuous"),
            (lambda: hd.Ranker().fit(table, y), "needs qid"),
            (lambda: hd.Ranker().fit(table, y, qid=np.arange(400)), "a query of its own"),
        ):
            with pytest.raises((ValueError, TypeError, KeyError, OSError), match=message):
                call()
        assert not model.__sklearn_is_fitted__()

    @pytest.mark.parametrize("rows", [100, 130, 170])
    def test_one_workers_error_reaches_the_caller_and_is_not_retried(self, client, rows, tmp_path):
        def objective(y, raw):
            if len(y) == rows and raw.any():
                (tmp_path / "tried").touch(exist_ok=False)
                raise ConnectionError("the objective's own")
            return raw - y, np.ones_like(y)

        X, y = noisy()
        with pytest.raises(ConnectionError, match="the objective's own"):
            hd.Regressor(**SMALL, objective=objective).fit(spread(client, X, [100, 230]), y)

    def test_a_cards_failure_is_a_restart_under_auto_alone(self, client, tmp_path):
        def objective(y, raw):
            if len(y) == 100 and raw.any() and not (tmp_path / "failed").exists():
                (tmp_path / "failed").touch()
                raise hornbeam.DeviceError("as a card would")
            return raw - y, np.ones_like(y)

        X, y = noisy()
        ours, local = both("Regressor", **SMALL, objective=objective, device="auto")
        assert ours.fit(spread(client, X, [100, 230]), y).fit_report_.restarts == 1
        assert_same_fit(ours, local.fit(X, y))
        (tmp_path / "failed").unlink()
        with pytest.raises(hornbeam.DeviceError, match="as a card would"):
            ours.set_params(device="cpu").fit(spread(client, X, [100, 230]), y)

    def test_a_paused_worker_is_not_awaited_for_ever(self, client, monkeypatch):
        def pause_above(share, dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = share

        monkeypatch.setattr(hd._cluster, "PATIENCE_SECONDS", 0.3)
        X, y = noisy()
        table, worker = spread(client, X, [200]), addresses(client)[1]
        wait(table)
        client.run(pause_above, 1e-9, workers=[worker])
        try:
            await_running(client, 2)
            with pytest.raises(hd.WorkerLost, match="short of memory"):
                hd.Regressor(**SMALL).fit(table, y)
        finally:
            client.run(pause_above, 0.8, workers=[worker])
            await_running(client, 3)

    def test_a_callbacks_error_ends_the_fit(self, client):
        X, y = noisy()
        with pytest.raises(ZeroDivisionError):
            hd.Regressor(**SMALL).fit(spread(client, X, [99, 200]), y, callbacks=lambda _: 1 / 0)

    @pytest.mark.parametrize("cuts", [[], [99, 200]])
    def test_ctrl_c_keeps_the_finished_rounds(self, client, cuts, tmp_path):
        def interrupt_after_a_checkpoint():
            deadline = time.monotonic() + 60
            while not (tmp_path / "saved").exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            _thread.interrupt_main()

        X, y = noisy()
        model = hd.Regressor(
            n_estimators=10**6, checkpoint_path=tmp_path / "saved", checkpoint_interval=5
        )
        with concurrent.futures.ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
            pool.submit(interrupt_after_a_checkpoint), model.fit(spread(client, X, cuts), y)
        local = hornbeam.Regressor(n_estimators=model.n_estimators_).fit(X, y)
        np.testing.assert_array_equal(model.predict(X), local.predict(X))

    def test_a_fit_ends_when_its_client_has_gone(self, client):
        X, y = noisy()

        def vanish(progress):
            client.cancel(
                [f for f in map(Future, client.futures) if "hornbeam" in str(f.key)], force=True
            )
            assert_nothing_is_left(client)
            raise EOFError

        with pytest.raises(EOFError):
            hd.Regressor(**SMALL).fit(spread(client, X, [99, 200]), y, callbacks=vanish)


def kill(client, worker):
    os.kill(client.run(os.getpid, workers=[worker])[worker], signal.SIGKILL)


class TestLostWorkers:
    @pytest.mark.parametrize(("victim", "patience"), [(0, None), (2, 50)])
    def test_the_model_curves_and_callbacks_are_unchanged(self, client, victim, patience):
        X, y = shops(900)
        params = SAMPLED | {"n_estimators": 20, "eval_metric": "auc", "validation_fraction": 0.2}
        ours, local = both(
            "Classifier", **params, checkpoint_interval=4, early_stopping_rounds=patience
        )
        seen, expected, worker = [], [], addresses(client)[victim]
        killer = watcher(seen, lambda progress: progress.rounds == 7 and kill(client, worker))
        ours.fit(spread(client, X, [300, 600]), y > 1, callbacks=killer)
        assert_same_fit(ours, local.fit(X, y > 1, callbacks=watcher(expected)))
        assert seen == expected
        assert ours.fit_report_.restarts == 1
        assert 1 < ours.fit_report_.stretches[-1].first_round <= 4

    def test_a_default_fit_keeps_its_choices_and_its_intervals(self, client):
        X, y = noisy()
        ours, local = both("Regressor", checkpoint_interval=10)
        worker = addresses(client)[1]
        killer = [lambda progress: progress.rounds == 15 and kill(client, worker)]
        ours.fit(spread(client, X, [100, 200]), y, callbacks=killer)
        assert ours.fit_report_.restarts == 1
        assert_same_fit(ours, local.fit(X, y))

    def test_restarts_are_bounded(self, client):
        def cut_off(dask_worker):
            for comm, operation in list(dask_worker._comms.items()):
                if str(operation).startswith("hornbeam"):
                    comm.abort()

        def objective(y, raw):
            get_worker().loop.add_callback(cut_off, get_worker())
            return raw - y, np.ones_like(y)

        X, y = noisy()
        with pytest.raises(hd.WorkerLost, match="gave up after 3 restarts"):
            hd.Regressor(**SMALL, objective=objective).fit(spread(client, X, [200]), y)

    def test_data_that_cannot_be_computed_again_is_an_error(self, client, monkeypatch):
        monkeypatch.setattr(hd._cluster, "PATIENCE_SECONDS", 0.3)
        X, y = noisy()
        worker = addresses(client)[1]
        pinned = spread(client, X, [200], strictly=True)
        scattered = da.from_delayed(client.scatter(X, workers=worker), X.shape, X.dtype).persist()
        wait([pinned, scattered])
        with pytest.raises(hd.WorkerLost, match="cannot compute it again"):
            hd.Regressor(**SMALL).fit(scattered, y, callbacks=lambda _: kill(client, worker))
        with pytest.raises(hd.WorkerLost, match="no worker that may compute"):
            hd.Regressor(**SMALL).fit(pinned, y)
