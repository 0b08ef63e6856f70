"""One call of fit: reading its arguments, running the engine and keeping what it made."""

import copy
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from hornbeam import _core
from hornbeam._fitting._callbacks import observer_hook, read_callbacks
from hornbeam._fitting._fit_parameters import FitParameters, chosen_rounds
from hornbeam._fitting._progress_bar import ProgressBar, progress_bar
from hornbeam._fitting._reading import ReadSets, read_sets
from hornbeam._inputs._sets import GivenSet
from hornbeam._model._calibration import Calibration
from hornbeam._model._evaluation import Evaluation
from hornbeam._model._fitted import FittedModel, data_attributes, saved_values
from hornbeam._model._report import FitReport
from hornbeam._params._callables import objective_hook

if TYPE_CHECKING:
    from hornbeam._estimators._estimator import Estimator

_LEAST_SECONDS = 1e-9


class Readable(Protocol):
    """Data that reads itself, as a Dataset does."""

    def _read(self, estimator: "Estimator", start: FittedModel | None) -> ReadSets: ...


class Run:
    def __init__(
        self,
        estimator: "Estimator",
        given: Readable | list[GivenSet],
        callbacks: Any,
        init_model: Any,
    ) -> None:
        began = time.monotonic()
        self._estimator = estimator
        self._task = estimator._task
        self._callbacks = read_callbacks(callbacks)
        self._asked = asked = FitParameters(estimator, init_model)
        self._start, self._values, self._metric = asked.start, asked.values, asked.metric
        if isinstance(given, list):
            self.sets = read_sets(estimator, given, self._start, is_reused=False)
        else:
            self.sets = given._read(estimator, self._start)
        self.params = asked.for_data(self.sets.schema, self.sets.classes)
        self.reading_seconds = time.monotonic() - began

    def must_run_alone(self) -> bool:
        """Whether it calls Python, writes a file, or needs all its threads to meet a time limit."""
        hooks = self._asked.objective, self._metric, self._start
        limits = self._values["checkpoint_path"], self._values["time_limit"]
        is_watched = self._callbacks or self._estimator.verbose not in ("auto", False)
        return bool(is_watched) or any(each is not None for each in hooks + limits)

    def train(self) -> None:
        """Give the estimator its new model. After Ctrl-C, that has the finished rounds."""
        self._began = time.monotonic()
        training = self._training(self._start)
        bar = progress_bar(self._estimator.verbose)
        hooks = self._hooks()
        hooks.observer = self._observer(bar)
        if self._values["checkpoint_path"] is not None:
            hooks.checkpoint_attributes = data_attributes(self.sets.schema, self.sets.classes)
        try:
            training.run(hooks)
        except KeyboardInterrupt:
            self.keep(training.finish(), time.monotonic() - self._began)
            raise
        finally:
            if bar is not None:
                bar.close()
        self.keep(training.finish(), time.monotonic() - self._began)
        self._restore_pilot_calibration()

    def keep(self, fit: _core.Fit | None, seconds: float) -> None:
        if fit is None:
            return
        evaluation = Evaluation.from_history(fit.history, self._metric)
        # A pilot's errors say nothing about a model that stopped short of the rounds it chose.
        stopped_short = chosen_rounds(fit.ensemble) not in (None, fit.ensemble.rounds)
        is_calibrated = fit.held_out_targets.size and not (fit.held_out_by_pilot and stopped_short)
        calibration = _calibration(fit) if is_calibrated else None
        report = FitReport._from_engine(fit.report, self.reading_seconds, seconds)
        self._estimator._fitted = FittedModel(
            fit.ensemble, self.sets.schema, self.sets.classes, evaluation, calibration, report
        )
        report._warn_of_cards(stacklevel=5)

    def _training(self, start: FittedModel | None) -> _core.Training:
        ensemble = start.ensemble if start else None
        return _core.Training(self.sets.data, self.params, ensemble)

    def _observer(self, bar: ProgressBar | None) -> Callable[[_core.Progress], bool] | None:
        if not self._callbacks and bar is None:
            return None
        return observer_hook(self._callbacks, bar, self._metric, self._as_estimator)

    def _hooks(self) -> _core.Hooks:
        hooks = _core.Hooks()
        if self._asked.objective is not None:
            hooks.objective = objective_hook(self._asked.objective)
        if self._metric is not None:
            hooks.metric, hooks.metric_name, hooks.metric_rises = self._metric, "callable", False
        return hooks

    def _as_estimator(self, ensemble: _core.Ensemble) -> "Estimator":
        estimator = copy.copy(self._estimator)
        estimator._fitted = FittedModel(
            ensemble, self.sets.schema, self.sets.classes, Evaluation({})
        )
        return estimator

    def _restore_pilot_calibration(self) -> None:
        """A continued fit runs no pilot, so it lacks the calibration of an unbroken one."""
        start, fitted = self._start, self._estimator._fitted
        if self._task is not _core.Task.REGRESSION or start is None or fitted is None:
            return
        if fitted.calibration is not None or not _has_chosen_rounds(fitted.ensemble):
            return
        calibration = start.calibration if _has_chosen_rounds(start.ensemble) else None
        if calibration is None:
            calibration = self._repeat_pilot(fitted.ensemble)
        self._estimator._fitted = fitted._replace(calibration=calibration)

    def _repeat_pilot(self, model: _core.Ensemble) -> Calibration | None:
        self.params.set("checkpoint_path", None)
        if (limit := self._values["time_limit"]) is not None:
            left = float(limit) - (time.monotonic() - self._began)
            self.params.set("time_limit", max(left, _LEAST_SECONDS))
        hooks = self._hooks()
        hooks.observer = lambda progress: not progress.is_pilot
        training = self._training(None)
        training.run(hooks)
        fit = training.finish()
        if fit is None or not fit.held_out_targets.size:
            return None
        is_same_pilot = saved_values(fit.ensemble, "chosen") == saved_values(model, "chosen")
        return _calibration(fit) if is_same_pilot else None


def _calibration(fit: _core.Fit) -> Calibration:
    return Calibration.measure(fit.held_out_targets, fit.held_out_predictions)


def _has_chosen_rounds(ensemble: _core.Ensemble) -> bool:
    return chosen_rounds(ensemble) == ensemble.rounds
