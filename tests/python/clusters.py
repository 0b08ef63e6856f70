"""Clusters on loopback, and data that is spread over their workers as a test wishes."""

import contextlib
import functools
import itertools
import logging
import time
from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import hornbeam
import hornbeam.dask as hd
from problems import saved_bytes

SMALL = {"n_estimators": 8, "max_depth": 4}
SAMPLED = SMALL | {"subsample": 0.6, "colsample_bytree": 0.8, "colsample_bynode": 0.8}


@contextlib.contextmanager
def local_cluster(workers, **options):
    # Either of these would move partitions that a test has placed.
    still = {"work-stealing": False, "active-memory-manager.start": False}
    with (
        dask.config.set({f"distributed.scheduler.{name}": on for name, on in still.items()}),
        # Dask would look up the route to a public address, only to name its threaded workers.
        mock.patch("distributed.comm.inproc.get_ip", return_value="127.0.0.1"),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=None if options.get("protocol") == "inproc" else "127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            **options,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def addresses(client):
    """In the order of the workers' names, which a restart keeps."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return sorted(workers, key=lambda address: workers[address]["name"])


def await_running(client, workers):
    """Until just that many are not paused."""
    deadline = time.monotonic() + 20
    while client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.running)) != workers:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def spread(client, data, cuts, homes=(0, 1, 2), strictly=False):
    """A collection that is cut before the rows in `cuts`, and dealt to the workers in `homes`."""
    workers, edges = addresses(client), [0, *cuts, data.shape[0]]
    is_pandas = isinstance(data, pd.DataFrame | pd.Series)
    parts = [(data.iloc if is_pandas else data)[a:b] for a, b in itertools.pairwise(edges)]
    return placed(client, parts, [workers[home] for home in homes], strictly)


def placed(client, parts, workers, strictly=False):
    futures = [
        client.submit(
            lambda part=part: part, workers=at, allow_other_workers=not strictly, pure=False
        )
        for part, at in zip(parts, itertools.cycle(workers))
    ]
    if isinstance(parts[0], pd.DataFrame | pd.Series):
        with dask.config.set({"dataframe.convert-string": False}):
            meta = parts[0].iloc[:0]
            return dd.from_delayed(futures, meta, verify_meta=False).persist()
    blocks = [da.from_delayed(f, p.shape, p.dtype) for f, p in zip(futures, parts, strict=True)]
    return da.concatenate(blocks).persist()


def shops(rows=3000, seed=0):
    """A frame with every kind of column, whose first rows lack some values, and a target."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=rows),
            "age": rng.integers(0, 50, rows),
            "town": np.sort(rng.choice([f"town {index}" for index in range(40)], rows))[::-1],
            "chain": pd.Categorical(rng.integers(0, 5, rows)),
            "opened": rng.integers(0, 9000, rows).astype("datetime64[D]"),
            "late": np.where(np.arange(rows) > rows // 2, rng.normal(size=rows), np.nan),
            "blank": np.nan,
        }
    )
    y = X["size"] + X["town"].str[-1].astype(int) / 5 + X["chain"].cat.codes / 3
    return X, y + rng.normal(size=rows)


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


def assert_same_fit(spread_out, local):
    assert isinstance(spread_out, hd._estimators.OnCluster)
    assert saved_bytes(spread_out) == saved_bytes(local)
    assert spread_out._fitted.evaluation == local._fitted.evaluation


def assert_nothing_is_left(client):
    def leftovers(dask_worker):
        handlers = [name for name in dask_worker.handlers if name.startswith("hornbeam")]
        tasks = [key for key in dask_worker.state.tasks if str(key).startswith("('hornbeam")]
        comms = [op for op in dask_worker._comms.values() if str(op).startswith("hornbeam")]
        return handlers + tasks + comms

    deadline = time.monotonic() + 20
    while any(left := client.run(leftovers).values()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(left)
