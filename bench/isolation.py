"""Runs a measurement in a fresh process, out of reach of other libraries' heaps and threads."""

import multiprocessing
import os
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from bench.libraries import Unavailable

Result = TypeVar("Result")


def run_isolated(
    task: Callable[[], Result], threads: int, timeout_seconds: float | None = None
) -> Result | str:
    """Returns the task's result, or a few words on why there is none."""
    # Thread pools that are sized before any parameter is read take their size from these.
    os.environ.update(OMP_NUM_THREADS=str(threads), RAYON_NUM_THREADS=str(threads))
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(task, sender))
    child.start()
    sender.close()
    try:
        if not receiver.poll(timeout_seconds):
            return f"stopped after {timeout_seconds:g} s"
        result: Result | str = receiver.recv()
        child.join(timeout=5)
        return result
    except EOFError:
        child.join()
        return f"crashed ({child.exitcode})"
    finally:
        child.kill()
        child.join()
        receiver.close()


def _serve(task: Callable[[], Any], sender: Connection) -> None:
    os.dup2(2, 1)  # Keeps the libraries' chatter out of the tables on standard output.
    try:
        sender.send(task())
    except Unavailable as reason:
        sender.send(str(reason))
    except Exception as error:
        traceback.print_exc()
        sender.send(f"failed ({type(error).__name__})")
