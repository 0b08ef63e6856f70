"""The process of the `hornbeam` command, or of `python -m hornbeam`."""

import atexit
import contextlib
import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def run() -> int:
    # No command multiplies matrices, and BLAS's threads spin for a while when they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly every object is a module's and lives to the end, so collections find little.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status: int | None = None

    @atexit.register  # It runs after the handlers that libraries register later.
    def leave() -> None:
        """Python would free each object in turn, which a small command notices."""
        if status is not None:
            with contextlib.suppress(OSError):  # Python's own flush then reports it.
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    from hornbeam.cli import main

    status = main()
    return status


if __name__ == "__main__":
    sys.exit(run())
