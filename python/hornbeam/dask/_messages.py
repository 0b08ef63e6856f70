"""What the client and the workers of a fit tell each other."""

from typing import Any, NamedTuple

from hornbeam import _core
from hornbeam._estimators._estimator import Estimator
from hornbeam._fitting._parts import Agreement
from hornbeam._model._evaluation import Evaluation
from hornbeam._model._fitted import FittedModel
from hornbeam._model._report import FitReport, WorkerReport


class Checkpoint(NamedTuple):
    ensemble: _core.Ensemble  # With early stopping, it ends at the best round so far.
    evaluation: Evaluation


class Job(NamedTuple):
    """One start of a fit. Each worker gets all of it."""

    token: str
    addresses: list[str]  # By rank.
    rows: list[int]
    estimator: Estimator  # It warm-starts from the model to continue, if there is one.
    devices: Any
    agreement: Agreement
    target_columns: int
    shows_progress: bool
    has_callbacks: bool
    checkpoint: Checkpoint | None
    changes: dict[str, Any]  # What callbacks had set by the checkpoint.


class Round(NamedTuple):
    """From the first worker. If the fit has callbacks, it then waits for orders until Proceed."""

    is_pilot: bool
    rounds: int
    planned_rounds: int
    metrics: dict[str, dict[str, float]]
    checkpoint: Checkpoint | None


class GetModel(NamedTuple):
    pass


class SetParameter(NamedTuple):
    name: str
    value: Any


class Proceed(NamedTuple):
    stops: bool


Order = GetModel | SetParameter | Proceed


class Answer(NamedTuple):
    value: Any = None
    error: ValueError | None = None


class Ended(NamedTuple):
    pass


class Outcome(NamedTuple):
    """There is none if the fit was stopped before it had a round."""

    fitted: FittedModel | None  # From the first worker only.
    report: FitReport
    worker: WorkerReport
