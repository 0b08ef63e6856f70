"""The folder for a reader's named files, which DuckDB needs."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hornbeam._scratch import default_folder


@contextmanager
def workspace(parent: str | None) -> Iterator[Path]:
    """It is removed even if the process is killed, by a shell that sees its input close."""
    with (
        tempfile.TemporaryDirectory(prefix="hornbeam-", dir=parent or default_folder()) as folder,
        subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', folder],
            stdin=subprocess.PIPE,
            start_new_session=True,
        ) as sweeper,
    ):
        try:
            yield Path(folder)
        finally:
            sweeper.kill()
