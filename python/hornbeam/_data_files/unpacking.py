"""Undoes compression, which it tells from a file's bytes and never from its name."""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import sys
import zipfile
import zlib
from pathlib import Path
from typing import IO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstd.ZstdError, OSError)


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def unpack(path: Path, plain: Path) -> None:
    """Gives the plain contents a name of ours: DuckDB takes any path for a glob."""
    if not path.is_file():  # A pipe can be read only once.
        with path.open("rb") as pipe, plain.with_name("piped").open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        path = plain.with_name("piped")
    start = first_bytes(path, 10)
    try:
        packed = _open_packed(path, start)
        if packed is None:
            plain.symlink_to(path.absolute())
        else:
            with packed, plain.open("wb") as copy:
                shutil.copyfileobj(packed, copy)
    except _DAMAGE as error:
        if getattr(error, "errno", None):  # The system's own, such as a full disk.
            raise
        raise ValueError(f"it cannot be decompressed: {error}") from error


def _open_packed(path: Path, start: bytes) -> IO[bytes] | io.BufferedIOBase | None:
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if start.startswith(b"BZh") and start.endswith(b"1AY&SY"):
        return bz2.open(path)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return zstd.open(path)
    if start.startswith(b"PK\x03\x04"):
        return _open_only_member(path)
    return None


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


def declared_encoding(path: Path) -> str:
    """UTF-8, unless a byte-order mark says UTF-16."""
    start = first_bytes(path, 4096)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in start:
        raise ValueError("it is not CSV, TSV, Parquet, JSON Lines or LibSVM")
    return "utf-8-sig"
