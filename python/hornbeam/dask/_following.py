"""The client's part in each round: the progress bar, the callbacks and the checkpoint."""

from collections.abc import Callable
from typing import Any, cast

from hornbeam import _core
from hornbeam._fitting._callbacks import AsEstimator, Callback, observer_hook
from hornbeam._fitting._progress_bar import progress_bar
from hornbeam.dask._messages import Checkpoint, GetModel, Order, Proceed, Round, SetParameter

Ask = Callable[[Order], Any]


class _RemoteProgress:
    """Stands in for the engine's Progress, which is on the first worker."""

    def __init__(self, news: Round, ask: Ask) -> None:
        self.is_pilot, self.rounds, self.planned_rounds = news[:3]
        self.metrics = list(next(iter(news.metrics.values()), ()))
        self.latest = [list(values.values()) for values in news.metrics.values()]
        self.changes: dict[str, Any] = {}
        self._ask = ask

    def ensemble(self) -> Any:
        return self._ask(GetModel())

    def set(self, name: str, value: Any) -> None:
        self._ask(SetParameter(name, value))
        self.changes[name] = value


class Follower:
    """Rounds that a restart repeats get what the callbacks decided, without a second call."""

    def __init__(
        self,
        callbacks: list[Callback],
        verbose: object,
        as_estimator: AsEstimator,
        save: Callable[[_core.Ensemble], None],
    ) -> None:
        self._bar = progress_bar(verbose)
        self._call_back = observer_hook(callbacks, None, None, as_estimator)
        self._save = save
        self._decided: dict[int, tuple[dict[str, Any], bool]] = {}  # Changes, and whether to stop.
        self.shows_progress, self.has_callbacks = self._bar is not None, bool(callbacks)
        self.checkpoint: Checkpoint | None = None

    def follow(self, news: Round, ask: Ask) -> Proceed | None:
        live = _RemoteProgress(news, ask)
        if self._bar is not None:
            self._bar.show(cast(_core.Progress, live))
        if news.checkpoint is not None:
            self._save(news.checkpoint.ensemble)
        order = Proceed(self._decide(live)) if self.has_callbacks and not news.is_pilot else None
        # A restart from the last round would go on past it.
        if news.checkpoint is not None and not (order and order.stops):
            self.checkpoint = news.checkpoint
        return order

    def _decide(self, live: _RemoteProgress) -> bool:
        if live.rounds not in self._decided:
            self._decided[live.rounds] = live.changes, self._call_back(cast(_core.Progress, live))
        else:
            for name, value in self._decided[live.rounds][0].items():
                live.set(name, value)
        return self._decided[live.rounds][1]

    def saved_rounds(self) -> int:
        return self.checkpoint.ensemble.rounds if self.checkpoint else 0

    def saved_changes(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for rounds, (changes, _) in self._decided.items():
            if rounds <= self.saved_rounds():
                found |= changes
        return found

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
