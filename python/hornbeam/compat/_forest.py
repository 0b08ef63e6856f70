"""A booster's trees and, while it trains, the engine's trainer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Floats
from hornbeam._inputs._peer_matrix import Matrix
from hornbeam._inputs._sets import by_row
from hornbeam._model._report import FitReport
from hornbeam.compat import _devices
from hornbeam.compat._engine_sets import by_output, training_data
from hornbeam.compat._matrix_answers import raw_scores
from hornbeam.compat._plan import Learning, Plan, Reading, engine_params
from hornbeam.compat._rows import Rows


class _Aim(NamedTuple):
    plan: Plan
    training: Rows
    watched: tuple[Rows, ...]


class _Run:
    """The engine at work on some sets."""

    def __init__(self, aim: _Aim, start: _core.Ensemble | None) -> None:
        learning = aim.plan.learning
        self.aim = aim
        self.params = _params(aim)
        watched = [learning.for_engine(rows, False) for rows in aim.watched]
        training = learning.for_engine(aim.training, True)
        if start is not None and not aim.plan.values.get("averages_rounds"):
            training = _scored_as(aim.training.matrix, training, start, self.params)
        data = training_data(learning, [training, *watched])
        self.stepper = _core.Stepper(data, self.params, start)
        names = _metric_names(learning)
        self._readers = [
            [
                (metric, [*map(names.index, metric.engine_names)], metric.conversion_for(rows))
                for metric in learning.metrics
            ]
            for rows in watched
        ]

    def try_to_follow(self, aim: _Aim) -> bool:
        """Possible where only the parameters of later rounds differ."""
        own = self.aim
        if aim.plan.learning is not own.plan.learning or aim[1:] != own[1:]:
            return False
        params = _params(aim)
        speed = [[each.plan.values.get(name) for name in _devices.NAMES] for each in (aim, own)]
        if params.fixed_text() != self.params.fixed_text() or speed[0] != speed[1]:
            return False
        self.stepper.set_params(params)
        self.aim, self.params = aim, params
        return True

    def readings(self, position: int) -> list[Reading]:
        if not self._readers[position]:
            return []
        values = self.stepper.measure()[position]
        return [
            Reading(metric.name, convert(*(values[place] for place in places)), metric.rises)
            for metric, places, convert in self._readers[position]
        ]


class Forest:
    """Rounds here are the engine's: a tree for each output. Scores are on the peer's scale, in the
    shape (rows,) or (rows, outputs)."""

    def __init__(self, ensemble: _core.Ensemble | None = None) -> None:
        self._ensemble = ensemble  # None while the run has a newer one.
        self._run: _Run | None = None
        self._part: tuple[int, int, _core.Ensemble, _core.Ensemble] | None = None

    @property
    def ensemble(self) -> _core.Ensemble | None:
        """None until it has been given one, or aimed."""
        if self._ensemble is None and self._run is not None:
            self._ensemble = _as_the_peer_keeps_it(self._run.stepper.ensemble(), self._run.aim.plan)
        return self._ensemble

    @property
    def rounds(self) -> int:
        if self._run is not None:
            return self._run.stepper.rounds
        return 0 if self._ensemble is None else self._ensemble.rounds

    def part(self, first_round: int, end_round: int) -> _core.Ensemble:
        """The last one is kept, as a server asks for the same rounds again and again."""
        whole, part = self.ensemble, self._part
        assert whole is not None
        if (first_round, end_round) == (0, whole.rounds):
            return whole
        if part is None or part[:3] != (first_round, end_round, whole):
            part = self._part = (
                first_round,
                end_round,
                whole,
                whole.slice(first_round, end_round, {}),
            )
        return part[3]

    def aim(self, plan: Plan, training: Rows, watched: Sequence[Rows] = ()) -> None:
        """Say what the next rounds learn from, and which sets are measured with each.

        This costs nothing if they are the same objects as before, and little for a new plan with
        the same `learning`. Otherwise the sets are binned and predicted again.
        """
        aim, run = _Aim(plan, training, tuple(watched)), self._run
        if run is not None and (aim == run.aim or run.try_to_follow(aim)):
            return
        # A run's own ensemble has the intercepts apart, where DART does not drop them.
        start = self._ensemble if run is None else run.stepper.ensemble()
        self._run = _Run(aim, start if self.rounds else None)
        self._ensemble = None

    def replace_trees(self, ensemble: _core.Ensemble) -> None:
        """Training needs aim() again afterwards."""
        self._ensemble, self._run = ensemble, None

    def finish(self) -> None:
        """Let go of the training data, and tell the user what there is to say about devices."""
        if (run := self._run) is None:
            return
        report = FitReport._from_engine(run.stepper.report(), 0, 0)
        self._ensemble, self._run = self.ensemble, None
        report._warn_of_cards(stacklevel=3)
        if run.aim.plan.asked_for_gpu:
            _devices.mention_the_cpu(report)

    def step(self, rounds_left: int = 1) -> None:
        """Add a round. A GPU is worth using only if it knows how many are planned."""
        self._ensemble = None
        self._running().stepper.step(rounds_left)

    def step_with(self, gradients: Any, hessians: Any, rounds_left: int = 1) -> None:
        """The peers let a hessian be negative. Here that counts as zero."""
        self._ensemble = None
        self._running().stepper.step_with(
            by_output(gradients), np.maximum(by_output(hessians), 0), rounds_left
        )

    def thresholds(self, column: int) -> list[float]:
        return self._running().stepper.thresholds(column)

    def last_round_splits(self) -> bool:
        return self._running().stepper.last_round_splits()

    def derivatives_at(self, scores: Floats) -> tuple[Floats, Floats]:
        """The objective's weighted gradients and hessians for the training set."""
        gradients, hessians = self._running().stepper.derivatives(by_output(scores))
        return by_row(gradients), by_row(hessians)

    def scores_to_learn_from(self) -> Floats:
        return by_row(self._running().stepper.scores_to_learn_from())

    def watched_scores(self, position: int) -> Floats:
        """They include the set's margins."""
        return by_row(self._running().stepper.scores(1 + position))

    def watched_readings(self, position: int) -> list[Reading]:
        return self._running().readings(position)

    def _running(self) -> _Run:
        assert self._run is not None, "aim() comes first"
        return self._run


def measure(learning: Learning, rows: Rows, scores: Floats) -> list[Reading]:
    """The metrics of any raw scores."""
    blank = Matrix(np.zeros((rows.matrix.rows, 1), np.uint8))
    scored = replace(rows, matrix=blank, margins=scores, categorical=())
    return _Run(_Aim(Plan(learning, {"device": "cpu"}), scored, (scored,)), None).readings(0)


def _scored_as(matrix: Matrix, rows: Rows, start: _core.Ensemble, params: _core.Params) -> Rows:
    """Cells may be hidden from new trees. Margins then make up what the earlier ones would miss."""
    if matrix is rows.matrix:
        return rows
    whole, seen = (raw_scores(start, own, params) for own in (matrix, rows.matrix))
    base = np.asarray(start.intercepts) if rows.margins is None else rows.margins
    return replace(rows, margins=base + (whole - seen))


def _metric_names(learning: Learning) -> list[str]:
    return list(dict.fromkeys(name for each in learning.metrics for name in each.engine_names))


def _params(aim: _Aim) -> _core.Params:
    learning = aim.plan.learning
    # Given none, the engine takes the objective's own metric, which these sets may not suit.
    names = _metric_names(learning) or ["error" if learning.classes else "rmse"]
    own = {"eval_metric": names, "categorical_features": aim.training.categorical}
    return engine_params({**aim.plan.values, **learning.values, **own})


def _as_the_peer_keeps_it(ensemble: _core.Ensemble, plan: Plan) -> _core.Ensemble:
    """LightGBM has the intercepts in the first round's leaves, or in every round of a forest."""
    if not (plan.intercepts_in_leaves and ensemble.rounds):
        return ensemble
    rounds = ensemble.rounds if plan.values.get("averages_rounds") else 1
    starts = ensemble.tree_starts[: rounds * ensemble.outputs + 1]
    values = ensemble.node_values()
    shares = np.tile(np.divide(ensemble.intercepts, rounds), rounds)
    values[: starts[-1]] += np.repeat(shares, np.diff(starts))
    return ensemble.with_values(values, [0] * ensemble.outputs)
