"""Finds a file's plain contents. It goes by the file's bytes and never by its name."""

import codecs
from pathlib import Path

from hornbeam._data_files.workspace import Workspace

_STARTS = {
    "gzip": (b"\x1f\x8b",),
    "bzip2": tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)),
    "xz": (b"\xfd7zXZ",),
    "zstd": (b"\x28\xb5\x2f\xfd",),
    "zip": (b"PK\x03\x04",),
}
_PIECE_SIZE = 1 << 20


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def unpack(path: Path, workspace: Workspace, index: int) -> Path:
    """The file itself, or else a copy at `workspace.plain(index)`."""
    if is_pipe := not path.is_file():  # That can be read only once.
        with path.open("rb") as pipe, (workspace.folder / "piped").open("wb") as copy:
            copy.writelines(iter(lambda: pipe.read(_PIECE_SIZE), b""))
        path = workspace.folder / "piped"
    start = first_bytes(path, 10)
    for method, starts in _STARTS.items():
        if start.startswith(starts):
            from hornbeam._data_files.decompression import decompress

            decompress(path, method, workspace.plain(index))
            return workspace.plain(index)
    return path.rename(workspace.plain(index)) if is_pipe else path


def as_utf8(plain: Path, encoding: str, workspace: Workspace) -> Path:
    """The file itself, or else a copy."""
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        return plain
    path = workspace.folder / "utf8"
    with plain.open(encoding=encoding, newline="") as text, path.open("wb") as copy:
        copy.writelines(map(str.encode, iter(lambda: text.read(_PIECE_SIZE), "")))
    return path


def is_parquet(plain: Path) -> bool:
    return first_bytes(plain, 5) == b"PAR1\x15"


def declared_encoding(path: Path) -> str:
    """UTF-8, unless a byte-order mark says UTF-16."""
    start = first_bytes(path, 4096)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in start:
        raise ValueError("it is not CSV, TSV, Parquet, JSON Lines or LibSVM")
    return "utf-8-sig"
