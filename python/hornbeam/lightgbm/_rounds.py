"""What train and cv share: their reading of parameters, and their rounds with callbacks."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

from hornbeam.compat._parameter_table import whole
from hornbeam.lightgbm import _spellings
from hornbeam.lightgbm._callbacks import Callback, CallbackEnv, EarlyStopException
from hornbeam.lightgbm._early_stopping import EarlyStopping
from hornbeam.lightgbm._messages import log_warning
from hornbeam.lightgbm._results import EvalResult


def settle(params: dict[str, Any], num_boost_round: int, fobj: Any) -> tuple[dict[str, Any], Any]:
    """A copy of the parameters with num_iterations, and without the custom objective, if any."""
    counts = _spellings.given("num_iterations", params)
    objective = _spellings.value_of("objective", params)
    fobj = objective if callable(objective) else fobj
    params = copy.deepcopy(_spellings.without("objective", params))
    params["objective"] = objective if fobj is None else "none"
    rounds = whole(_spellings.gather("num_iterations", params, num_boost_round))
    params["num_iterations"] = rounds
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"{name}={count}" for name, count in counts.items())
        log_warning(
            f"Found conflicting values for num_iterations provided via 'params': {listed}. "
            f"LightGBM will perform up to {rounds} boosting rounds."
        )
    if rounds <= 0:
        raise ValueError(f"num_boost_round must be at least 1; got {rounds}")
    if _spellings.gather("early_stopping_round", params, None) is None:
        del params["early_stopping_round"]
    return params, fobj


def run(
    model: Any,
    params: dict[str, Any],
    callbacks: Iterable[Callback],
    begin: int,
    advance: Callable[[int], list[EvalResult]],
) -> tuple[int | None, list[EvalResult]]:
    """`advance` is told how many rounds are left, adds one, and returns its results.

    Returns the best iteration, counted from one, and its results if a callback stopped training.
    Otherwise returns None and the last results.
    """
    before, after = _in_order([*callbacks], params)
    end = begin + params["num_iterations"]
    for iteration in range(begin, end):
        for callback in before:
            callback(CallbackEnv(model, params, iteration, begin, end, None))
        results = advance(end - iteration)
        try:
            for callback in after:
                callback(CallbackEnv(model, params, iteration, begin, end, results))
        except EarlyStopException as stop:
            return stop.best_iteration + 1, stop.best_score
    return None, results


def _in_order(
    callbacks: list[Callback], params: dict[str, Any]
) -> tuple[list[Callback], list[Callback]]:
    """Those before a round and those after it. One with no `order` precedes the built-in ones."""
    if (stopper := _stopper(params)).enabled:
        callbacks.append(stopper)
    distinct = {id(callback): callback for callback in callbacks}.values()
    ordered = sorted(distinct, key=lambda callback: getattr(callback, "order", -1))
    return (
        [callback for callback in ordered if getattr(callback, "before_iteration", False)],
        [callback for callback in ordered if not getattr(callback, "before_iteration", False)],
    )


def _stopper(params: dict[str, Any]) -> EarlyStopping:
    return EarlyStopping(
        params.get("early_stopping_round", 0),
        _spellings.typed_value("first_metric_only", params, False),
        _spellings.typed_value("verbosity", params, 1) > 0,
        params.get("early_stopping_min_delta", 0.0),
    )
