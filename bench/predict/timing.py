"""Times one engine on one model, after checking its answers."""

import itertools
import pickle
import statistics
import time
from typing import Any, NamedTuple

import numpy as np

from bench.libraries import Unavailable
from bench.predict.cases import CONTAINERS, Case
from bench.predict.engines import ENGINES, OURS, SPECIALISTS, Call

CHECKED_ROWS = 500
SMALL_BATCHES = (8, 64, 1000)
ROW_CONTAINERS = ("C64", "pandas", "polars", "dict")


class Job(NamedTuple):
    container: str
    rows: int


def large_rows(case: Case) -> int:
    return 20_000_000 // max(case.trees, 200)


def jobs_for(case: Case) -> list[Job]:
    if case.data == "sparse":
        return [Job("CSR", rows) for rows in (large_rows(case), 1000)]
    jobs = [Job("C32", rows) for rows in (large_rows(case), *SMALL_BATCHES)] + [Job("C64", 1)]
    if case.in_every_container:
        jobs += [Job(each, rows) for each in CONTAINERS for rows in (large_rows(case), 64)]
        jobs += [Job(each, 1) for each in ROW_CONTAINERS]
    return list(dict.fromkeys(jobs))


def time_engine(
    engine: str, case: Case, saved_model: bytes, threads: int, budget: float
) -> dict[Job, float]:
    """Median seconds of a call, for each job that the engine can do."""
    try:
        call = ENGINES[engine](pickle.loads(saved_model), case.data, threads)
    except ModuleNotFoundError:
        raise Unavailable("not installed") from None
    X = case.rows(large_rows(case), seed=2)
    expected = pickle.loads(saved_model).predict_proba(X[:CHECKED_ROWS])
    seconds = {}
    for job in filter(lambda job: _takes(engine, case, job), jobs_for(case)):
        # New rows for each call, or the branch predictor would learn the batch.
        firsts = range(0, len(X) - job.rows + 1, job.rows)[:200]
        batches = [case.contained(X[at : at + job.rows], job.container) for at in firsts]
        found = np.reshape(call(batches[0]), (job.rows, -1))[:CHECKED_ROWS]
        np.testing.assert_allclose(found[:, -1], expected[: len(found), -1], atol=1e-4)
        seconds[job] = _median_seconds(call, batches, budget)
    return seconds


def _takes(engine: str, case: Case, job: Job) -> bool:
    if engine in SPECIALISTS:
        return job.container in ("C32", "C64")
    return engine in OURS or job.container != "dict"


def _median_seconds(call: Call, batches: list[Any], budget: float) -> float:
    seconds: list[float] = []
    deadline = time.perf_counter() + budget
    for batch in itertools.cycle(batches):
        start = time.perf_counter()
        call(batch)
        seconds.append(time.perf_counter() - start)
        if start > deadline and len(seconds) >= 3:
            break
    return statistics.median(seconds)
