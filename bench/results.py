"""The training benchmark's results and their JSON form."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.measure import Measurement


@dataclass(frozen=True)
class Cell:
    machine: str
    device: str
    case: str  # The case's title.
    rounds: int
    entrant: str
    outcome: Measurement | str  # A string says why nothing was measured.


def save_cells(cells: Iterable[Cell], path: Path) -> None:
    path.write_text(json.dumps([asdict(cell) for cell in cells], indent=1) + "\n")


def load_cells(path: Path) -> list[Cell]:
    records = json.loads(path.read_text())
    for record in records:
        if isinstance(record["outcome"], dict):
            record["outcome"] = Measurement(**record["outcome"])
    return [Cell(**record) for record in records]
