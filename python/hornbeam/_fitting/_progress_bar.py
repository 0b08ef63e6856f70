"""The bar that a long fit shows."""

import sys
import time
from typing import Any

from hornbeam._core import Progress

_QUIET_SECONDS = 2.0


class ProgressBar:
    """Imports tqdm only when it first draws."""

    def __init__(self, quiet_seconds: float) -> None:
        self._due = time.monotonic() + quiet_seconds
        self._bar: Any = None
        self._is_pilot = False

    def show(self, progress: Progress) -> None:
        if self._bar is None and time.monotonic() < self._due:
            return
        if (
            self._bar is None
            or progress.is_pilot != self._is_pilot
            or progress.rounds < self._bar.n
        ):
            self._start(progress)
        self._bar.total = progress.planned_rounds or None
        self._bar.update(progress.rounds - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _start(self, progress: Progress) -> None:
        from tqdm import tqdm

        self.close()
        self._is_pilot = progress.is_pilot
        self._bar = tqdm(
            desc="choosing parameters" if progress.is_pilot else "training",
            total=progress.planned_rounds or None,
            initial=progress.rounds,
            unit=" rounds",
            leave=not progress.is_pilot,
        )


def progress_bar(verbose: object) -> ProgressBar | None:
    if verbose != "auto":
        return ProgressBar(0) if verbose else None
    # A program without a console has no stderr, and a logger's stand-in may have no isatty.
    is_terminal = getattr(sys.stderr, "isatty", bool)()
    return ProgressBar(_QUIET_SECONDS) if is_terminal or "ipykernel" in sys.modules else None
