"""One entrant's side of one cell, in the process that does the work."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from bench.libraries import Unavailable
from bench.matrix.cell import Cell
from bench.matrix.data import make_task
from bench.matrix.sides import OURS, Done, Stage, command, cpp, fitting, serving, tuning


def side_of(cell: Cell, name: str = "") -> ModuleType:
    if cell.interface == "dask":  # Only its cells need Dask to be installed.
        return importlib.import_module("bench.matrix.sides.dask")
    if cell.interface == "command":
        return command
    if cell.interface == "cpp" and name == OURS:
        return cpp
    return serving if cell.serves else fitting if cell.job == "fit" else tuning


@contextmanager
def staged(cell: Cell, program: Path | str) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="hornbeam-matrix-") as folder:
        yield Stage(cell, make_task(cell), Path(folder), program)


@contextmanager
def neighbour(cell: Cell) -> Iterator[None]:
    """Keeps one of the cell's cores busy, if it asks for that."""
    if not cell.is_busy:
        yield
        return
    # It also ends if this process is killed.
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(99999))"
    with subprocess.Popen([sys.executable, "-S", "-c", spin]) as process:
        try:
            os.sched_setaffinity(process.pid, _cores(1))
            yield
        finally:
            process.kill()


def _cores(count: int) -> list[int]:
    return sorted(os.sched_getaffinity(0))[:count]


class Contender:
    def __init__(self, stage: Stage, name: str) -> None:
        self._stage, self._name = stage, name
        self._latest = Done()

    def set_stage(self) -> None:
        """Makes the files that every entrant will read."""
        if self._stage.cell.serves:
            serving.train_model(self._stage)
        if self._stage.cell.interface == "command":
            command.write_files(self._stage)

    def prepare(self) -> None:
        cell, name = self._stage.cell, self._name
        os.sched_setaffinity(0, _cores(cell.threads))
        os.environ["HORNBEAM_INSTRUCTION_SET"] = cell.instruction_set
        for variable in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "POLARS_MAX_THREADS"):
            os.environ[variable] = str(cell.threads)
        if name != OURS:
            warnings.simplefilter("ignore")
        try:
            side = side_of(cell, name)
            if not cell.serves and side not in (command, cpp):
                tiny = replace(self._stage, cell=cell.tiny(), task=make_task(cell.tiny()))
                next(iter(side.routes(tiny, name).values()))()
            self._routes = side.routes(self._stage, name)
        except ModuleNotFoundError as error:
            raise Unavailable(f"{error.name} is not installed") from error

    def run(self, turn: int) -> tuple[float, str, dict[str, float] | None]:
        """Takes the routes in turn. Returns the seconds, the route and the phases."""
        route = list(self._routes)[turn % len(self._routes)]
        self._latest = Done()  # Frees the last model outside this run's time.
        start = time.perf_counter()
        self._latest = self._routes[route]()
        return self._latest.seconds or time.perf_counter() - start, route, self._latest.phases

    def loss(self) -> float | None:
        return self._latest.loss()
