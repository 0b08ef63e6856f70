"""Arguments that LightGBM 4 dropped, as today's parameters and callbacks."""

from collections.abc import Callable, Iterable
from typing import Any

from hornbeam.lightgbm._callbacks import (
    Callback,
    History,
    log_evaluation,
    record_evaluation,
    reset_parameter,
)
from hornbeam.lightgbm._early_stopping import early_stopping
from hornbeam.lightgbm._names import is_auto
from hornbeam.lightgbm._spellings import value_of


def callbacks_for(
    params: dict[str, Any],
    verbose_eval: bool | int | None,
    early_stopping_rounds: int | None,
    evals_result: History | None = None,
    learning_rates: Iterable[float] | Callable[[int], float] | None = None,
    show_stdv: bool = True,
) -> list[Callback]:
    callbacks: list[Callback] = []
    if verbose_eval:
        callbacks.append(log_evaluation(int(verbose_eval), show_stdv))
    # As it did then, the parameter beats the argument.
    if early_stopping_rounds and value_of("early_stopping_round", params) is None:
        first_only = params.get("first_metric_only", False)
        is_verbose = verbose_eval is None or bool(verbose_eval)
        callbacks.append(early_stopping(early_stopping_rounds, first_only, is_verbose))
    if evals_result is not None:
        callbacks.append(record_evaluation(evals_result))
    if learning_rates is not None:
        rates = learning_rates if callable(learning_rates) else list(learning_rates)
        callbacks.append(reset_parameter(learning_rate=rates))
    return callbacks


def any_given(*arguments: Any) -> bool:
    return any(argument is not None and not is_auto(argument) for argument in arguments)


def fed_flat_scores(functions: Any) -> Any:
    """One or several objectives or metrics, called as LightGBM 3 called them: with the scores of
    several classes in one dimension, class after class."""
    if callable(functions):
        return lambda scores, dataset: functions(scores.ravel("F"), dataset)
    return functions and [fed_flat_scores(function) for function in functions]


class OlderResults(dict[str, Any]):
    """Results of cv, which also answer to "auc-mean" for "valid auc-mean"."""

    def __missing__(self, key: str) -> Any:
        if f"valid {key}" not in self:
            raise KeyError(key)
        return self[f"valid {key}"]
