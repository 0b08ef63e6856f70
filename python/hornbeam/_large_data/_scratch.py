"""Where data goes that memory cannot hold: unnamed files, mapped as ordinary arrays.

Inside a Scratch's scopes, NumPy and the engine allocate from those files. So the code that reads
and trains is the same for data of any size, and the files vanish with the process.
"""

import errno
import numbers
import os
import warnings
from contextlib import AbstractContextManager
from typing import NamedTuple, Self

from hornbeam import _core
from hornbeam._large_data._free_memory import free_memory
from hornbeam._model._fitted import FilePath

_LASTING_TEMPORARY_FOLDER = "/var/tmp"
# Shares of the memory that each use may fill. What is left caches the files.
_ARRAYS, _CODES, _STATE = 1 / 16, 1 / 4, 1 / 2


def default_folder() -> str:
    """The temporary folder, unless that is itself in memory."""
    import tempfile

    usual = tempfile.gettempdir()
    has_other = os.access(_LASTING_TEMPORARY_FOLDER, os.W_OK | os.X_OK)
    return _LASTING_TEMPORARY_FOLDER if has_other and _core.is_in_memory(usual) else usual


class Scratch(NamedTuple):
    folder: str
    memory: int | None  # None is whatever is free when a scope begins.

    @classmethod
    def checked(cls, folder: FilePath | None, memory: int | None = None) -> Self:
        if memory is not None and not (isinstance(memory, numbers.Real) and 0 <= memory < 2**62):
            raise ValueError(f"memory must be None or a number of bytes; got {memory!r}")
        path = os.path.abspath(default_folder() if folder is None else os.fsdecode(folder))
        if _core.is_in_memory(path):
            message = f"{path} is itself in memory, so scratch files there save none"
            warnings.warn(f"{message}: name a folder on a disk", RuntimeWarning, stacklevel=4)
        if not os.path.isdir(path):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), path)
        return cls(path, memory)

    def storing(self) -> AbstractContextManager[None]:
        """All but small arrays go to files."""
        return _core.ScratchArrays(self.folder, 0)

    def reading(self) -> AbstractContextManager[None]:
        """Arrays go to files once they have had their share of the memory."""
        return _core.ScratchArrays(self.folder, *self._ceilings(_ARRAYS))

    def fitting(self) -> AbstractContextManager[None]:
        """The same for the engine, whose bins give way before what each round rewrites."""
        return _core.ScratchBuffers(self.folder, *self._ceilings(_STATE, _CODES))

    def _ceilings(self, *shares: float) -> list[int]:
        room = free_memory() if self.memory is None else self.memory
        return [_core.private_bytes() + int(share * room) if room else 0 for share in shares]
