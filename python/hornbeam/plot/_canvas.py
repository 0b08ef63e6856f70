"""The look that all pictures share."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar

# Okabe and Ito's colours, which stay apart under colour blindness, without the faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#808080"
# For any text that may hold a user's words.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dvp"
_WIDTH = 7.5
_ROW_HEIGHT = 0.27


def axes(ax: Axes | None, width: float = _WIDTH, height: float = 4.2) -> Axes:
    """Those given, or a new figure's, of a size in inches."""
    if ax is None:
        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
        ax.ticklabel_format(useOffset=False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def row_axes(ax: Axes | None, names: Sequence[str], spacing: float = 1) -> Axes:
    """Axes with a named row at 0, 1 and so on, from the top down."""
    rows = max(len(names), 1)
    width = _WIDTH + 0.07 * max(max(map(len, names), default=0) - 15, 0)
    ax = axes(ax, width, 1.3 + _ROW_HEIGHT * spacing * max(rows, 3))
    ax.set_yticks(range(len(names)), names, **PLAIN)
    ax.set_ylim(rows - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return ax


def caption(ax: Axes, title: str, x: str | None = None, y: str | None = None) -> Axes:
    ax.set_title(title, loc="left", fontsize="medium", **PLAIN)
    if x is not None:
        ax.set_xlabel(x, **PLAIN)
    if y is not None:
        ax.set_ylabel(y, **PLAIN)
    return ax


def grid(ax: Axes, axis: Literal["x", "y", "both"]) -> None:
    ax.grid(axis=axis, color=GREY, alpha=0.2, linewidth=0.7)


def note(ax: Axes, text: str) -> Axes:
    """In place of a picture that would be empty."""
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def styles() -> Iterator[tuple[str, str, str]]:
    """A colour, dashes and a marker for each series, so that none is known by colour alone."""
    return zip(*map(itertools.cycle, (COLOURS, _DASHES, _MARKERS)), strict=True)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], **options: Any) -> None:
    # The texts are set afterwards, as matplotlib would drop those that start with an underscore.
    handles = [handle for handle, _ in entries]
    box = ax.legend(handles, ["-"] * len(entries), edgecolor="none", alignment="left", **options)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set(text=label, **PLAIN)


def colour_bar(ax: Axes, colours: ScalarMappable, label: str) -> Colorbar:
    """It hangs off the axes, so that a caller's grid of axes is left as it is."""
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((1.02, 0, 0.02, 1)))
    bar.set_label(label, **PLAIN)
    bar.ax.spines[:].set_visible(False)
    return bar
