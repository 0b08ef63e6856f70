"""Runs measurements in a child process, out of reach of other libraries' heaps and threads."""

import math
import multiprocessing
import os
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from bench.libraries import Unavailable
from bench.memory import resident_bytes

Result = TypeVar("Result")

WATCH_SECONDS = 0.1


class Worker:
    """A child that serves one task after another, and is replaced once it has been stopped."""

    start_method = "spawn"

    def __init__(self, threads: int, memory_gib: float | None = None) -> None:
        self._threads = threads
        self._memory_gib = memory_gib
        self._child: BaseProcess | None = None

    def run(self, task: Callable[[], Result], timeout_seconds: float | None = None) -> Result | str:
        """Returns the task's result, or a few words on why there is none."""
        child = self._child or self._start()
        self._pipe.send(task)
        try:
            if not (reason := self._wait(child, timeout_seconds or math.inf)):
                result: Result | str = self._pipe.recv()
                return result
        except (EOFError, ConnectionResetError):
            child.join()
            reason = f"crashed ({child.exitcode})"
        self.close(grace_seconds=0)
        return reason

    def close(self, grace_seconds: float = 5) -> None:
        if self._child:
            self._pipe.close()
            self._child.join(grace_seconds)
            self._child.kill()
            self._child.join()
            self._child = None

    def _start(self) -> BaseProcess:
        # Thread pools that are sized before any parameter is read take their size from these.
        os.environ.update(OMP_NUM_THREADS=str(self._threads), RAYON_NUM_THREADS=str(self._threads))
        context = multiprocessing.get_context(self.start_method)
        self._pipe, far_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(far_end,))
        self._child.start()
        far_end.close()
        return self._child

    def _wait(self, child: BaseProcess, seconds: float) -> str | None:
        """Names the limit that the child broke before it answered, if any."""
        deadline = time.monotonic() + seconds
        while not self._pipe.poll(WATCH_SECONDS):
            if time.monotonic() > deadline:
                return stopped_after(seconds)
            if self._memory_gib and resident_bytes(child.pid) > self._memory_gib * 2**30:
                return f"stopped at {self._memory_gib:g} GiB"
        return None


def stopped_after(seconds: float) -> str:
    return f"stopped after {round(seconds, 1):g} s"


def run_isolated(
    task: Callable[[], Result], threads: int, timeout_seconds: float | None = None
) -> Result | str:
    """Gives the task a fresh process to itself."""
    with closing(Worker(threads)) as worker:
        return worker.run(task, timeout_seconds)


def _serve(pipe: Connection) -> None:
    os.dup2(2, 1)  # Keeps the libraries' chatter out of the tables on standard output.
    with suppress(EOFError):
        while True:
            pipe.send(_attempt(pipe.recv()))


def _attempt(task: Callable[[], Any]) -> Any:
    try:
        return task()
    except Unavailable as reason:
        return str(reason)
    except Exception as error:
        traceback.print_exc()
        return f"failed ({type(error).__name__})"
