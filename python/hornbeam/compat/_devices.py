"""A request for a GPU means "auto": the model is the same, so the faster device runs."""

import warnings
from typing import Any

from hornbeam._model._report import FitReport

NAMES = ("device", "n_jobs")
_MOST_THREADS = 1024

_has_mentioned_the_cpu = False


def speed_values(asked_for_cpu: bool, threads: int | None) -> dict[str, Any]:
    """To both peers, zero threads or fewer mean all."""
    jobs = None if threads is None or threads <= 0 else min(threads, _MOST_THREADS)
    return {"device": "cpu" if asked_for_cpu else "auto", "n_jobs": jobs}


def mention_the_cpu(report: FitReport) -> None:
    """Once in a process, if no round ran on a GPU."""
    global _has_mentioned_the_cpu
    if _has_mentioned_the_cpu or {stretch.device for stretch in report.stretches} != {"cpu"}:
        return
    _has_mentioned_the_cpu = True
    warnings.warn(
        f"hornbeam was asked for a GPU and trained on the CPU: {report.stretches[-1].reason}. "
        "The model is the same on either.",
        stacklevel=4,
    )
