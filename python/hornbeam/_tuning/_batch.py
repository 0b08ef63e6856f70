"""Many fits at once."""

import numbers
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from hornbeam import _core
from hornbeam._estimators._estimator import Estimator
from hornbeam._estimators._ranker import Ranker
from hornbeam._fitting._dataset import Dataset
from hornbeam._fitting._training import Run
from hornbeam._params._parameter_values import engine_params


class Job(NamedTuple):
    estimator: Estimator
    dataset: Dataset
    arguments: dict[str, Any]  # The rest of fit's.


class Done(NamedTuple):
    job: int
    error: Exception | None
    seconds: float


def fit_many(jobs: Sequence[Job], n_jobs: int | None) -> Generator[Done, None, None]:
    """Fit each estimator in place, and yield each as it ends while the others go on.

    The fits share as many threads as `n_jobs` of them would have taken side by side.
    """
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}")
    together: dict[tuple[str, int], dict[int, Run]] = defaultdict(dict)
    for index, job in enumerate(jobs):
        began = time.perf_counter()
        try:
            run = _start(job)
            if run is not None:
                together[job.estimator.device, _threads(run, n_jobs)][index] = run
                continue
        except Exception as error:
            yield Done(index, error, time.perf_counter() - began)
        else:
            yield Done(index, None, time.perf_counter() - began)
    for (device, threads), runs in together.items():
        yield from _train_together(runs, engine_params({"device": device, "n_jobs": threads}))


def _start(job: Job) -> Run | None:
    """Return a run for a batch, or fit at once if it cannot be part of one."""
    estimator, dataset, arguments = job
    if type(estimator).fit not in (Estimator.fit, Ranker.fit):
        given = {name: value for name, value in dataset._arguments.items() if value is not None}
        estimator.fit(given.pop("X", None), given.pop("y", None), **given, **arguments)
    elif arguments.keys() - {"callbacks", "init_model"} or any(
        value is not None for value in arguments.values()
    ):
        estimator.fit(dataset, **arguments)
    elif (run := Run(estimator, dataset, None, None)).must_run_alone():
        run.train()
    else:
        return run
    return None


def _threads(run: Run, n_jobs: int | None) -> int:
    each = _core.thread_count(run.params)
    fits = _core.thread_count(engine_params({"n_jobs": n_jobs or 1}))
    return min(each * fits, max(each, _core.thread_count(_core.Params())))


def _train_together(runs: dict[int, Run], params: _core.Params) -> Iterator[Done]:
    indices = list(runs)
    try:
        batch = _core.Batch([(run.sets.data, run.params) for run in runs.values()], params)
    except (ValueError, _core.DeviceError) as error:
        yield from (Done(index, error, 0) for index in indices)
        return
    with closing(batch):
        while finished := batch.next():
            index, failure = indices[finished.job], None
            run = runs.pop(index)
            try:
                run.keep(finished.take_fit(), finished.seconds)
            except Exception as error:
                failure = error
            yield Done(index, failure, run.reading_seconds + finished.seconds)
