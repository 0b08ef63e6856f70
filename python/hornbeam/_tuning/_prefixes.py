"""Reading the model of a shorter fit off a longer one."""

import re
from typing import Any

import numpy as np

from hornbeam._estimators._classifier import Classifier
from hornbeam._estimators._estimator import Estimator
from hornbeam._estimators._ranker import Ranker
from hornbeam._estimators._regressor import Regressor
from hornbeam._model._evaluation import Evaluation
from hornbeam._model._fitted import FittedModel
from hornbeam._params._parameter_values import is_generator


def is_repeatable(estimator: Estimator) -> bool:
    """Whether a fit depends only on the parameters and the data, and does nothing else."""
    if type(estimator) not in (Classifier, Ranker, Regressor):
        return False
    params = estimator.get_params()
    metrics = params["eval_metric"]
    functions = [
        params["objective"],
        *(metrics if isinstance(metrics, list | tuple) else [metrics]),
    ]
    return (
        params["time_limit"] is None
        and params["checkpoint_path"] is None
        and not is_generator(params["random_state"])
        and not any(map(callable, functions))
    )


def planned_rounds(estimator: Estimator) -> int | None:
    """None for "auto", and for values that are left to the fit to refuse."""
    rounds = estimator.get_params()["n_estimators"]
    is_count = type(rounds) is int or isinstance(rounds, np.integer)
    return int(rounds) if is_count and rounds > 0 else None


def may_calibrate(estimator: Any, has_eval_set: bool) -> bool:
    """A calibration holds the errors after the last round, so it says nothing of earlier ones."""
    return isinstance(estimator, Regressor) and (
        has_eval_set or estimator.get_params()["validation_fraction"] is not None
    )


def rounds_run(estimator: Estimator) -> int:
    """Early stopping keeps fewer than these."""
    return len(_watched(estimator.evals_result_)) or estimator.n_estimators_


def shorten(longer: Estimator, rounds: int) -> FittedModel:
    """What a fit with n_estimators=rounds would have made, apart from a calibration."""
    fitted, params = longer._require_fitted(), longer.get_params()
    evaluation = _evaluation_until(fitted.evaluation, rounds)
    kept = rounds
    if params["early_stopping_rounds"] is not None and evaluation.best_round is not None:
        kept = evaluation.best_round + 1
    attributes = fitted.ensemble.attributes
    attributes["parameters"] = re.sub(
        r"(?m)^n_estimators=.*$", f"n_estimators={rounds}", attributes["parameters"]
    )
    ensemble = fitted.ensemble.slice(0, kept, attributes)
    return fitted._replace(ensemble=ensemble, evaluation=evaluation, calibration=None)


def _evaluation_until(whole: Evaluation, rounds: int) -> Evaluation:
    curves = {
        name: {metric: values[:rounds] for metric, values in metrics.items()}
        for name, metrics in whole.curves.items()
    }
    if whole.best_value is None:
        return Evaluation(curves)
    rises = any(value < whole.best_value for value in _watched(whole.curves))
    watched = _watched(curves)
    best = (max if rises else min)(range(len(watched)), key=watched.__getitem__)
    return Evaluation(curves, best, watched[best])


def _watched(curves: dict[str, dict[str, list[float]]]) -> list[float]:
    """The last metric on the last set."""
    every_curve = [values for metrics in curves.values() for values in metrics.values()]
    return every_curve[-1] if every_curve else []
