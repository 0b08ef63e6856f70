"""Workers that are killed or cut off in the middle of a fit."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
from distributed import get_worker, wait

import hornbeam.dask as hd
from clusters import (
    SAMPLED,
    SMALL,
    addresses,
    assert_same_fit,
    both,
    shops,
    spread,
    watcher,
)
from problems import noisy


def kill(client, worker):
    os.kill(client.run(os.getpid, workers=[worker])[worker], signal.SIGKILL)


@pytest.mark.parametrize(("victim", "patience"), [(0, None), (2, 50)])
def test_the_model_curves_and_callbacks_are_unchanged(client, victim, patience):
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


def test_a_default_fit_keeps_its_choices_and_its_intervals(client):
    X, y = noisy()
    ours, local = both("Regressor", checkpoint_interval=10)
    worker = addresses(client)[1]
    killer = [lambda progress: progress.rounds == 15 and kill(client, worker)]
    ours.fit(spread(client, X, [100, 200]), y, callbacks=killer)
    assert ours.fit_report_.restarts == 1
    assert_same_fit(ours, local.fit(X, y))


def test_a_worker_may_be_lost_while_its_targets_are_on_their_way(client, monkeypatch):
    victim = addresses(client)[1]

    def join_or_die(cuts):
        if get_worker().address == victim:
            os.kill(os.getpid(), signal.SIGKILL)
        return hd._pieces.join_cuts(cuts)

    monkeypatch.setattr(hd._layout, "join_cuts", join_or_die)
    X, y = noisy()
    ours, local = both("Regressor", **SMALL)
    assert_same_fit(ours.fit(spread(client, X, [200]), y), local.fit(X, y))
    assert ours.fit_report_.restarts == 1


def test_restarts_are_bounded(client):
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


def test_data_that_cannot_be_computed_again_is_an_error(client, monkeypatch):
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
