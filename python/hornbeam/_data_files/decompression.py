"""Undoes each kind of compression."""

import bz2
import gzip
import lzma
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstd.ZstdError, OSError)


def decompress(path: Path, method: str, plain: Path) -> None:
    try:
        with _OPENERS[method](path) as packed, plain.open("wb") as copy:
            shutil.copyfileobj(packed, copy)
    except _DAMAGE as error:
        if getattr(error, "errno", None):  # The system's own, such as a full disk.
            raise
        raise ValueError(f"it cannot be decompressed: {error}") from error


def _open_only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if "[Content_Types].xml" in names or "mimetype" in names:
            raise ValueError("it is a spreadsheet: save it as CSV")
        if len(names) != 1:
            raise ValueError(f"it is an archive of {len(names)} files: extract the one to read")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # A password, or a method that Python lacks.
            raise zipfile.BadZipFile(error) from error


_OPENERS: dict[str, Callable[[Path], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": zstd.open,
    "zip": _open_only_member,
}
