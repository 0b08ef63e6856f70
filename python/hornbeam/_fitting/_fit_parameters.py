"""What a call of fit asks for, as far as it can be checked before any data is read."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam import _core
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._schema import Schema
from hornbeam._model._fitted import FittedModel, saved_values
from hornbeam._params import _parameters
from hornbeam._params._callables import split_metrics
from hornbeam._params._parameter_values import (
    NEEDING_DATA,
    by_position,
    engine_params,
    engine_value,
    is_generator,
    set_values,
)

if TYPE_CHECKING:
    from hornbeam._estimators._estimator import Estimator


class FitParameters:
    """In `values`, random_state is a seed, and n_estimators counts the rounds of `start` too."""

    def __init__(self, estimator: "Estimator", init_model: Any) -> None:
        _check_switches(estimator)
        self.start = start = _starting_model(estimator, init_model)
        if start and (origin := start.schema.origin):
            peer = origin.library
            raise ValueError(f"a model from {peer} is continued with hornbeam.{peer.lower()}.train")
        self._defaults = estimator._defaults
        names = _parameters.ENGINE_ROWS.keys() & self._defaults.keys()
        self.values = values = {name: getattr(estimator, name) for name in sorted(names)}
        self.objective = values["objective"] if callable(values["objective"]) else None
        if self.objective is not None:
            values["objective"] = "auto"
        elif isinstance(values["objective"], str) and values["objective"] == "callable":
            raise ValueError(
                "this model's objective was a callable, which a file cannot hold; "
                "give it again with set_params(objective=...)"
            )
        values["eval_metric"], self.metric = split_metrics(values["eval_metric"])
        if is_generator(seed := values["random_state"]):
            values["random_state"] = (
                saved_values(start.ensemble, "parameters").get("random_state")
                if start
                else engine_value("random_state", seed)
            )
        self._without_data()  # The engine refuses what is out of range.
        if start is not None:
            self._count_rounds(start.ensemble, adds_rounds=init_model is not None)

    def for_data(self, schema: Schema, classes: Array | None) -> _core.Params:
        params = self._without_data()
        set_values(params, by_position(self.values, schema, classes))
        return params

    def _without_data(self) -> _core.Params:
        return engine_params(
            {
                name: value
                for name, value in self.values.items()
                if value is not self._defaults[name] and name not in NEEDING_DATA
            }
        )

    def _count_rounds(self, start: _core.Ensemble, adds_rounds: bool) -> None:
        values = self.values
        if values["n_estimators"] == "auto":
            is_finished = start.rounds >= (chosen_rounds(start) or np.inf)
            if adds_rounds and is_finished and values["early_stopping_rounds"] is None:
                raise ValueError(
                    "init_model has all the rounds that were chosen for it; to add more, set "
                    "n_estimators or early_stopping_rounds"
                )
            return
        asked = int(values["n_estimators"])
        if adds_rounds:
            values["n_estimators"] = start.rounds + asked
        elif asked < start.rounds:
            raise ValueError(
                "with warm_start, n_estimators is the total, so it must be at least the "
                f"{start.rounds} rounds that the model has; got {asked}"
            )


def chosen_rounds(ensemble: _core.Ensemble) -> int | None:
    return saved_values(ensemble, "chosen").get("n_estimators")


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
