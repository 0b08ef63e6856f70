"""How the training file was read. A model keeps it, so that later files are read alike."""

import argparse
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from hornbeam._data_files.table import Conventions, Hints
from hornbeam.cli.errors import CommandError
from hornbeam.cli.parameter_flags import given_threads

_KEY = "command"


@dataclass(frozen=True)
class Memo:
    target: str | None = None
    weight: str | None = None
    query: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # All of the file's, in its order.
    units: dict[str, str] = field(default_factory=dict)  # Of the features that had one.
    file_format: str | None = None  # "table" or "libsvm". None if the command did not train it.

    def to_metadata(self) -> dict[str, Any]:
        return {_KEY: asdict(self)}

    @classmethod
    def of(cls, model: Any) -> Self:
        saved = model.metadata_.get(_KEY, {})
        if isinstance(saved, dict):
            memo = cls(
                **{each.name: saved[each.name] for each in fields(cls) if each.name in saved}
            )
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
            all(type(texts) is list and set(map(type, texts)) <= {str} for texts in lists)
            and all(isinstance(name, str | None) for name in (self.target, self.weight, self.query))
            and isinstance(self.units, dict)
            and self.decimal in (None, "point", "comma")
            and self.dates in (None, "day-first", "month-first", "year-first")
        )
