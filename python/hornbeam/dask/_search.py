"""Searches whose fits are spread over a cluster. Each fit is one task, on all of the data."""

import inspect
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import dask.sizeof
import distributed
import sklearn
from sklearn.base import clone

from hornbeam._tuning import _cross_validation, _search
from hornbeam._tuning._candidates import Candidate
from hornbeam._tuning._folds import Problem
from hornbeam._tuning._trials import Collector, Trial, Trials, grouped
from hornbeam.dask._cluster import PATIENCE_SECONDS, Interruption, current_cluster
from hornbeam.dask._estimators import OnCluster
from hornbeam.dask._partitions import in_memory

# Fewer tasks share more of their reading and binning, and more of them even out the load.
_TASKS_PER_THREAD = 2


class _Task(NamedTuple):
    split: int
    candidates: tuple[int, ...]


class _Work:
    """What every task needs. Each worker gets it once."""

    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate],
        collectors: Sequence[Collector],
        n_jobs: int | None,
    ) -> None:
        self._problem, self._candidates, self._collectors = problem, candidates, collectors
        self._n_jobs, self._config = n_jobs, sklearn.get_config()

    def __sizeof__(self) -> int:
        return int(dask.sizeof.sizeof(self._problem.X))

    def run(self, task: _Task) -> list[tuple[int, list[Any]]]:
        """For each candidate, what each collector measured."""
        measured = []

        def receive(trial: Trial) -> None:
            index = task.candidates[trial.candidate]
            measured.append((index, [each.measure(trial) for each in self._collectors]))
            if not isinstance(trial.fitted, Exception):
                trial.fitted.set_params(n_jobs=self._candidates[index].last.get_params()["n_jobs"])

        problem = self._problem._replace(splits=[self._problem.splits[task.split]])
        only_predicts = all(each.only_predicts for each in self._collectors)
        with sklearn.config_context(**self._config):
            candidates = [_on_one_thread(self._candidates[index]) for index in task.candidates]
            Trials(problem, candidates, receive, only_predicts).run(self._n_jobs)
        return measured


def _on_one_thread(candidate: Candidate) -> Candidate:
    """Unless it asks for more, as each of a worker's threads has a task."""
    if candidate.last.get_params()["n_jobs"] is not None:
        return candidate
    return candidate._replace(last=clone(candidate.last).set_params(n_jobs=1))


def _tasks(splits: int, candidates: Sequence[Candidate], threads: int) -> Iterator[_Task]:
    """Candidates that can be read off one fit stay together."""
    families = grouped(range(len(candidates)), lambda index: candidates[index].preprocessing)
    most = math.ceil(_TASKS_PER_THREAD * threads / (splits * len(families)))
    for family in families:
        runs = grouped(family, lambda index: candidates[index].run)
        for split in range(splits):
            for first in range(min(most, len(runs))):
                yield _Task(split, tuple(index for run in runs[first::most] for index in run))


def _run_on_cluster(
    problem: Problem,
    candidates: Sequence[Candidate],
    collectors: Sequence[Collector],
    n_jobs: int | None,
) -> None:
    if any(isinstance(each.last, OnCluster) for each in candidates):
        raise TypeError(
            "a search gives each fit to one worker, so it takes hornbeam's ordinary estimators "
            "and not those of hornbeam.dask"
        )
    work = _Work(problem, candidates, collectors, n_jobs)
    with current_cluster() as cluster:
        client = cluster.client
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        left = list(_tasks(len(problem.splits), candidates, sum(cluster.workers().values())))

        def attempt() -> None:
            [shared] = client.scatter([work], broadcast=True, hash=False)
            tasks = {client.submit(_Work.run, shared, task, pure=False): task for task in left}
            try:
                for future in distributed.as_completed(tasks, loop=client.loop):
                    for candidate, measured in future.result():
                        for collector, each in zip(collectors, measured, strict=True):
                            collector.enter(candidate, tasks[future].split, each)
                    left.remove(tasks[future])
            except CancelledError as error:
                raise Interruption("every worker that had the data was lost") from error
            finally:
                client.cancel([shared, *tasks])

        cluster.persevere(attempt, lambda: -len(left))


class _OnCluster:
    _run_trials = staticmethod(_run_on_cluster)

    def _read_problem(self, X: Any, y: Any, params: dict[str, Any]) -> Any:
        found = in_memory({"X": X, "y": y, "params": params})
        return super()._read_problem(*found.values())  # type: ignore[misc]


class GridSearchCV(_OnCluster, _search.GridSearchCV):
    """hornbeam.GridSearchCV, with the same results, on the current client's cluster.

    Every worker gets all of the data, and the client refits the best candidate.
    """


class RandomizedSearchCV(_OnCluster, _search.RandomizedSearchCV):
    """hornbeam.RandomizedSearchCV, with the same results, on the current client's cluster.

    Every worker gets all of the data, and the client refits the best candidate.
    """


def cross_validate(estimator: Any, X: Any, y: Any = None, **options: Any) -> dict[str, Any]:
    """hornbeam.cross_validate, with the same options and results, on the current cluster."""
    given = inspect.signature(_cross_validation.cross_validate).bind(estimator, X, y, **options)
    given.apply_defaults()
    return _cross_validation.validate_with(_run_on_cluster, **in_memory(given.arguments))
