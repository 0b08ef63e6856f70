"""Output files: checked before the work starts, and replaced atomically after it."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hornbeam.cli.errors import CommandError


def check_outputs(paths: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    outputs = [path for path in paths if path]
    for index, path in enumerate(outputs):
        if any(_is_same_file(path, source) for source in inputs if source):
            raise CommandError(f"cannot write {path}: it is an input")
        if any(_is_same_file(path, earlier) for earlier in outputs[:index]):
            raise CommandError(f"cannot write two outputs to {path}")
        if path.exists() and not path.is_file():
            raise CommandError(f"cannot write {path}: it is not a regular file")
        try:
            with _folder_beside(_follow_links(path)):
                pass
        except OSError as error:
            raise CommandError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the place of `path` unless the block raises."""
    destination = _follow_links(path)
    with _folder_beside(destination) as folder:
        draft = folder / path.name
        try:
            yield draft
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            if destination.exists():
                draft.chmod(stat.S_IMODE(destination.stat().st_mode))
            draft.replace(destination)
        except OSError as error:
            if error.filename and not os.fsdecode(error.filename).startswith(str(folder)):
                raise
            raise CommandError(f"cannot write {path}: {error.strerror}") from error


def write_output(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def _follow_links(path: Path) -> Path:
    return Path(os.path.realpath(path))


@contextmanager
def _folder_beside(path: Path) -> Iterator[Path]:
    """A rename is atomic only within one file system. Importing tempfile would slow the start."""
    folder = path.parent / f".hornbeam-{os.urandom(8).hex()}"
    folder.mkdir(0o700)
    try:
        yield folder
    finally:
        for draft in folder.iterdir():
            draft.unlink()
        folder.rmdir()


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return _follow_links(first) == _follow_links(second)
