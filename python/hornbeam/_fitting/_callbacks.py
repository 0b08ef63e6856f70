"""What happens after each round: the caller's callbacks and the progress bar."""

from collections.abc import Callable, Iterable
from typing import Any

from hornbeam import _core
from hornbeam._fitting._progress_bar import ProgressBar
from hornbeam._model._evaluation import name_values
from hornbeam._params._callables import CallableMetric
from hornbeam._params._parameter_values import set_values
from hornbeam._params._parameters import ENGINE_ROWS

AsEstimator = Callable[[_core.Ensemble], Any]


class Progress:
    """What a callback gets after each round.

    Attributes
    ----------
    rounds : int
        The rounds that are finished, including those of a model that is being continued.
    planned_rounds : int or None
        Where training will end unless something stops it sooner. None if that is not known.
    metrics : dict
        This round's values, as {"validation_0": {metric: value}, ...}.
    """

    def __init__(
        self, live: _core.Progress, custom: CallableMetric | None, as_estimator: AsEstimator
    ) -> None:
        self.rounds = live.rounds
        self.planned_rounds = live.planned_rounds or None
        self.metrics: dict[str, dict[str, float]] = name_values(live.metrics, live.latest, custom)
        self._live: _core.Progress | None = live
        self._as_estimator = as_estimator

    def get_model(self) -> Any:
        """Return a new estimator with a copy of the rounds so far."""
        return self._as_estimator(self._require_live().ensemble())

    def set_params(self, **params: Any) -> None:
        """Change parameters, such as learning_rate, for the later rounds of this fit."""
        if unknown := params.keys() - ENGINE_ROWS.keys():
            raise ValueError(f"a callback cannot set {', '.join(sorted(unknown))}")
        set_values(self._require_live(), params)

    def __repr__(self) -> str:
        return (
            f"Progress(rounds={self.rounds}, planned_rounds={self.planned_rounds}, "
            f"metrics={self.metrics})"
        )

    def _require_live(self) -> _core.Progress:
        if self._live is None:
            raise RuntimeError("a Progress can reach its fit only during the callback that got it")
        return self._live


Callback = Callable[[Progress], Any]


def read_callbacks(callbacks: Iterable[Callback] | Callback | None) -> list[Callback]:
    if callbacks is None:
        return []
    listed = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    if not all(map(callable, listed)):
        raise ValueError(f"callbacks must be a callable or a list of them; got {callbacks!r}")
    return listed


def observer_hook(
    callbacks: list[Callback],
    bar: ProgressBar | None,
    custom: CallableMetric | None,
    as_estimator: AsEstimator,
) -> Callable[[_core.Progress], bool]:
    def observe(live: _core.Progress) -> bool:
        if bar is not None:
            bar.show(live)
        if live.is_pilot or not callbacks:
            return False
        progress = Progress(live, custom, as_estimator)
        try:
            stops = [callback(progress) for callback in callbacks]
        finally:
            progress._live = None
        return any(stops)

    return observe
