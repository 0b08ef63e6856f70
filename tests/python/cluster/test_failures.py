"""Bad input, errors on a worker and interruptions reach the caller, and leave nothing behind."""

import _thread
import concurrent.futures
import time

import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Future, wait

import hornbeam
import hornbeam.dask as hd
from clusters import (
    SMALL,
    addresses,
    assert_nothing_is_left,
    assert_same_fit,
    await_running,
    both,
    spread,
)
from problems import noisy


def test_bad_input_is_named(client, tmp_path):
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
def test_one_workers_error_reaches_the_caller_and_is_not_retried(client, rows, tmp_path):
    def objective(y, raw):
        if len(y) == rows and raw.any():
            (tmp_path / "tried").touch(exist_ok=False)
            raise ConnectionError("the objective's own")
        return raw - y, np.ones_like(y)

    X, y = noisy()
    with pytest.raises(ConnectionError, match="the objective's own"):
        hd.Regressor(**SMALL, objective=objective).fit(spread(client, X, [100, 230]), y)


def test_a_cards_failure_is_a_restart_under_auto_alone(client, tmp_path):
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


def test_a_paused_worker_is_not_awaited_for_ever(client, monkeypatch):
    def pause_above(share, dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = share

    monkeypatch.setattr(hd._cluster, "PATIENCE_SECONDS", 0.3)
    X, y = noisy()
    table, worker = spread(client, X, [200]), addresses(client)[1]
    beside = spread(client, y, [200])
    wait([table, beside])
    client.run(pause_above, 1e-9, workers=[worker])
    try:
        await_running(client, 2)
        for targets in y, beside:
            with pytest.raises(hd.WorkerLost, match="short of memory"):
                hd.Regressor(**SMALL).fit(table, targets)
    finally:
        client.run(pause_above, 0.8, workers=[worker])
        await_running(client, 3)


def test_a_callbacks_error_ends_the_fit(client):
    X, y = noisy()
    with pytest.raises(ZeroDivisionError):
        hd.Regressor(**SMALL).fit(spread(client, X, [99, 200]), y, callbacks=lambda _: 1 / 0)


@pytest.mark.parametrize("cuts", [[], [99, 200]])
def test_ctrl_c_keeps_the_finished_rounds(client, cuts, tmp_path):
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


def test_a_fit_ends_when_its_client_has_gone(client):
    X, y = noisy()

    def vanish(progress):
        client.cancel(
            [f for f in map(Future, client.futures) if "hornbeam" in str(f.key)], force=True
        )
        assert_nothing_is_left(client)
        raise EOFError

    with pytest.raises(EOFError):
        hd.Regressor(**SMALL).fit(spread(client, X, [99, 200]), y, callbacks=vanish)
