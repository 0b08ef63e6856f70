"""`train`, and the course of rounds and callbacks that `cv` shares."""

from collections.abc import Iterable, Sequence
from typing import Any

from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._booster import Booster, Function, check_evals
from hornbeam.xgboost._dmatrix import DMatrix
from hornbeam.xgboost.callback import (
    CallbackContainer,
    EarlyStopping,
    EvalsLog,
    EvaluationMonitor,
    TrainingCallback,
)


@keywords_by_position
def train(
    params: Any,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    *,
    evals: Sequence[tuple[DMatrix, str]] | None = None,
    obj: Function | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: EvalsLog | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: Any = None,
    callbacks: Sequence[TrainingCallback] | None = None,
    custom_metric: Function | None = None,
    feval: Function | None = None,
) -> Booster:
    """Train a booster for `num_boost_round` rounds, after those of `xgb_model` if there is one.

    `evals` are measured after each round, and `evals_result` receives their history. Early stopping
    watches the last metric of the last set, and keeps the rounds after the best.
    `obj(margins, dtrain)` returns gradients and hessians. `custom_metric(predictions, data)`
    returns a name and a value; it gets margins if there is an `obj`, and `feval` always does.
    """
    evals = list(evals or ())
    check_evals(evals)
    booster = Booster(params, [dtrain, *(data for data, _ in evals)], xgb_model)
    course = plan_course(
        callbacks, verbose_eval, early_stopping_rounds, maximize, obj, custom_metric, feval
    )
    booster = course.before_training(booster)
    booster._learner.watch(data for data, _ in evals)
    for epoch in range(num_boost_round):
        if course.before_iteration(booster, epoch, dtrain, evals):
            break
        booster._add_round(dtrain, epoch, obj, num_boost_round - epoch)
        if course.after_iteration(booster, epoch, dtrain, evals):
            break
    trained: Booster = course.after_training(booster.reset())
    if evals_result is not None:
        evals_result.update(course.history)
    return trained


def plan_course(
    given: Iterable[TrainingCallback] | None,
    verbose_eval: bool | int | None,
    early_stopping_rounds: int | None,
    maximize: Any,
    obj: Function | None,
    custom_metric: Function | None,
    feval: Function | None,
    *,
    is_cv: bool = False,
    show_stdv: bool = False,
) -> CallbackContainer:
    if callable(maximize):  # By position, where older versions had feval.
        feval, maximize = maximize, None
    if feval is not None and custom_metric is not None:
        raise ValueError("pass either `feval` or `custom_metric`, and not both")
    period, patience = int(verbose_eval or 0), early_stopping_rounds
    printing = [EvaluationMonitor(period=period, show_stdv=show_stdv)] if verbose_eval else []
    stopping = [EarlyStopping(rounds=patience, maximize=maximize)] if patience else []
    callbacks = [*(given or ()), *printing, *stopping]
    gets_margins = obj is not None or feval is not None
    return CallbackContainer(callbacks, feval or custom_metric, gets_margins, is_cv)
