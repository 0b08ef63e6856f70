"""Runs each cell's entrants in turn, and stops those that can no longer be the fastest."""

import importlib
import math
import os
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import hornbeam
from bench.isolation import Worker, stopped_after
from bench.matrix import cost
from bench.matrix.cell import Cell
from bench.matrix.contender import Contender, neighbour, side_of, staged
from bench.matrix.results import Entry, Result, fastest
from bench.matrix.sides import DROP_INS, OURS, Stage, library_of
from bench.report import describe_machine

MEMORY_GIB = 10
PREPARATION_SECONDS = 30
MOST_RUNS = 6
PATIENCE = 2.5  # Times the expected seconds, where no peer has finished yet.
MARGIN = 1.15  # Times the fastest peer's seconds.
SECONDS_TO_FINISH = 10  # More for a stopped peer whose loss is needed.
# Imported once, here, and never used here: a child cannot inherit a pool of threads.
PRELOADED = [
    *(
        "hornbeam.xgboost",
        "hornbeam.lightgbm",
        "hornbeam._tuning._search",
        "hornbeam._tuning._cross_validation",
    ),
    *("xgboost", "lightgbm", "hessboost", "hessboost.sklearn"),
]
PRELOADED_FOR_DASK = ["bench.matrix.sides.dask", "hornbeam.dask", "xgboost.dask"]


class _Child(Worker):
    """A fork, which has the imports and the data at no cost. What it starts is ended with it."""

    start_method = "fork"
    inherited: ClassVar[Contender | None] = None

    def __init__(self, stage: Stage, name: str, log: Path) -> None:
        super().__init__(stage.cell.threads, MEMORY_GIB)
        _Child.inherited = Contender(stage, name)
        self.run(partial(_Child._detach, log, f"{stage.cell.id}, {name}"))

    def call(self, method: str, *arguments: Any, limit: float = PREPARATION_SECONDS) -> Any:
        return self.run(partial(_Child._call, method, *arguments), limit)

    def close(self, grace_seconds: float = 0) -> None:
        if self._child:
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
        _Child.inherited = None
        super().close(grace_seconds)

    @staticmethod
    def _detach(log: Path, heading: str) -> None:
        os.setpgrp()
        with log.open("a") as file:
            print(f"== {heading}", file=file)
            for stream in (1, 2):
                os.dup2(file.fileno(), stream)

    @staticmethod
    def _call(method: str, *arguments: Any) -> Any:
        return getattr(_Child.inherited, method)(*arguments)


class Race:
    def __init__(self, program: Path | str, repeat_seconds: float, log: Path) -> None:
        """Whatever the entrants print, with any tracebacks, is added to `log`."""
        self._log = log
        self._program = program
        self._repeat_seconds = repeat_seconds
        self._machine = f"{describe_machine(2, 'cpu')}, {hornbeam.instruction_set()}"
        self._pace = 1.0

    def run(
        self, cells: list[Cell], known_peers: Mapping[Cell, list[Entry]], deadline: float
    ) -> Iterator[Result]:
        """Behind time, it repeats less and stops peers sooner. Out of time, it skips cells."""
        has_dask = any(cell.interface == "dask" for cell in cells)
        for module in PRELOADED + PRELOADED_FOR_DASK * has_dask:
            with suppress(ImportError):
                importlib.import_module(module)
        for position, cell in enumerate(cells):
            seconds_left = deadline - time.monotonic()
            self._pace = min(1, seconds_left / sum(map(planned_seconds, cells[position:])))
            if seconds_left > planned_seconds(cell) / 2:
                yield self._run_cell(cell, known_peers.get(cell))
            else:
                yield Result(self._machine, cell, Entry(OURS, failure="out of time"), [])

    def _run_cell(self, cell: Cell, peers: list[Entry] | None) -> Result:
        with staged(cell, self._program) as stage:
            with closing(_Child(stage, OURS, self._log)) as child:
                failure = child.call("set_stage")
            with neighbour(cell):
                ours = Entry(OURS, failure=failure)
                if not failure:
                    ours = self._time(stage, OURS, 25 + 5 * cost.seconds(cell))
                if peers is None and not ours.failure:
                    peers = self._time_peers(stage, ours)
        return Result(self._machine, cell, ours, peers or [])

    def _time_peers(self, stage: Stage, ours: Entry) -> list[Entry]:
        cell, peers = stage.cell, []
        for name in side_of(cell).peers(cell):
            peers.append(self._time(stage, name, self._limit(cell, name, ours, peers)))
        # Only its own library's loss shows whether a drop-in is to blame for a worse one.
        result = Result(self._machine, cell, ours, peers)
        followed = result.followed_peer
        if result.is_less_accurate and followed and followed.failure and followed.seconds:
            limit = followed.seconds + self._pace * SECONDS_TO_FINISH
            peers[peers.index(followed)] = self._time(stage, followed.name, limit)
        return peers

    def _limit(self, cell: Cell, name: str, ours: Entry, peers: list[Entry]) -> float:
        """The faster of XGBoost and LightGBM must finish, whoever else has beaten them."""
        rivals = DROP_INS if library_of(name) in DROP_INS else None
        best = fastest([peer for peer in peers if not peer.failure], rivals)
        seconds = best.seconds if best else math.inf
        # A short run gets more room, as it may yet win by a repeat or by another route.
        hopeless = max(MARGIN * seconds, min(2 * seconds, self._repeat_seconds), 0.2)
        patience = max(self._pace * (1 + PATIENCE * cost.seconds(cell)), 2.2 * ours.seconds)
        return min(hopeless, patience)

    def _time(self, stage: Stage, name: str, limit: float) -> Entry:
        """The best of the runs that fit in the time for repeats, and at least one."""
        with closing(_Child(stage, name, self._log)) as child:
            failure = child.call("prepare")
            start = time.monotonic()
            timing = failure or child.call("run", 0, limit=limit)
            if isinstance(timing, str):
                is_slow = not failure and timing == stopped_after(limit)
                return Entry(name, limit if is_slow else None, failure=timing)
            a_run = time.monotonic() - start
            if isinstance(loss := child.call("loss"), str):
                return Entry(name, failure=loss)
            timings = [timing]
            for turn in range(1, min(MOST_RUNS, int(self._pace * self._repeat_seconds / a_run))):
                if isinstance(timing := child.call("run", turn, limit=3 * a_run), str):
                    break
                timings.append(timing)
        seconds, route, phases = min(timings, key=lambda each: each[0])
        return Entry(name, seconds, loss, len(timings), route, phases)


def planned_seconds(cell: Cell) -> float:
    """For all of a cell's entrants, with their preparation."""
    entrants = 3 if cell.interface == "dask" or cell.serves else 5
    return 2 + 4 * (cell.interface == "dask") + entrants * cost.seconds(cell)
