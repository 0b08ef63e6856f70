"""Reports, for people or as JSON."""

import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

_WIDEST_CELL = 72
_BAR_WIDTH = 24


class Report:
    """Prints text as it comes, or else one JSON object at the end."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._fields: dict[str, Any] = {"notes": []}

    def add(self, text: object = None, **fields: Any) -> None:
        self._fields |= fields
        if text is not None and not self._as_json:
            print(text, flush=True)

    def note(self, *notes: str) -> None:
        self._fields["notes"] += notes
        for note in notes:
            self.add(f"Note: {note}")

    def finish(self) -> None:
        if self._as_json:
            self._fields["notes"] = self._fields.pop("notes")
            print(json.dumps(_finite(self._fields), indent=2, default=str))


@contextmanager
def status_line(first: str, is_wanted: bool = True) -> Iterator[Callable[[str], None]]:
    """At a terminal, one line that says what is going on, and is wiped at the end."""

    def show(text: str) -> None:
        if is_wanted and sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    show(first)
    try:
        yield show
    finally:
        show("")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{round(value, 15) + 0.0:.4g}"


def format_table(rows: Sequence[Sequence[object]], alignments: str) -> str:
    cells = [[_shortened(printable(str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            f"{cell:{side}{width}}"
            for cell, side, width in zip(row, alignments, widths, strict=True)
        )
        for row in cells
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)


def format_bars(amounts: Mapping[str, float], style: Callable[[float], str]) -> str:
    if not amounts:
        return "  none: no tree has a split"
    unit = max(map(abs, amounts.values())) / _BAR_WIDTH
    rows = [[name, style(x), "#" * round(abs(x) / unit)] for name, x in amounts.items()]
    return format_table(rows, "<><")


def printable(text: str) -> str:
    """A file's text must neither break a line nor command the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def _shortened(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 3]}..."


def _finite(value: Any) -> Any:
    """JSON has no infinity or NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
