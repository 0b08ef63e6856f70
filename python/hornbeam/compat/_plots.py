"""Drawing that both drop-ins share. Matplotlib is imported only when something is drawn."""

import io
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Range = tuple[float, float]


class Frame(NamedTuple):
    """What surrounds a plot. None leaves a text out, and a range to the data."""

    title: str | None
    xlabel: str | None
    ylabel: str | None
    xlim: Range | None
    ylim: Range | None
    grid: bool

    def draw(self, ax: "Axes", x_range: Range, y_range: Range) -> "Axes":
        settings = {
            "title": self.title,
            "xlabel": self.xlabel,
            "ylabel": self.ylabel,
            "xlim": self.xlim or x_range,
            "ylim": self.ylim or y_range,
        }
        ax.set(**{name: value for name, value in settings.items() if value is not None})
        ax.grid(self.grid)
        return ax


def check_pairs(error: type[Exception], **pairs: object) -> None:
    for name, pair in pairs.items():
        if pair is not None and not (isinstance(pair, tuple) and len(pair) == 2):
            raise error(f"{name} takes two numbers in a tuple; got {pair!r}")


def axes(ax: "Axes | None", figsize: Range | None = None, dpi: float | None = None) -> "Axes":
    """Those given, or a new figure's."""
    from matplotlib import pyplot

    return pyplot.subplots(figsize=figsize, dpi=dpi)[1] if ax is None else ax


def importance_bars(
    ax: "Axes",
    importances: Iterable[tuple[str, float]],
    most: int | None,
    caption: Callable[[float], str] | None,
    frame: Frame,
    **bar_style: Any,
) -> "Axes":
    """The `most` largest, or all for None or zero, with the largest on top."""
    shown = sorted(importances, key=lambda pair: pair[1])[-(most or 0) :]
    names, values = zip(*shown, strict=True)
    places = range(len(shown))
    ax.barh(places, values, align="center", **bar_style)
    ax.set_yticks(places, names)
    if caption is not None:
        for place, value in enumerate(values):
            ax.text(value + 1, place, caption(value), va="center")
    return frame.draw(ax, (0, 1.1 * values[-1]), (-1, len(shown)))


def show_graph(ax: "Axes", graph: Any) -> "Axes":
    """`graph` is one of graphviz's."""
    from matplotlib.image import imread

    ax.imshow(imread(io.BytesIO(graph.pipe(format="png"))))
    ax.axis("off")
    return ax
