"""Code that runs between the rounds of `train` and `cv`."""

import os
import pickle
from abc import ABC
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from hornbeam import _core
from hornbeam.compat._folds import summarise
from hornbeam.xgboost import collective
from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._booster import Booster
from hornbeam.xgboost._dmatrix import DMatrix

__all__ = [
    "CallbackContainer",
    "EarlyStopping",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "TrainingCallback",
    "TrainingCheckPoint",
]

# By set, by metric and by round. In `cv` a value is a mean and a standard deviation.
EvalsLog: TypeAlias = dict[str, dict[str, list[Any]]]
_RISING_METRICS = ("auc", "pre", "map", "ndcg")


class TrainingCallback(ABC):  # noqa: B024
    """Override any of the four methods. Those of a round return True to stop training."""

    EvalsLog: TypeAlias = EvalsLog

    def __init__(self) -> None:  # noqa: B027
        pass

    def before_training(self, model: Any) -> Any:
        return model

    def after_training(self, model: Any) -> Any:
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        return False


class CallbackContainer:
    """Measures each round, keeps the history, and calls the callbacks until one says stop."""

    def __init__(
        self,
        callbacks: Iterable[TrainingCallback],
        metric: Callable[..., Any] | None = None,
        output_margin: bool = True,
        is_cv: bool = False,
    ) -> None:
        self.callbacks = list(dict.fromkeys(callbacks))
        if odd := [each for each in self.callbacks if not isinstance(each, TrainingCallback)]:
            raise TypeError(
                f"a callback must derive from TrainingCallback; got {type(odd[0]).__name__}"
            )
        if metric is not None and not callable(metric):
            raise TypeError("metric must be callable; name a built-in one in `eval_metric`")
        self.metric = metric
        self.is_cv = is_cv
        self.history: EvalsLog = OrderedDict()
        self.aggregated_cv: list[tuple[str, float, float]] = []
        self._output_margin = output_margin

    def before_training(self, model: Any) -> Any:
        return self._pass_along("before_training", model)

    def after_training(self, model: Any) -> Any:
        return self._pass_along("after_training", model)

    def _pass_along(self, method: str, model: Any) -> Any:
        for callback in self.callbacks:
            model = getattr(callback, method)(model=model)
            if not (hasattr(model, "cvfolds") if self.is_cv else isinstance(model, Booster)):
                raise TypeError(
                    f"{type(callback).__name__}.{method} must give back the model that it got"
                )
        return model

    def before_iteration(self, model: Any, epoch: int, dtrain: DMatrix, evals: Any) -> bool:
        return any(each.before_iteration(model, epoch, self.history) for each in self.callbacks)

    def after_iteration(self, model: Any, epoch: int, dtrain: DMatrix, evals: Any) -> bool:
        if self.is_cv:
            summaries = summarise(model._readings(self.metric, self._output_margin))
            self.aggregated_cv = []
            for set_name, name, mean, _, deviation in summaries:
                self.aggregated_cv.append((f"{set_name}-{name}", mean, deviation))
                self._record(set_name, name, (mean, deviation))
        elif evals:
            for set_name, reading in model._readings(evals, self.metric, self._output_margin):
                self._record(set_name, reading.name, reading.value)
        return any(each.after_iteration(model, epoch, self.history) for each in self.callbacks)

    def _record(self, set_name: str, name: str, value: Any) -> None:
        self.history.setdefault(set_name, OrderedDict()).setdefault(name, []).append(value)


class LearningRateScheduler(TrainingCallback):
    """After round i, sets the rate to `learning_rates[i]` or `learning_rates(i)`. So the first
    round has the rate of the parameters."""

    def __init__(self, learning_rates: Callable[[int], float] | Sequence[float]) -> None:
        if isinstance(learning_rates, Sequence):
            learning_rates = learning_rates.__getitem__
        if not callable(learning_rates):
            raise TypeError(
                f"learning_rates must be a function or a sequence; got {type(learning_rates)}"
            )
        self.learning_rates = learning_rates

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        model.set_param("learning_rate", self.learning_rates(epoch))
        return False


class EarlyStopping(TrainingCallback):
    """Stops after `rounds` rounds without a gain of more than `min_delta`.

    It watches the last metric of the last set unless they are named, and notes `best_iteration`
    and `best_score` on the model. `save_best` drops the rounds after the best.
    """

    @keywords_by_position
    def __init__(
        self,
        *,
        rounds: int,
        metric_name: str | None = None,
        data_name: str | None = None,
        maximize: bool | None = None,
        save_best: bool | None = False,
        min_delta: float = 0.0,
    ) -> None:
        if min_delta < 0:
            raise ValueError(f"min_delta cannot be negative; got {min_delta}")
        self.rounds = rounds
        self.metric_name = metric_name
        self.data = data_name
        self.maximize = maximize
        self.save_best = save_best
        self._min_delta = min_delta
        self._forget(0)

    def _forget(self, starting_round: int) -> None:
        self.starting_round = starting_round
        self.current_rounds = 0
        self.stopping_history: EvalsLog = {}
        self.best_scores: EvalsLog = {}

    def before_training(self, model: Any) -> Any:
        if self.save_best and not isinstance(model, Booster):
            raise ValueError("`cv` returns no model to keep: drop `save_best`")
        # Another model's best score must not stop this one, if the callback is used again.
        self._forget(model.num_boosted_rounds())
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        set_name, name = self._watched(evals_log)
        if self.maximize is None:
            self.maximize = name.startswith(_RISING_METRICS) and name != "mape"
        latest = evals_log[set_name][name][-1]
        self.stopping_history.setdefault(set_name, {}).setdefault(name, []).append(latest)
        records = self.best_scores.setdefault(set_name, {}).setdefault(name, [])
        if records and not self._beats(_mean(latest), _mean(records[-1])):
            self.current_rounds += 1
        else:
            self.current_rounds = 0
            records.append(latest)
            model.set_attr(best_score=_mean(latest), best_iteration=self.starting_round + epoch)
        return self.current_rounds >= self.rounds

    def _watched(self, evals_log: EvalsLog) -> tuple[str, str]:
        if not evals_log:
            raise ValueError("early stopping has nothing to watch: give it a validation set")
        if (set_name := self.data or next(reversed(evals_log))) not in evals_log:
            raise ValueError(
                f"early stopping cannot watch the set {set_name!r}: choose one of {[*evals_log]}"
            )
        logs = evals_log[set_name]
        if (name := self.metric_name or next(reversed(logs))) not in logs:
            raise ValueError(
                f"early stopping cannot watch the metric {name!r}: choose one of {[*logs]}"
            )
        return set_name, name

    def _beats(self, new: float, best: float) -> bool:
        return new - self._min_delta > best if self.maximize else best - self._min_delta > new

    def after_training(self, model: Any) -> Any:
        if not self.save_best:
            return model
        best = model[: model.best_iteration + 1]
        best.set_attr(best_iteration=model.best_iteration, best_score=model.best_score)
        return best


def _mean(score: Any) -> Any:
    return score[0] if isinstance(score, tuple) else score


class EvaluationMonitor(TrainingCallback):
    """Prints the metrics of every `period`th round, and of the last."""

    # XGBoost's pickles may lack these.
    _logger: Callable[[str], None] = staticmethod(collective.communicator_print)
    _unprinted: str | None = None

    def __init__(
        self,
        rank: int = 0,
        period: int = 1,
        show_stdv: bool = False,
        logger: Callable[[str], None] = collective.communicator_print,
    ) -> None:
        if period <= 0:
            raise ValueError(f"period must be positive; got {period}")
        self.printer_rank = rank
        self.period = period
        self.show_stdv = show_stdv
        self._logger = logger

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        if evals_log and self.printer_rank == collective.get_rank():
            fields = [
                f"\t{set_name}-{name}:{self._text(log[-1])}"
                for set_name, logs in evals_log.items()
                for name, log in logs.items()
            ]
            self._unprinted = f"[{epoch}]{''.join(fields)}\n"
            if epoch % self.period == 0:
                self._flush()
        return False

    def after_training(self, model: Any) -> Any:
        self._flush()
        return model

    def _flush(self) -> None:
        if self._unprinted is not None:
            self._logger(self._unprinted)
        self._unprinted = None

    def _text(self, score: Any) -> str:
        if isinstance(score, tuple) and self.show_stdv:
            return f"{score[0]:.5f}+{score[1]:.5f}"
        return f"{_mean(score):.5f}"


class TrainingCheckPoint(TrainingCallback):
    """Saves the model as `directory/name_<round>.ubj`, or `.pkl`, every `interval` rounds."""

    default_format = "ubj"

    def __init__(
        self,
        directory: str | os.PathLike[str],
        name: str = "model",
        as_pickle: bool = False,
        interval: int = 100,
    ) -> None:
        if interval <= 0:
            raise ValueError(f"interval must be positive; got {interval}")
        # Named as in XGBoost's pickles.
        self._path, self._name = directory, name
        self._as_pickle, self._iterations = as_pickle, interval
        self._first_round = 0

    def before_training(self, model: Any) -> Any:
        self._first_round = model.num_boosted_rounds()
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        if epoch and epoch % self._iterations == 0:
            stem = os.path.join(self._path, f"{self._name}_{self._first_round + epoch}")
            if self._as_pickle:
                _core.write_file(f"{stem}.pkl", pickle.dumps(model))
            else:
                model.save_model(f"{stem}.{self.default_format}")
        return False
