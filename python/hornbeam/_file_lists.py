"""The files that a folder or a pattern stands for."""

import errno
import glob
import os
from pathlib import Path


def list_files(path: Path) -> list[Path]:
    """In the order of their paths as text, which is Arrow's. A file stands for itself.

    Writers mark what is not data, such as _SUCCESS and .part-0.crc, by its first character.
    """
    if path.is_dir():
        inside = (Path(each) for each in glob.glob("**", root_dir=path, recursive=True))
        found = [path / each for each in inside if not any(p[0] == "_" for p in each.parts)]
    elif not path.exists() and glob.escape(str(path)) != str(path):
        found = [Path(each) for each in glob.glob(str(path), recursive=True)]
        found = [each for each in found if not each.name.startswith("_")]
    else:
        return [path]
    if files := sorted((each for each in found if not each.is_dir()), key=str):
        return files
    raise FileNotFoundError(errno.ENOENT, "No files of data", os.fspath(path))
