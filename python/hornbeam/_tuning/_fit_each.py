"""A search's shared fits, for callers who bring their own folds and scores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from hornbeam._estimators._estimator import Estimator
from hornbeam._fitting._dataset import Dataset
from hornbeam._tuning._candidates import Candidate
from hornbeam._tuning._trials import Trial, Trials, bytes_of

Measured = TypeVar("Measured")


def fit_each(
    estimators: Sequence[Estimator],
    datasets: Iterable[Dataset],
    measure: Callable[[Any, int], Measured],
) -> list[list[Measured]]:
    """Fit a copy of every estimator on every dataset, sharing work as GridSearchCV does.

    `measure` gets each model as it is finished, with the position of its dataset. The result
    holds what it returned, by estimator and then by dataset. A model that is read off one with
    more rounds has no prediction intervals.
    """
    if strangers := [each for each in estimators if not isinstance(each, Estimator)]:
        raise TypeError(f"expected hornbeam's estimators; got {type(strangers[0]).__name__}")
    measured: list[dict[int, Measured]] = [{} for _ in estimators]

    def receive(trial: Trial) -> None:
        if isinstance(trial.fitted, Exception):
            raise trial.fitted
        measured[trial.candidate][trial.split] = measure(trial.fitted, trial.split)

    candidates = list(map(Candidate.bare, estimators))
    Trials(cast(Any, _Datasets(datasets)), candidates, receive, only_predicts=True).run(None)
    return [[each[split] for split in sorted(each)] for each in measured]


class _Ready:
    """What Trials asks of a fold."""

    error, seconds = None, 0.0

    def __init__(self, dataset: Dataset) -> None:
        if not isinstance(dataset, Dataset):
            raise TypeError(f"expected hornbeam.Dataset; got {type(dataset).__name__}")
        self.dataset, self.arguments = dataset, dict[str, Any]()
        self.bytes = sum(bytes_of(each.X) for each in dataset._given)


class _Datasets(NamedTuple):
    """What Trials asks of a problem."""

    splits: Iterable[Dataset]

    def fold(self, dataset: Dataset, _: Candidate) -> _Ready:
        return _Ready(dataset)
