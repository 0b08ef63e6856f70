"""A fit's steps as they are divided for 32 threads, which steps.cpp runs in turn and times."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

THREADS = 32
SET_UP = "set-up"
# The report's phases, and the functions that start their steps. All other time is set-up.
PHASES = {
    ("gradients",): r"Scores::derive|RowCells::|count_by_gradient|HostTree::thin_rows",
    ("histograms", "splits"): r"SplitSearch::",
    ("partition",): r"NodeRows::(start|split|list)",
    ("leaves",): r"Leaves::",
    ("metrics",): r"Scores::(find_largest_loss|add_losses)",
}


class Step(NamedTuple):
    """All of those that one function starts with one number of tasks."""

    function: str
    tasks: int
    seconds: float
    serial_seconds_before: float


class Part(NamedTuple):
    """A phase, or a whole fit."""

    seconds: float
    steps: list[Step]

    @property
    def serial_seconds(self) -> float:
        return self.seconds - sum(step.seconds for step in self.steps)

    @property
    def wide_seconds(self) -> float:
        return sum(step.seconds for step in self.steps if step.tasks >= THREADS)

    @property
    def speed_up(self) -> float:
        """The most that the numbers of tasks allow."""
        shared = sum(step.seconds / min(step.tasks, THREADS) for step in self.steps)
        return self.seconds / (self.serial_seconds + shared)


def profile(
    program: Path, folder: Path, evaluation_rows: int, parameters: Mapping[str, Any]
) -> tuple[Part, dict[str, Part]]:
    """The whole fit and its phases."""
    parameters = {**parameters, "n_jobs": THREADS, "device": "cpu"}
    words = [str(word) for pair in parameters.items() if pair[1] is not None for word in pair]
    output = subprocess.check_output([program, folder, str(evaluation_rows), *words], text=True)
    seconds = {name: float(text) for name, text in re.findall(r"phase (\S+) (\S+)", output)}
    lines = re.findall(r"step (\S+) (\S+) (\S+) (\S+)", output)
    lookup = ["addr2line", "--functions", "--demangle", "--exe", program]
    names = subprocess.check_output([*lookup, *(line[0] for line in lines)], text=True)
    steps = [
        Step(function, int(tasks), float(own), float(before))
        for function, (_, tasks, own, before) in zip(names.splitlines()[::2], lines, strict=True)
    ]
    return Part(seconds["total"], steps), divide(seconds, steps)


def divide(seconds: Mapping[str, float], steps: list[Step]) -> dict[str, Part]:
    phases = {
        " and ".join(names): Part(
            sum(seconds[name] for name in names),
            [step for step in steps if re.search(pattern, step.function)],
        )
        for names, pattern in PHASES.items()
    }
    others = [step for step in steps if not re.search("|".join(PHASES.values()), step.function)]
    rest = seconds["total"] - sum(part.seconds for part in phases.values())
    phases = {SET_UP: Part(rest, others)} | phases
    if wrong := [name for name, part in phases.items() if part.serial_seconds < 0]:
        raise ValueError(f"the steps of {wrong[0]} took longer than it did; PHASES is out of date")
    return phases
