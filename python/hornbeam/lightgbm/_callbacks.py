"""The callback protocol, and the callbacks that log, record and change parameters."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from hornbeam.lightgbm._messages import log_info
from hornbeam.lightgbm._results import EvalResult, log_line

History = dict[str, dict[str, list[Any]]]  # By set, by metric, by round.


@dataclass
class CallbackEnv:
    """What a callback is called with. There are no results before a round."""

    model: Any  # A Booster, or a CVBooster.
    params: dict[str, Any]
    iteration: int
    begin_iteration: int
    end_iteration: int
    evaluation_result_list: list[EvalResult] | None


Callback = Callable[[CallbackEnv], object]


class EarlyStopException(Exception):
    """A callback raises it to end training. `best_iteration` counts from zero."""

    def __init__(self, best_iteration: int, best_score: Sequence[Sequence[Any]]) -> None:
        super().__init__()
        self.best_iteration = best_iteration
        self.best_score = [EvalResult(*result) for result in best_score]


@dataclass(eq=False)
class LogEvaluation:
    period: int = 1
    show_stdv: bool = True
    order: ClassVar[int] = 10
    before_iteration: ClassVar[bool] = False

    def __call__(self, env: CallbackEnv) -> None:
        is_due = self.period > 0 and (env.iteration + 1) % self.period == 0
        if is_due and env.evaluation_result_list:
            log_info(log_line(env.iteration, env.evaluation_result_list, self.show_stdv))


@dataclass(eq=False)
class RecordEvaluation:
    eval_result: History
    order: ClassVar[int] = 20
    before_iteration: ClassVar[bool] = False

    def __call__(self, env: CallbackEnv) -> None:
        history = self.eval_result
        if env.iteration == env.begin_iteration:
            history.clear()
        for result in env.evaluation_result_list or ():
            set_name, name, value, _, deviation = result[:]
            curves = history.setdefault(set_name, OrderedDict())
            if deviation is None:
                curves.setdefault(name, []).append(value)
            else:
                curves.setdefault(f"{name}-mean", []).append(value)
                curves.setdefault(f"{name}-stdv", []).append(deviation)


@dataclass(eq=False)
class ResetParameter:
    kwargs: dict[str, Any]
    order: ClassVar[int] = 10
    before_iteration: ClassVar[bool] = True

    def __call__(self, env: CallbackEnv) -> None:
        due = {name: _scheduled(name, schedule, env) for name, schedule in self.kwargs.items()}
        if changes := {name: value for name, value in due.items() if value != env.params.get(name)}:
            env.model.reset_parameter(changes)
            env.params.update(changes)


def _scheduled(name: str, schedule: Any, env: CallbackEnv) -> Any:
    done = env.iteration - env.begin_iteration
    if callable(schedule):
        return schedule(done)
    if not isinstance(schedule, list):
        raise ValueError(
            f"the schedule of {name!r} must be a list or a function; got {type(schedule).__name__}"
        )
    if len(schedule) != (rounds := env.end_iteration - env.begin_iteration):
        raise ValueError(f"the schedule of {name!r} has {len(schedule)} values for {rounds} rounds")
    return schedule[done]


def log_evaluation(period: int = 1, show_stdv: bool = True) -> LogEvaluation:
    """A callback that logs the metrics every `period` rounds."""
    return LogEvaluation(period, show_stdv)


def record_evaluation(eval_result: History) -> RecordEvaluation:
    """A callback that empties the dictionary, and fills it as eval_result[set][metric][round]."""
    if not isinstance(eval_result, dict):
        raise TypeError(
            f"record_evaluation needs a dictionary to fill; got {type(eval_result).__name__}"
        )
    return RecordEvaluation(eval_result)


def reset_parameter(**kwargs: list[Any] | Callable[[int], Any]) -> ResetParameter:
    """A callback that sets parameters before each round, from lists or functions of the round."""
    return ResetParameter(kwargs)


print_evaluation = log_evaluation  # Its name in LightGBM 3.
