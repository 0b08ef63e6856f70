"""The folder for plain copies, and for the named files that DuckDB needs."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path


class Workspace(ExitStack):
    def __init__(self, parent: str | None) -> None:
        super().__init__()
        self._parent = parent

    @cached_property
    def folder(self) -> Path:
        """It is removed even if the process is killed, by a shell that sees its input close."""
        import subprocess
        import tempfile

        from hornbeam._large_data._scratch import default_folder

        made = tempfile.TemporaryDirectory(prefix="hornbeam-", dir=self._parent or default_folder())
        sweep = ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', self.enter_context(made)]
        sweeper = subprocess.Popen(sweep, stdin=subprocess.PIPE, start_new_session=True)
        self.callback(self.enter_context(sweeper).kill)
        return Path(made.name)

    def plain(self, index: int) -> Path:
        """A name of ours for a file's plain contents: DuckDB takes any path for a glob."""
        return self.folder / f"plain{index}"
