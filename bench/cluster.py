"""Times a fit on a Dask cluster of one-thread workers, against the peers and one process."""

import argparse
import itertools
import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
from distributed import Client, LocalCluster, wait

import hornbeam.dask
from bench import datasets
from bench.libraries import Predictor
from bench.libraries.hornbeam import hornbeam_parameters
from bench.measure import held_out_loss
from bench.options import positive
from bench.report import describe_machine, markdown_table, progress, three_figures
from bench.settings import Settings

LOOPBACK = "127.0.0.1"
WARM_UP_ROWS = 2_000


class Fitted(NamedTuple):
    predictor: Predictor
    report: hornbeam.FitReport | None = None


class Timing(NamedTuple):
    seconds: float
    log_loss: float
    report: hornbeam.FitReport | None


Fit = Callable[[Any, Any, Settings], Fitted]


def _hornbeam(X: Any, y: Any, settings: Settings) -> Fitted:
    library = hornbeam.dask if dask.is_dask_collection(X) else hornbeam
    model = library.Classifier(**hornbeam_parameters(settings), verbose=False).fit(X, y)
    return Fitted(model.predict_proba, model.fit_report_)


def _xgboost(X: Any, y: Any, settings: Settings) -> Fitted:
    from xgboost import collective
    from xgboost import dask as dxgb

    from bench.libraries.xgboost_parameters import xgboost_parameters

    matrix = dxgb.DaskQuantileDMatrix(None, X, y, max_bin=settings.max_bin)
    trained = dxgb.train(
        Client.current(),
        xgboost_parameters(2, settings),
        matrix,
        settings.n_estimators,
        coll_cfg=collective.Config(tracker_host_ip=LOOPBACK),
    )
    return Fitted(trained["booster"].inplace_predict)


def _lightgbm(X: Any, y: Any, settings: Settings) -> Fitted:
    from lightgbm import DaskLGBMClassifier

    from bench.libraries.lightgbm import lightgbm_parameters

    parameters = lightgbm_parameters(2, settings) | {"force_row_wise": True}
    del parameters["num_threads"]  # It takes each worker's.
    model = DaskLGBMClassifier(**parameters, n_estimators=settings.n_estimators).fit(X, y)
    return Fitted(model.booster_.predict)


ON_CLUSTER: dict[str, Fit] = {"hornbeam": _hornbeam, "xgboost": _xgboost, "lightgbm": _lightgbm}


def main() -> None:
    options = _parser().parse_args()
    dataset = datasets.Synthetic(options.rows, options.columns)
    folder = datasets.cache(dataset)
    settings = Settings(max_depth=options.depth, n_estimators=options.rounds)
    timings = {}
    with _cluster(options.workers) as cluster, Client(cluster) as client:
        parts = options.workers * options.partitions
        warm_up = _persisted(client, folder, min(WARM_UP_ROWS, options.rows), parts)
        spread = _persisted(client, folder, options.rows, parts)
        for name in options.libraries:
            ON_CLUSTER[name](*warm_up, replace(settings, n_estimators=2))  # Imports are not timed.
            timings[f"{name}.dask"] = _best(ON_CLUSTER[name], spread, settings, folder, options)
    threaded = replace(settings, n_jobs=options.workers)
    alone = _best(_hornbeam, datasets.load(folder)[:2], threaded, folder, options)
    timings[f"hornbeam, one process of {options.workers} threads"] = alone
    print(
        f"{describe_machine(options.workers, 'cpu')}; {dataset.title}, depth {options.depth}, "
        f"{options.rounds} rounds; {options.workers} one-thread workers on loopback, each with "
        f"{options.partitions} persisted partitions; the least seconds of {options.repeats}.\n"
    )
    print(_table_of_times(timings))
    if ours := timings.get("hornbeam.dask"):
        print(f"\n{_table_of_traffic(ours.report)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    counts = {
        "rows": 5_000_000,
        "columns": 28,
        "depth": 8,
        "rounds": 100,
        "workers": 2,
        "partitions": 4,
        "repeats": 2,
    }
    for name, default in counts.items():
        parser.add_argument(
            f"--{name}", type=positive, default=default, help="default: %(default)s"
        )
    parser.add_argument("--libraries", nargs="+", choices=ON_CLUSTER, default=list(ON_CLUSTER))
    return parser


def _cluster(workers: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=None,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        silence_logs=logging.ERROR,
    )


def _persisted(client: Client, folder: Path, rows: int, parts: int) -> list[dask.array.Array]:
    """The first rows of X and of y, dealt evenly to the workers."""
    edges = [rows * part // parts for part in range(parts + 1)]
    arrays = []
    for path in (folder / "X.npy", folder / "y.npy"):
        whole, blocks = np.load(path, mmap_mode="r"), []
        for (first, end), worker in zip(
            itertools.pairwise(edges), itertools.cycle(client.nthreads())
        ):
            future = client.submit(_load, path, first, end, workers=[worker])
            wait(future)
            blocks.append(dask.array.from_delayed(future, whole[first:end].shape, whole.dtype))
        arrays.append(dask.array.concatenate(blocks).persist())
    wait(arrays)
    return arrays


def _load(path: Path, first: int, end: int) -> Any:
    return np.array(np.load(path, mmap_mode="r")[first:end])


def _best(fit: Fit, data: Any, settings: Settings, folder: Path, options: Any) -> Timing:
    held_out = datasets.Split(*(np.load(folder / f"{n}.npy", "r") for n in datasets.Split._fields))
    best = Timing(math.inf, math.nan, None)
    for _ in range(options.repeats):
        start = time.perf_counter()
        fitted = fit(*data, settings)
        seconds = time.perf_counter() - start
        progress(f"{fit.__name__[1:]}: {three_figures(seconds)} s. {fitted.report or ''}")
        if seconds < best.seconds:
            best = Timing(seconds, held_out_loss(fitted.predictor, held_out), fitted.report)
    return best


def _table_of_times(timings: dict[str, Timing]) -> str:
    first = next(iter(timings.values())).seconds
    rows = (
        [name, three_figures(seconds), f"{seconds / first:.2f}", f"{loss:.4f}"]
        for name, (seconds, loss, _) in timings.items()
    )
    return markdown_table(["fit", "seconds", "times the first", "held-out log loss"], rows)


def _table_of_traffic(report: Any) -> str:
    header = ["worker", "bytes a round", "messages a round", "bytes in all", "seconds waiting"]
    rows = (
        [
            str(rank),
            f"{worker.bytes_per_round or 0:,.0f}",
            f"{worker.messages_per_round or 0:.1f}",
            f"{worker.bytes_sent:,}",
            three_figures(worker.waiting_seconds),
        ]
        for rank, worker in enumerate(report.workers)
    )
    return markdown_table(header, rows)


if __name__ == "__main__":
    main()
