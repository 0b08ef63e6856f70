"""One worker's part of a fit: an ordinary training, which meets the others' through its links."""

import copy
import json
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import distributed

from hornbeam import _core
from hornbeam._estimators._estimator import Estimator
from hornbeam._fitting._progress_bar import ProgressBar
from hornbeam._fitting._training import Run
from hornbeam._model._evaluation import Evaluation, name_values
from hornbeam._model._fitted import FittedModel
from hornbeam._model._report import WorkerReport
from hornbeam._params._parameter_values import set_values
from hornbeam.dask._cluster import Interruption
from hornbeam.dask._devices import device_of
from hornbeam.dask._messages import (
    Answer,
    Checkpoint,
    Ended,
    GetModel,
    Job,
    Outcome,
    Proceed,
    Round,
)
from hornbeam.dask._pieces import OwnRows, Piece
from hornbeam.dask._session import Session

_SECONDS_BETWEEN_SHOWN_ROUNDS = 0.2


def train(token: str, pieces: list[list[Piece]]) -> Outcome | None:
    worker = distributed.get_worker()
    session = Session.of(worker, token)
    session.has_started = True
    # Two fits that each held the only thread of another worker would wait for each other.
    distributed.secede()
    try:
        member = _Member(session, _own_estimator(session.job, worker), pieces)
        member.train()
        return member.outcome()
    except BaseException as error:
        session.fail()
        is_auto = device_of(session.job.devices, worker) == "auto"
        if is_auto and isinstance(error, _core.DeviceError):
            # This process remembers the card's failure, and so will stay on its CPU.
            raise Interruption(f"a card failed at {worker.address}: {error}") from error
        raise
    finally:
        session.tell(Ended())


def _own_estimator(job: Job, worker: Any) -> Estimator:
    estimator = copy.copy(job.estimator).set_params(device=device_of(job.devices, worker))
    if estimator.get_params()["n_jobs"] is None:
        estimator.set_params(n_jobs=worker.state.nthreads)
    if job.checkpoint is not None:
        # A start's attributes say what it chose and which rows it held out, and those still count.
        ensemble, (schema, classes, _) = job.checkpoint.ensemble, job.agreement
        if estimator._fitted is not None:
            ensemble = ensemble.slice(0, ensemble.rounds, estimator._fitted.ensemble.attributes)
        estimator._fitted = FittedModel(ensemble, schema, classes, Evaluation({}))
    return estimator


class _Traffic(NamedTuple):
    rounds: int
    bytes_sent: int
    messages_sent: int


class _Member(Run):
    def __init__(self, session: Session, estimator: Estimator, pieces: list[list[Piece]]) -> None:
        self._session, self._job, self._links = session, session.job, session.links
        self._is_first = self._links.rank == 0
        self._traffic: list[_Traffic] = []  # After the first round, and after the latest.
        self._last_told = -math.inf
        self._is_kept = False
        rows = OwnRows(self._job.agreement, self._job.target_columns, pieces)
        super().__init__(estimator, rows, None, None)

    def keep(self, fit: _core.Fit | None, seconds: float) -> None:
        super().keep(fit, seconds)
        if fit is not None:
            whole = self._as_unbroken(fit.ensemble, fit.history)
            self._estimator._fitted = self._estimator._require_fitted()._replace(**whole._asdict())
            self._is_kept = True

    def outcome(self) -> Outcome | None:
        if not self._is_kept:
            return None
        fitted, links = self._estimator._require_fitted(), self._links
        assert fitted.report is not None
        bytes_per_round = messages_per_round = None
        if len(self._traffic) == 2:
            rounds, sent, messages = (b - a for a, b in zip(*self._traffic, strict=True))
            bytes_per_round, messages_per_round = sent / rounds, messages / rounds
        own = WorkerReport(
            self._job.addresses[links.rank],
            self._job.rows[links.rank],
            sorted({stretch.device for stretch in fitted.report.stretches}),
            links.bytes_sent,
            links.messages_sent,
            bytes_per_round,
            messages_per_round,
            links.waiting_seconds,
        )
        return Outcome(fitted if self._is_first else None, fitted.report, own)

    def _training(self, start: FittedModel | None) -> _core.Training:
        if start is None:
            return super()._training(start)
        params = self._asked.for_data(self.sets.schema, self.sets.classes)
        set_values(params, self._job.changes)
        return _core.Training(self.sets.data, params, start.ensemble)

    def _hooks(self) -> _core.Hooks:
        hooks, links = super()._hooks(), self._links
        hooks.membership = _core.Membership(links.rank, links.size, links.send, links.receive)
        if (metric := hooks.metric) is not None:
            hooks.metric = lambda labels, predicted: self._as_first_has(metric(labels, predicted))
        return hooks

    def _as_first_has(self, value: float) -> float:
        """A worker that read another value could stop early alone, and leave the rest waiting."""
        links = self._links
        if not self._is_first:
            return float(bytes(links.receive(0)))
        for rank in range(1, links.size):
            links.send(rank, repr(float(value)).encode())
        return value

    def _observer(self, bar: ProgressBar | None) -> Callable[[_core.Progress], bool]:
        return self._observe

    def _observe(self, live: _core.Progress) -> bool:
        links = self._links
        links.check()
        if not live.is_pilot:
            self._traffic[1:] = [_Traffic(live.rounds, links.bytes_sent, links.messages_sent)]
        awaits_orders = self._job.has_callbacks and not live.is_pilot
        if not self._is_first:
            if awaits_orders:
                set_values(live, json.loads(bytes(links.receive(0))))
            return False
        self._tell_of_round(live, awaits_orders)
        return self._obey(live) if awaits_orders else self._session.is_stopping

    def _tell_of_round(self, live: _core.Progress, awaits_orders: bool) -> None:
        checkpoint = None
        if not live.is_pilot and live.rounds % self._values["checkpoint_interval"] == 0:
            checkpoint = self._as_unbroken(live.ensemble(), live.history())
        is_due = time.monotonic() - self._last_told > _SECONDS_BETWEEN_SHOWN_ROUNDS
        is_shown = self._job.shows_progress and (is_due or live.rounds == live.planned_rounds)
        if checkpoint or awaits_orders or is_shown:
            self._last_told = time.monotonic()
            metrics = name_values(live.metrics, live.latest, self._metric) if awaits_orders else {}
            news = Round(live.is_pilot, live.rounds, live.planned_rounds, metrics, checkpoint)
            self._session.tell(news)

    def _obey(self, live: _core.Progress) -> bool:
        """Serve the client's callbacks, and then pass on to the other workers what they set."""
        session, links = self._session, self._links
        changes = {}
        while not isinstance(order := session.orders.get(), Proceed):
            try:
                if isinstance(order, GetModel):
                    answer = Answer(self._as_unbroken(live.ensemble(), live.history()).ensemble)
                else:
                    live.set(order.name, order.value)
                    changes[order.name], answer = order.value, Answer()
            except ValueError as error:
                answer = Answer(error=error)
            session.tell(answer)
        links.check()
        for rank in range(1, links.size):
            links.send(rank, json.dumps(changes).encode())
        return order.stops or session.is_stopping

    def _as_unbroken(self, ensemble: _core.Ensemble, history: _core.History) -> Checkpoint:
        """The model and the curves, with no trace of a restart."""
        evaluation = Evaluation.from_history(history, self._metric)
        if (earlier := self._job.checkpoint) is None:
            return Checkpoint(ensemble, evaluation)
        rises = self._metric.sign < 0 if self._metric else history.rises
        return Checkpoint(
            ensemble.slice(0, ensemble.rounds, earlier.ensemble.attributes),
            earlier.evaluation.continued(evaluation, rises),
        )
