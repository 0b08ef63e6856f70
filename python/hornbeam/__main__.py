"""The process of the `hornbeam` command, or of `python -m hornbeam`."""

import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def run() -> int:
    # No command multiplies matrices, and BLAS's threads spin for a while when they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly every object is a module's and lives to the end, so collections find little.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from hornbeam.cli import main

    status = main()
    gc.freeze()  # Python collects once more as it exits.
    return status


if __name__ == "__main__":
    sys.exit(run())
