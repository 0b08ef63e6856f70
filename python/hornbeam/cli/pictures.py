"""Writes the pictures of --plot."""

import importlib.util
from pathlib import Path
from typing import Any

from hornbeam.cli.errors import CommandError, install_hint
from hornbeam.cli.outputs import replacing

_FORMATS = ("png", "svg", "pdf")


def picture_format(path: Path) -> str:
    """Raises unless the picture can be drawn, so it is called before the work."""
    file_format = path.suffix.lower().removeprefix(".")
    if file_format not in _FORMATS:
        raise CommandError(f"cannot write {path}: a plot's name ends in .png, .svg or .pdf")
    if importlib.util.find_spec("matplotlib") is None:
        raise CommandError(f"--plot needs matplotlib: {install_hint('plot')}")
    return file_format


def write_picture(path: Path, name: str, *arguments: Any, **keywords: Any) -> None:
    """`name` is that of a function in hornbeam.plot."""
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    from hornbeam import plot

    figure = getattr(plot, name)(*arguments, **keywords).figure
    with replacing(path) as draft:
        figure.savefig(draft, format=picture_format(path), dpi=130)
    pyplot.close(figure)
