"""Where a fit's time went, and which device ran which rounds."""

import dataclasses
import warnings
from typing import Any, Self

from hornbeam import _core

_LEAST_SHOWN_SHARE = 0.005


@dataclasses.dataclass(frozen=True)
class Stretch:
    """Consecutive rounds on one device.

    Attributes
    ----------
    stage : str
        "training", or "pilot" for the trial rounds that choose the "auto" parameters.
    device : str
        "cpu" or "cuda:N".
    first_round, rounds : int
        Rounds count from zero. A pilot's are all of its rounds on that device.
    seconds : float
    reason : str
        Why they ran there.
    """

    stage: str
    device: str
    first_round: int
    rounds: int
    seconds: float
    reason: str

    def __str__(self) -> str:
        first, last = self.first_round + 1, self.first_round + self.rounds
        which = f"Round {first}" if first == last else f"Rounds {first:,} to {last:,}"
        if self.stage == "pilot":
            which = f"A pilot of {self.rounds:,} rounds"
        return f"{which} on {self.device}, {_duration(self.seconds)}: {self.reason}."


@dataclasses.dataclass(frozen=True)
class WorkerReport:
    """One worker's part in a fit on a cluster.

    Attributes
    ----------
    address : str
    rows : int
        Of the training set.
    devices : list of str
        Those that ran its rounds.
    bytes_sent, messages_sent : int
        To the other workers, in the whole fit.
    bytes_per_round, messages_per_round : float or None
        The same for an average round after the first. None if there was no second.
    waiting_seconds : float
        For messages, and so for slower workers too.
    """

    address: str
    rows: int
    devices: list[str]
    bytes_sent: int
    messages_sent: int
    bytes_per_round: float | None
    messages_per_round: float | None
    waiting_seconds: float

    def __str__(self) -> str:
        traffic = ""
        if self.bytes_per_round:
            traffic = (
                f", sent {self.bytes_per_round:,.0f} bytes in {self.messages_per_round:.3g} "
                f"messages a round, and waited {_duration(self.waiting_seconds)}"
            )
        return f"{self.address} had {self.rows:,} rows on {' and '.join(self.devices)}{traffic}."


@dataclasses.dataclass(frozen=True, repr=False)
class FitReport:
    """How a fit went. Print it for a few plain lines.

    Attributes
    ----------
    seconds : dict
        By phase: "reading", "binning", "copies", "gradients", "histograms", "splits", "partition",
        "leaves", "metrics", "launch", "wait" and "other". They add up to total_seconds.
    stretches : list of Stretch
        Which device ran which rounds, and why.
    warnings : list of str
        Cards that failed, ran out of memory or disagreed with the CPU.
    workers : list of WorkerReport
        Empty, except on a cluster. The phases and stretches are then those of the first.
    restarts : int
        How often a cluster lost a worker. The rest of the report is of the last start.
    """

    seconds: dict[str, float]
    stretches: list[Stretch]
    warnings: list[str]
    workers: list[WorkerReport] = dataclasses.field(default_factory=list)
    restarts: int = 0

    @classmethod
    def _from_engine(cls, report: _core.Report, reading: float, training: float) -> Self:
        phases = report.seconds
        other = max(training - sum(phases.values()), 0)
        stretches = [
            Stretch(
                "pilot" if each.is_pilot else "training",
                each.device,
                each.first_round,
                each.rounds,
                each.seconds,
                each.reason,
            )
            for each in report.stretches
        ]
        return cls({"reading": reading, **phases, "other": other}, stretches, report.warnings)

    def _warn_of_cards(self, stacklevel: int) -> None:
        """The level counts from the caller."""
        advice = "training went on without it, and the model is unaffected"
        for text in dict.fromkeys(self.warnings):
            warnings.warn(f"{text}; {advice}", RuntimeWarning, stacklevel=stacklevel + 1)

    @property
    def total_seconds(self) -> float:
        """The whole fit, by the clock."""
        return sum(self.seconds.values())

    def to_dict(self) -> dict[str, Any]:
        """Return everything as plain values, ready for JSON."""
        return {"total_seconds": self.total_seconds, **dataclasses.asdict(self)}

    def __repr__(self) -> str:
        total = self.total_seconds
        shares = ", ".join(
            f"{phase} {seconds / total:.0%}"
            for phase, seconds in sorted(self.seconds.items(), key=lambda item: -item[1])
            if seconds > _LEAST_SHOWN_SHARE * total
        )
        reasons = {stretch.reason for stretch in self.stretches}
        others = [f"Warning: {text}." for text in self.warnings if text not in reasons]
        lines = [f"Fitted in {_duration(total)}: {shares}.", *self.stretches, *others]
        lines += self.workers
        if self.restarts:
            lines.append(f"Restarts after a lost worker: {self.restarts}.")
        return "\n".join(map(str, lines))


def _duration(seconds: float) -> str:
    if seconds >= 99.5:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
