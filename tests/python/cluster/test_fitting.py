"""Callables, callbacks, continued fits, reports and devices on a cluster."""

import concurrent.futures

import dask.array as da
import numpy as np
import pytest
from distributed import get_worker
from sklearn.base import clone

import hornbeam
import hornbeam.dask as hd
from clusters import (
    SAMPLED,
    SMALL,
    addresses,
    assert_same_fit,
    both,
    fit_both,
    shops,
    spread,
    watcher,
)
from problems import noisy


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
