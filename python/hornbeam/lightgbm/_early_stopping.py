"""The callback that stops training when a metric no longer improves."""

from numbers import Integral
from typing import NoReturn

from hornbeam.lightgbm import _spellings
from hornbeam.lightgbm._callbacks import CallbackEnv, EarlyStopException
from hornbeam.lightgbm._messages import log_info, log_warning
from hornbeam.lightgbm._results import EvalResult, log_line


class EarlyStopping:
    """The lists have an item for each of a round's results."""

    order = 30
    before_iteration = False

    def __init__(
        self,
        stopping_rounds: int,
        first_metric_only: bool = False,
        verbose: bool = True,
        min_delta: float | list[float] = 0.0,
    ) -> None:
        if not isinstance(stopping_rounds, Integral):
            got = type(stopping_rounds).__name__
            raise TypeError(f"stopping_rounds must be a whole number; got {got}")
        self.stopping_rounds: int = stopping_rounds
        self.first_metric_only: bool = first_metric_only
        self.verbose: bool = verbose
        self.min_delta: float | list[float] = min_delta
        self.enabled: bool = stopping_rounds > 0
        self.best_score: list[float] = []
        self.best_iter: list[int] = []
        self.best_score_list: list[list[EvalResult]] = []
        self._deltas: list[float] = []
        self._can_stop: list[bool] = []

    def __call__(self, env: CallbackEnv) -> None:
        results = env.evaluation_result_list or []
        if env.iteration == env.begin_iteration:
            self._begin(env, results)
        if not self.enabled:
            return
        for index, result in enumerate(results):
            value, best, delta = result.metric_value, self.best_score[index], self._deltas[index]
            if value > best + delta if result.maximize else value < best - delta:
                self.best_score[index], self.best_iter[index] = value, env.iteration
                self.best_score_list[index] = results
            if not self._can_stop[index]:
                continue
            if env.iteration - self.best_iter[index] >= self.stopping_rounds:
                self._stop(index, "Early stopping, best iteration is:")
            if env.iteration + 1 == env.end_iteration:
                self._stop(index, "Did not meet early stopping. Best iteration is:")

    def _begin(self, env: CallbackEnv, results: list[EvalResult]) -> None:
        if not results:
            raise ValueError(
                "early stopping has nothing to watch: give it a validation set and a metric"
            )
        is_cv = results[0].is_cv_result()
        training_name = "train" if is_cv else env.model._train_data_name
        self.enabled = False
        if _spellings.typed_value("boosting", env.params) == "dart":
            return log_warning("Early stopping is not available in dart mode")
        if not is_cv and [each.dataset_name for each in results] == [training_name]:
            return log_warning("Only training set found, disabling early stopping.")
        self.enabled = self.stopping_rounds > 0
        self._say(
            f"Training until validation scores don't improve for {self.stopping_rounds} rounds"
        )
        deltas = self._metric_deltas(len({each.metric_name for each in results}))
        self._deltas = [deltas[index % len(deltas)] for index in range(len(results))]
        self._can_stop = [
            each.dataset_name != training_name
            and (each.metric_name == results[0].metric_name or not self.first_metric_only)
            for each in results
        ]
        self.best_score = [each.metric_value for each in results]
        self.best_iter = [env.iteration] * len(results)
        self.best_score_list = [results] * len(results)
        return None

    def _metric_deltas(self, metrics: int) -> list[float]:
        """One for each metric, or one for all."""
        given = self.min_delta
        if not isinstance(given, list):
            if given < 0:
                raise ValueError(f"min_delta cannot be negative; got {given}")
            if given > 0 and metrics > 1 and not self.first_metric_only:
                self._say(f"Using {given} as min_delta for all metrics.")
            return [given]
        if min(given, default=0) < 0:
            raise ValueError(f"min_delta cannot be negative; got {given}")
        if len(given) not in (0, 1, metrics):
            raise ValueError(
                f"min_delta has {len(given)} values for {metrics} metrics: give one for each, or "
                "one for all"
            )
        if not given:
            self._say("Disabling min_delta for early stopping.")
        elif len(given) == 1:
            self._say(f"Using {given[0]} as min_delta for all metrics.")
        elif self.first_metric_only:
            self._say(f"Using only {given[0]} as early stopping min_delta.")
        return given or [0.0]

    def _stop(self, index: int, headline: str) -> NoReturn:
        iteration, results = self.best_iter[index], self.best_score_list[index]
        if self.verbose:
            log_info(f"{headline}\n{log_line(iteration, results)}")
        if self.first_metric_only:
            self._say(f"Evaluated only: {results[index].metric_name}")
        raise EarlyStopException(iteration, results)

    def _say(self, message: str) -> None:
        if self.verbose:
            log_info(message)


def early_stopping(
    stopping_rounds: int,
    first_metric_only: bool = False,
    verbose: bool = True,
    min_delta: float | list[float] = 0.0,
) -> EarlyStopping:
    """A callback that stops once any metric of any validation set has gone `stopping_rounds`
    rounds without improving by more than `min_delta`."""
    return EarlyStopping(stopping_rounds, first_metric_only, verbose, min_delta)
