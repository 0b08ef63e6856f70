"""The files that a folder or a pattern stands for."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from hornbeam._model._fitted import FilePath

_MISSING_KEY = "__HIVE_DEFAULT_PARTITION__"


class ListedFile(NamedTuple):
    path: Path
    keys: dict[str, Any]  # From subfolders with names like year=2024.


def list_files(paths: Iterable[FilePath]) -> list[ListedFile]:
    files = []
    for given in (Path(os.fsdecode(path)) for path in paths):
        for path in _expand(given):
            folders = path.relative_to(given).parts[:-1] if given.is_dir() else ()
            pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
            files.append(ListedFile(path, {k: None if v == _MISSING_KEY else v for k, v in pairs}))
    for key in {key for file in files for key in file.keys}:
        keyed = [file.keys for file in files if file.keys.get(key) is not None]
        if all(keys[key].removeprefix("-").isdecimal() for keys in keyed):
            for keys in keyed:
                keys[key] = int(keys[key])
    return files


def _expand(path: Path) -> list[Path]:
    """In the order of their paths as text, which is Arrow's. A file stands for itself.

    Writers mark what is not data, such as _SUCCESS and .part-0.crc, by its first character.
    """
    if path.is_file():
        return [path]
    import glob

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
