"""How the training file was read. A model keeps it, so that later files are read alike."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from hornbeam._data_files.table import Conventions, Hints
from hornbeam.cli.errors import CommandError
from hornbeam.cli.parameter_flags import given_threads

_KEY = "command"


class Memo(NamedTuple):
    target: str | None = None
    weight: str | None = None
    query: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Sequence[str] = ()
    columns: Sequence[str] = ()  # All of the file's, in its order.
    units: Mapping[str, str] = {}  # Of the features that had one.
    file_format: str | None = None  # "table" or "libsvm". None if the command did not train it.

    def to_metadata(self) -> dict[str, Any]:
        return {_KEY: self._asdict()}

    @classmethod
    def of(cls, model: Any) -> Self:
        saved = model.metadata_.get(_KEY, {})
        if isinstance(saved, dict):
            memo = cls(**{name: saved[name] for name in cls._fields if name in saved})
            if memo._is_sound():
                return memo
        raise CommandError("the model's record of its training file is damaged")

    def hints(self, options: argparse.Namespace, **more: Any) -> Hints:
        return Hints(
            options.header,
            options.decimal,
            list(dict.fromkeys([*self.missing, *(options.missing or ())])),
            options.dates,
            options.encoding,
            threads=given_threads(options),
            usual=Conventions(self.decimal, self.dates),
            **more,
        )

    def _is_sound(self) -> bool:
        lists = (self.missing, self.columns)
        return (
            all(type(each) in (list, tuple) and set(map(type, each)) <= {str} for each in lists)
            and all(isinstance(name, str | None) for name in (self.target, self.weight, self.query))
            and isinstance(self.units, dict)
            and self.decimal in (None, "point", "comma")
            and self.dates in (None, "day-first", "month-first", "year-first")
        )
