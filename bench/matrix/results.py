"""What a cell's entrants did, and hornbeam's leads."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import records
from bench.matrix.cell import Cell
from bench.matrix.sides import DROP_INS, library_of

BAR = 2
WORSE_LOSS = 1.02


@dataclass
class Entry:
    name: str
    seconds: float | None = None  # With a failure, the time limit that was passed.
    loss: float | None = None  # None where all serve the same trees, and the answers agreed.
    runs: int = 0
    route: str = ""
    phases: dict[str, float] | None = None
    failure: str = ""


@dataclass
class Result:
    machine: str
    cell: Cell
    ours: Entry
    peers: list[Entry]

    @property
    def fastest_peer(self) -> Entry | None:
        """If it was stopped, the lead is only a lower bound."""
        return fastest(self.peers)

    @property
    def lead(self) -> float | None:
        return self._lead_over(self.fastest_peer)

    @property
    def lead_over_the_two(self) -> float | None:
        """Over the faster of XGBoost and LightGBM."""
        return self._lead_over(fastest(self.peers, DROP_INS))

    @property
    def peer_loss(self) -> float | None:
        """That of the fastest peer that finished."""
        peer = fastest([peer for peer in self.peers if not peer.failure])
        return peer and peer.loss

    @property
    def followed_peer(self) -> Entry | None:
        """The library that a drop-in follows, with its own arithmetic."""
        name = DROP_INS.get(self.cell.interface)
        return next((peer for peer in self.peers if peer.name == name), None)

    @property
    def followed_loss(self) -> float | None:
        """None unless it ran to its end."""
        return self.followed_peer and self.followed_peer.loss

    @property
    def is_less_accurate(self) -> bool:
        return self._is_worse_than(self.peer_loss)

    @property
    def keeps_up_with_followed(self) -> bool:
        return self.followed_loss is not None and not self._is_worse_than(self.followed_loss)

    def _is_worse_than(self, other: float | None) -> bool:
        loss = self.ours.loss
        return loss is not None and other is not None and loss > WORSE_LOSS * other

    def _lead_over(self, peer: Entry | None) -> float | None:
        return peer.seconds / self.ours.seconds if peer and not self.ours.failure else None


def fastest(entries: Iterable[Entry], libraries: Collection[str] | None = None) -> Entry | None:
    timed = (each for each in entries if each.seconds)
    chosen = (each for each in timed if libraries is None or library_of(each.name) in libraries)
    return min(chosen, key=lambda each: each.seconds, default=None)


def load(paths: Iterable[Path]) -> list[Result]:
    """A later result replaces an earlier one of the same cell."""

    def parse(machine: str, cell: Any, ours: Any, peers: list[Any]) -> Result:
        return Result(machine, Cell(**cell), Entry(**ours), [Entry(**peer) for peer in peers])

    return list({each.cell: each for each in records.load(paths, parse)}.values())


def worst_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: result.lead or 0)
