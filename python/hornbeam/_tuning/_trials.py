"""Fitting every candidate on every split, with no work done twice."""

import copy
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from hornbeam._estimators._estimator import Estimator
from hornbeam._tuning._batch import Done, Job, fit_many
from hornbeam._tuning._candidates import Candidate
from hornbeam._tuning._prefixes import is_repeatable, may_calibrate, rounds_run, shorten

if TYPE_CHECKING:  # These import scikit-learn.
    from hornbeam._tuning._folds import Fold, Problem

# Folds train together until their data reaches this. Data that large keeps a machine busy alone.
BATCH_BYTES = 2**31


class Trial(NamedTuple):
    """One candidate's fit on one split."""

    candidate: int
    split: int
    fold: "Fold"
    fitted: Estimator | Exception  # The last step, or why there is none.
    seconds: float


class _Run(NamedTuple):
    """One fit, and the candidates that it serves, from the most rounds to the fewest."""

    split: int
    fold: "Fold"
    members: list[int]


class Collector(Protocol):
    """Takes what it needs from each trial, in two steps that may happen on different machines."""

    @property
    def only_predicts(self) -> bool:
        """Whether `measure` asks a model for nothing but its predictions."""

    def measure(self, trial: Trial) -> Any: ...

    def enter(self, candidate: int, split: int, measured: Any) -> None: ...


RunTrials = Callable[["Problem", Sequence[Candidate], Sequence[Collector], int | None], None]


def run_trials(
    problem: "Problem",
    candidates: Sequence[Candidate],
    collectors: Sequence[Collector],
    n_jobs: int | None,
) -> None:
    def receive(trial: Trial) -> None:
        for collector in collectors:
            collector.enter(trial.candidate, trial.split, collector.measure(trial))

    only_predicts = all(collector.only_predicts for collector in collectors)
    Trials(problem, candidates, receive, only_predicts).run(n_jobs)


class Trials:
    def __init__(
        self,
        problem: "Problem",
        candidates: Sequence[Candidate],
        receive: Callable[[Trial], None],
        only_predicts: bool,
    ) -> None:
        """`only_predicts` promises that `receive` asks a model for nothing but its predictions."""
        self._problem, self._candidates = problem, candidates
        self._receive, self._only_predicts = receive, only_predicts

    def run(self, n_jobs: int | None) -> None:
        """Hand over each trial as it ends, in no particular order."""
        batch: list[_Run] = []
        held = 0
        everyone = range(len(self._candidates))
        for members in grouped(everyone, lambda index: self._candidates[index].preprocessing):
            example = self._candidates[members[0]]
            for split, rows in enumerate(self._problem.splits):
                held += self._add_fold(batch, split, self._problem.fold(rows, example), members)
                if held >= BATCH_BYTES:
                    self._train(batch, n_jobs)
                    batch, held = [], 0
        self._train(batch, n_jobs)

    def _add_fold(self, batch: list[_Run], split: int, fold: "Fold", members: list[int]) -> int:
        """Return the bytes that the batch gains."""
        if fold.error is not None:
            for index in members:
                self._receive(Trial(index, split, fold, fold.error, fold.seconds))
            return 0
        for sharing in grouped(members, lambda index: self._run_key(index, fold)):
            sharing.sort(key=lambda index: -(self._candidates[index].rounds or 0))
            batch.append(_Run(split, fold, sharing))
        return fold.bytes

    def _run_key(self, index: int, fold: "Fold") -> Hashable:
        candidate = self._candidates[index]
        if any(value is not None for value in fold.arguments.values()):
            return index  # Callbacks must see every fit, and init_model shifts the rounds.
        if not self._only_predicts and may_calibrate(candidate.last, fold.has_eval_set):
            return candidate.run, candidate.rounds
        return candidate.run

    def _train(self, runs: list[_Run], n_jobs: int | None) -> None:
        while runs:
            jobs = [
                Job(self._unfitted(run.members[0]), run.fold.dataset, run.fold.arguments)
                for run in runs
            ]
            again: list[_Run] = []
            with closing(fit_many(jobs, n_jobs)) as finished:
                for done in finished:
                    run, estimator = runs[done.job], jobs[done.job].estimator
                    if done.error is not None:
                        again += self._fail(run, done.error, done.seconds)
                        continue
                    for trial in self._read_off(run, estimator, done):
                        self._receive(trial)
                    estimator._fitted = None
            runs = again

    def _unfitted(self, index: int) -> Estimator:
        last = self._candidates[index].last
        if is_repeatable(last):
            return copy.copy(last)
        from sklearn.base import clone  # A fit may change a parameter's state, as a generator's.

        unfitted: Estimator = clone(last)
        return unfitted

    def _fail(self, run: _Run, error: Exception, seconds: float) -> list[_Run]:
        """Return a run for the shorter fits, if any, which may end before the cause arises."""
        longest = self._candidates[run.members[0]].rounds
        shorter = []
        for index in run.members:
            if self._candidates[index].rounds == longest:
                self._receive(Trial(index, run.split, run.fold, error, run.fold.seconds + seconds))
            else:
                shorter.append(index)
        return [run._replace(members=shorter)] if shorter else []

    def _read_off(self, run: _Run, longest: Estimator, done: Done) -> Iterator[Trial]:
        for index in run.members:
            rounds = self._candidates[index].rounds
            if rounds is None or rounds == self._candidates[run.members[0]].rounds:
                last, share = copy.copy(longest), 1.0
            else:
                last, share = self._unfitted(index), min(1.0, rounds / rounds_run(longest))
                last._fitted = shorten(longest, rounds)
            yield Trial(index, run.split, run.fold, last, run.fold.seconds + share * done.seconds)


def grouped(indices: Iterable[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for index in indices:
        groups[key(index)].append(index)
    return list(groups.values())


def bytes_of(X: Any) -> int:
    """A guess, at eight bytes for each value and four for its position in a sparse matrix."""
    if hasattr(type(X), "nnz"):
        return 12 * int(X.nnz)
    if hasattr(X, "shape"):
        return 8 * int(np.prod(X.shape))
    return 8 * len(X) * int(np.size(X[0])) if isinstance(X, list | tuple) and X else 0
