"""One call of fit: reading its arguments, running the engine and keeping what it made."""

import copy
import os
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam import _core, _parameters
from hornbeam._calibration import Calibration
from hornbeam._callables import objective_hook, split_metrics
from hornbeam._callbacks import observer_hook, read_callbacks
from hornbeam._dataset import Dataset
from hornbeam._evaluation import Evaluation
from hornbeam._fitted import FittedModel, data_attributes, saved_values
from hornbeam._parameter_values import (
    NEEDING_DATA,
    by_position,
    engine_params,
    is_generator,
    set_values,
)
from hornbeam._progress_bar import progress_bar
from hornbeam._reading import read_sets
from hornbeam._report import FitReport
from hornbeam._sets import GivenSet

if TYPE_CHECKING:
    from hornbeam._estimator import Estimator

_LEAST_SECONDS = 1e-9


class Run:
    def __init__(
        self,
        estimator: "Estimator",
        given: Dataset | list[GivenSet],
        callbacks: Any,
        init_model: Any,
    ) -> None:
        began = time.monotonic()
        self._estimator = estimator
        self._task = estimator._task
        self._callbacks = read_callbacks(callbacks)
        _check_switches(estimator)
        self._start = _starting_model(estimator, init_model)
        if self._start and (origin := self._start.schema.origin):
            peer = origin.library
            raise ValueError(f"a model from {peer} is continued with hornbeam.{peer.lower()}.train")
        self._read_parameters(adds_rounds=init_model is not None)
        if isinstance(given, Dataset):
            self.sets = given._read(estimator, self._start)
        else:
            self.sets = read_sets(estimator, given, self._start, is_reused=False)
        set_values(self.params, by_position(self._values, self.sets.schema, self.sets.classes))
        self.reading_seconds = time.monotonic() - began

    def must_run_alone(self) -> bool:
        """Whether it calls Python, writes a file, or needs all its threads to meet a time limit."""
        hooks = self._objective, self._metric, self._start
        limits = self._values["checkpoint_path"], self._values["time_limit"]
        is_watched = self._callbacks or self._estimator.verbose not in ("auto", False)
        return bool(is_watched) or any(each is not None for each in hooks + limits)

    def train(self) -> None:
        """Give the estimator its new model. After Ctrl-C, that has the finished rounds."""
        self._began = time.monotonic()
        training = self._training(self._start)
        bar = progress_bar(self._estimator.verbose)
        hooks = self._loss_hooks()
        if self._callbacks or bar is not None:
            hooks.observer = observer_hook(self._callbacks, bar, self._metric, self._as_estimator)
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
        stopped_short = _chosen_rounds(fit.ensemble) not in (None, fit.ensemble.rounds)
        is_calibrated = fit.held_out_targets.size and not (fit.held_out_by_pilot and stopped_short)
        calibration = _calibration(fit) if is_calibrated else None
        report = FitReport._from_engine(fit.report, self.reading_seconds, seconds)
        self._estimator._fitted = FittedModel(
            fit.ensemble, self.sets.schema, self.sets.classes, evaluation, calibration, report
        )
        report._warn_of_cards(stacklevel=5)

    def _read_parameters(self, adds_rounds: bool) -> None:
        estimator, start = self._estimator, self._start
        names = _parameters.ENGINE_ROWS.keys() & estimator._defaults.keys()
        self._values = values = {name: getattr(estimator, name) for name in sorted(names)}
        self._objective = values["objective"] if callable(values["objective"]) else None
        if self._objective is not None:
            values["objective"] = "auto"
        elif isinstance(values["objective"], str) and values["objective"] == "callable":
            raise ValueError(
                "this model's objective was a callable, which a file cannot hold; "
                "give it again with set_params(objective=...)"
            )
        values["eval_metric"], self._metric = split_metrics(values["eval_metric"])
        if start is not None and is_generator(values["random_state"]):
            values["random_state"] = saved_values(start.ensemble, "parameters").get("random_state")
        self.params = engine_params(
            {
                name: value
                for name, value in values.items()
                if value is not estimator._defaults[name] and name not in NEEDING_DATA
            }
        )
        if start is None:
            return
        if values["n_estimators"] == "auto":
            is_open_ended = values["early_stopping_rounds"] is not None
            if adds_rounds and _is_finished(start.ensemble) and not is_open_ended:
                raise ValueError(
                    "init_model has all the rounds that were chosen for it; to add more, set "
                    "n_estimators or early_stopping_rounds"
                )
            return
        asked, done = int(values["n_estimators"]), start.ensemble.rounds
        if adds_rounds:
            set_values(self.params, {"n_estimators": done + asked})
        elif asked < done:
            raise ValueError(
                f"with warm_start, n_estimators is the total, so it must be at least the {done} "
                f"rounds that the model has; got {asked}"
            )

    def _training(self, start: FittedModel | None) -> _core.Training:
        ensemble = start.ensemble if start else None
        return _core.Training(self.sets.data, self.params, ensemble)

    def _loss_hooks(self) -> _core.Hooks:
        hooks = _core.Hooks()
        if self._objective is not None:
            hooks.objective = objective_hook(self._objective)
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
        hooks = self._loss_hooks()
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


def _chosen_rounds(ensemble: _core.Ensemble) -> int | None:
    return saved_values(ensemble, "chosen").get("n_estimators")


def _is_finished(ensemble: _core.Ensemble) -> bool:
    return ensemble.rounds >= (_chosen_rounds(ensemble) or np.inf)


def _has_chosen_rounds(ensemble: _core.Ensemble) -> bool:
    return _chosen_rounds(ensemble) == ensemble.rounds


def _check_switches(estimator: "Estimator") -> None:
    for name, words in (("warm_start", ()), ("verbose", ("auto",))):
        value = getattr(estimator, name)
        is_switch = isinstance(value, int | np.integer | np.bool_) and value in (0, 1)
        if not (is_switch or (isinstance(value, str) and value in words)):
            raise _parameters.refusal(name, value)


def _starting_model(estimator: "Estimator", init_model: Any) -> FittedModel | None:
    if init_model is None:
        return estimator._fitted if estimator.warm_start else None
    if estimator.warm_start:
        raise ValueError("warm_start and init_model both name a model to continue; give only one")
    start: FittedModel
    if isinstance(init_model, str | bytes | os.PathLike):
        start = FittedModel.load(init_model)
    elif hasattr(init_model, "_require_fitted"):
        start = init_model._require_fitted()
    else:
        raise TypeError(
            "init_model must be a fitted hornbeam estimator or the path of a model file; "
            f"got {type(init_model).__name__}"
        )
    if start.ensemble.task is not estimator._task:
        raise ValueError(
            f"init_model is for {start.ensemble.task.name.lower()}, "
            f"so a {type(estimator).__name__} cannot continue it"
        )
    return start
