"""A fit, as the client leads it: starting the workers, following them, and starting again."""

import contextlib
import copy
import dataclasses
import errno
import functools
import math
import os
import time
import uuid
from concurrent.futures import CancelledError
from typing import Any

import distributed
from distributed import Future

from hornbeam import _core
from hornbeam._estimators._estimator import Estimator
from hornbeam._fitting._callbacks import read_callbacks
from hornbeam._fitting._fit_parameters import FitParameters
from hornbeam._fitting._parts import Agreement, Summary, Survey, agree
from hornbeam._inputs._sets import GivenSet
from hornbeam._model._evaluation import Evaluation
from hornbeam._model._fitted import FittedModel, data_attributes
from hornbeam.dask import _member, _session
from hornbeam.dask._cluster import Cluster, Interruption, current_cluster
from hornbeam.dask._devices import check_devices
from hornbeam.dask._following import Follower
from hornbeam.dask._layout import Layout, SpreadSet
from hornbeam.dask._messages import Ended, Job, Order, Outcome, Round
from hornbeam.dask._shuffle import unite_queries

# For workers to reach the end of a round, once they have been told to stop.
_GRACE_SECONDS = 10.0
_LEAST_SECONDS = 1e-9


class ClusterFit:
    _agreement: Agreement | None = None

    def __init__(
        self, estimator: Estimator, local: Estimator, callbacks: Any, init_model: Any
    ) -> None:
        """`local` is the ordinary estimator with the same parameters."""
        self._began = time.monotonic()
        self._estimator, self._local = estimator, local
        listed = read_callbacks(callbacks)
        self._asked = FitParameters(local, init_model)
        self._path = self._asked.values["checkpoint_path"]
        if self._path is not None and not os.path.isdir(os.path.dirname(self._path) or "."):
            raise FileNotFoundError(errno.ENOENT, "no folder for checkpoints", self._path)
        self._follower = Follower(listed, local.verbose, self._as_estimator, self._save)
        self._starts = 0

    def run(self, given: list[GivenSet]) -> None:
        with current_cluster() as cluster, contextlib.closing(self._follower):
            check_devices(self._estimator.device, cluster.client)
            sets = [SpreadSet(cluster, each) for each in given]
            cluster.persevere(lambda: self._start(cluster, sets), self._follower.saved_rounds)

    def _start(self, cluster: Cluster, sets: list[SpreadSet]) -> None:
        self._starts += 1
        layouts = [each.lay_out() for each in sets]
        self._agree(cluster, layouts[0])
        if self._local._task is _core.Task.RANKING:
            layouts = [
                unite_queries(cluster, layout, each.given.name_of("qid"))
                for layout, each in zip(layouts, sets, strict=True)
            ]
        crew = _Crew(cluster, self._job(layouts))
        try:
            self._keep(crew.train(layouts, self._follower))
        except KeyboardInterrupt:
            with contextlib.suppress(Interruption, TimeoutError):
                self._keep(crew.stop())
            raise
        except Interruption:
            crew.close()
            crew.raise_own_error()
            raise
        finally:
            crew.close()

    def _agree(self, cluster: Cluster, layout: Layout) -> None:
        def survey_parts(survey: Survey) -> list[Summary]:
            calls = [(at, (piece.given.X, piece.given.y)) for at, _, piece in layout.placed]
            return cluster.inspect(functools.partial(_summarise, survey), calls)

        agreement = agree(self._local, self._asked.start, survey_parts)
        self._asked.for_data(agreement.schema, agreement.classes)  # It refuses unknown columns.
        self._agreement = self._agreement or agreement
        if (agreement.schema, agreement.rows) != (self._agreement.schema, self._agreement.rows):
            raise ValueError("X changed when Dask computed a lost worker's partitions again")

    def _job(self, layouts: list[Layout]) -> Job:
        assert self._agreement is not None
        values = self._asked.values
        estimator = copy.copy(self._local).set_params(
            **{name: values[name] for name in ("n_estimators", "random_state")},
            warm_start=True,
            verbose=False,
            checkpoint_path=None,
        )
        estimator._fitted = self._asked.start
        if (limit := values["time_limit"]) is not None:
            left = float(limit) - (time.monotonic() - self._began)
            estimator.set_params(time_limit=max(left, _LEAST_SECONDS))
        addresses = list(dict.fromkeys(each.worker for layout in layouts for each in layout.placed))
        follower = self._follower
        return Job(
            f"hornbeam-{uuid.uuid4().hex}",
            addresses,
            list(map(layouts[0].rows_on, addresses)),
            estimator,
            self._estimator.device,
            self._agreement,
            layouts[0].target_columns,
            follower.shows_progress,
            follower.has_callbacks,
            follower.checkpoint,
            follower.saved_changes(),
        )

    def _keep(self, outcomes: list[Outcome]) -> None:
        if not outcomes or (fitted := outcomes[0].fitted) is None:
            return
        first = outcomes[0].report
        rest = max(time.monotonic() - self._began - first.total_seconds, 0)
        report = dataclasses.replace(
            first,
            seconds=first.seconds | {"other": first.seconds["other"] + rest},
            warnings=[f"{at.address}: {text}" for _, own, at in outcomes for text in own.warnings],
            workers=[outcome.worker for outcome in outcomes],
            restarts=self._starts - 1,
        )
        self._estimator._fitted = fitted._replace(report=report)
        self._save(fitted.ensemble)
        report._warn_of_cards(stacklevel=8)

    def _save(self, ensemble: _core.Ensemble) -> None:
        if self._path is not None:
            assert self._agreement is not None
            ensemble.save(os.fsencode(self._path), data_attributes(*self._agreement[:2]))

    def _as_estimator(self, ensemble: _core.Ensemble) -> Estimator:
        assert self._agreement is not None
        estimator = copy.copy(self._estimator)
        estimator._fitted = FittedModel(ensemble, *self._agreement[:2], Evaluation({}))
        return estimator


def _summarise(survey: Survey, X: Any, y: Any) -> Summary:
    return survey(GivenSet(X, y))


class _Crew:
    """The workers of one start."""

    def __init__(self, cluster: Cluster, job: Job) -> None:
        self._cluster, self._job = cluster, job
        self._tasks: dict[str, Future] = {}
        self._is_closed = False

    def train(self, layouts: list[Layout], follower: Follower) -> list[Outcome]:
        cluster, job = self._cluster, self._job
        cluster.call(job.addresses, _session.open_session, job)
        cluster.together(lambda: self._submit(layouts))
        news = self._exchange(None)
        while isinstance(news, Round):
            news = self._exchange(follower.follow(news, self._ask))
        return self._outcomes()

    def _submit(self, layouts: list[Layout]) -> None:
        cluster, job = self._cluster, self._job
        for rank, worker in enumerate(job.addresses):
            pieces = [layout.on(worker) for layout in layouts]
            key = _session.task_key(job.token, rank)
            self._tasks[worker] = cluster.submit(worker, _member.train, job.token, pieces, key=key)

    def stop(self) -> list[Outcome]:
        """End at the next round, with the model so far."""
        if len(self._tasks) < len(self._job.addresses):
            return []
        self._cluster.call(self._job.addresses[:1], _session.stop_session, self._job.token)
        return self._outcomes(_GRACE_SECONDS)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        cluster, job = self._cluster, self._job
        started = cluster.call_survivors(job.addresses, _session.close_session, job.token)
        running = [task for worker, task in self._tasks.items() if started.get(worker)]
        with contextlib.suppress(TimeoutError, CancelledError):
            distributed.wait(running, timeout=_GRACE_SECONDS)
        # A traceback keeps this object alive, and must not keep the tasks too.
        self._errors = [task.exception() for task in running if task.status == "error"]
        while self._tasks:
            self._tasks.popitem()[1].release()

    def raise_own_error(self) -> None:
        """A worker's failure looks like its loss to the others, who may have told of it sooner."""
        for error in self._errors:
            if not isinstance(error, Interruption):
                raise error from None

    def _outcomes(self, seconds: float = math.inf) -> list[Outcome]:
        return list(filter(None, self._cluster.gather(list(self._tasks.values()), seconds)))

    def _exchange(self, order: Order | None) -> Any:
        first, token = self._job.addresses[0], self._job.token
        watch = self._cluster.watcher(list(self._tasks.values()))
        while (news := self._cluster.call([first], _session.exchange, token, order)[first]) is None:
            if any(task.done() for task in self._tasks.values()):
                return Ended()
            watch()
            order = None
        return news

    def _ask(self, order: Order) -> Any:
        answer = self._exchange(order)
        if isinstance(answer, Ended):
            raise Interruption("the workers stopped during a callback")
        if answer.error is not None:
            raise answer.error
        return answer.value
