"""SHAP values of many rows at a glance."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D

from hornbeam._core import Link, Task
from hornbeam._estimators import _captions
from hornbeam._estimators._captions import column_names, largest, shortened, value_texts
from hornbeam._estimators._estimator import Estimator
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._kinds import CATEGORY
from hornbeam._inputs._schema import Schema
from hornbeam._model._fitted import FittedModel
from hornbeam.plot import _canvas
from hornbeam.plot._arguments import Sample, chosen_outputs, fitted_of, require_counts

# It darkens evenly, so it reads in grey too. The end is left off, as too pale on white.
_LOW_TO_HIGH = ListedColormap(colormaps["plasma"](np.linspace(0, 0.85, 128)))
_CATEGORY_COLOUR = "#BBBBBB"
_MISSING_COLOUR = _canvas.COLOURS[2]
_SWARM_BINS = 80
_SWARM_REACH = 0.36
_MOST_OUTPUTS = 30
_LEAST_NAMED_SHARE = 0.01
_UNITS = {Link.LOGIT: "log odds", Link.SOFTMAX: "raw score", Link.LOG: "log of the mean"}


def shap_summary(
    model: Estimator,
    X: Any,
    *,
    output: Any = None,
    top: int = 15,
    max_rows: int = 2000,
    ax: Axes | None = None,
) -> Axes:
    """Draw a dot for each row's SHAP value, in a line for each of the columns that matter most.

    One row gets bars. With several outputs and none chosen, draw a grid of mean absolute values by
    column and output.

    Parameters
    ----------
    X : 2d array, sparse matrix or data frame
        The rows to explain.
    output : a class, a quantile's level or a target's position, default=None
    top : int, default=15
        The most columns.
    max_rows : int, default=2000
        A longer X is sampled.
    """
    fitted = fitted_of(model)
    require_counts(top=top, max_rows=max_rows)
    outputs = chosen_outputs(fitted, output)
    sample = Sample(model, X, max_rows)
    # Sparse, so that memory follows the columns that the trees use.
    found = model.shap_values(sample.X, sparse=True)
    values = [found[each] for each in outputs] if isinstance(found, list) else [found]
    sizes = np.array([abs(each).mean(axis=0)[:-1] for each in values])
    shown = largest(sizes.sum(axis=0), top)
    names, has_swarms = column_names(fitted.schema, shown), len(values) == 1 < sample.table.rows
    if sample.table.rows == 1:
        cells = (value_texts(sample.table.column(each), fitted.schema, each) for each in shown)
        names = [f"{name} = {shortened(c, 20)}" for name, (c,) in zip(names, cells, strict=True)]
    ax = _canvas.row_axes(ax, names, 1.5 if has_swarms else 1)
    if not shown:
        return _canvas.note(ax, "All SHAP values are zero")
    title = f"SHAP values of {sample.text}"
    if len(shown) < fitted.schema.columns:
        title += f", for {len(shown):,} of {fitted.schema.columns:,} columns"
    unit = _UNITS.get(
        fitted.ensemble.link, "score" if fitted.ensemble.task is Task.RANKING else "prediction"
    )
    if len(values) > 1:
        return _canvas.caption(ax, title, _draw_grid(ax, sizes[:, shown], fitted, unit))
    effects = values[0][:, shown].toarray().T
    if has_swarms:
        _draw_swarms(ax, effects, shown, sample)
    else:
        _draw_bars(ax, effects[:, 0])
    if fitted.ensemble.outputs > 1 or fitted.classes is not None:
        key = _captions.output_keys(fitted)[outputs[0]]
        unit += f" of {_captions.output_noun(fitted)} {shortened(key)}"
    return _canvas.caption(ax, title, f"Effect on the {unit}")


def _draw_grid(ax: Axes, sizes: Floats, fitted: FittedModel, unit: str) -> str:
    """Returns the label of the outputs' axis."""
    shown = np.sort(np.argsort(-sizes.sum(axis=1), kind="stable")[:_MOST_OUTPUTS]).tolist()
    keys = _captions.output_keys(fitted)
    names = _captions.told_apart([shortened(keys[each], 20) for each in shown], shown)
    image = ax.imshow(sizes[shown].T, cmap="Blues", vmin=0, aspect="auto", interpolation="none")
    ax.set_ylim(sizes.shape[1] - 0.5, -0.5)
    is_crowded = len(names) * (max(map(len, names)) + 1) > 60
    slant: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    )
    ax.set_xticks(range(len(names)), names, **slant, **_canvas.PLAIN)
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines["bottom"].set_visible(False)
    _canvas.colour_bar(ax, image, f"Mean size of the effect\non the {unit}")
    label = _captions.output_noun(fitted).capitalize()
    is_cut = len(shown) < len(keys)
    return f"{label}: the {len(shown)} most affected of {len(keys):,}" if is_cut else label


def _draw_bars(ax: Axes, effects: Floats) -> None:
    colours = [_canvas.COLOURS[int(effect > 0)] for effect in effects]
    bars = ax.barh(range(len(effects)), effects, 0.7, color=colours)
    ax.bar_label(bars, [f"{effect:+.3g}" for effect in effects], padding=3, fontsize="small")
    ax.axvline(0, color=_canvas.GREY, linewidth=0.8)
    ax.margins(x=0.15)
    _canvas.grid(ax, "x")


def _draw_swarms(ax: Axes, effects: Floats, columns: list[int], sample: Sample) -> None:
    schema, span = sample.table.schema, (effects.min(), effects.max())
    # Shuffled, so that no run of sorted rows ends up on top.
    order = np.random.default_rng(0).permutation(effects.shape[1])
    keys: dict[str, Artist] = {}
    has_numbers = False
    ax.axvline(0, color=_canvas.GREY, linewidth=0.8, zorder=0)
    for line, (column, xs) in enumerate(zip(columns, effects[:, order], strict=True)):
        values = sample.table.column(column)[order]
        known = ~np.isnan(values)
        ys = line + _swarm(xs, known, span)
        dots: dict[str, Any] = {"s": 9, "rasterized": True}
        if schema.special.get(column) == CATEGORY:
            dots["color"] = _CATEGORY_COLOUR
            keys["category"] = Line2D([], [], color=_CATEGORY_COLOUR, marker="o", ms=4, ls="")
            _name_extremes(ax, line, xs, values, schema, column)
        else:
            dots["color"] = _LOW_TO_HIGH(_heights(values[known]))
            has_numbers = True
        ax.scatter(xs[known], ys[known], linewidths=0, alpha=0.8, **dots)
        if not known.all():
            dots |= {"color": _MISSING_COLOUR, "marker": "x"}
            keys["missing"] = ax.scatter(xs[~known], ys[~known], linewidths=0.7, **dots)
    if has_numbers:
        bar = _canvas.colour_bar(ax, ScalarMappable(Normalize(0, 1), _LOW_TO_HIGH), "")
        bar.set_ticks([0, 1], labels=["low", "high"])
        bar.set_label("The column's value", labelpad=-16)
    if keys:
        entries = [(handle, label) for label, handle in keys.items()]
        _canvas.legend(ax, entries, loc="lower right", fontsize="small", handletextpad=0.1)
    _canvas.grid(ax, "y")


def _swarm(xs: Floats, known: Array, span: tuple[float, float]) -> Floats:
    """Offsets that pile up dots of nearly equal x, on each side in turn, with the known inmost."""
    bins = np.digitize(xs, np.linspace(*span, _SWARM_BINS))
    order = np.lexsort((~known, bins))
    places = np.empty(len(xs))
    places[order] = np.arange(len(xs)) - np.searchsorted(bins[order], bins[order])
    offsets: Floats = np.ceil(places / 2) * (-1) ** places
    return offsets * _SWARM_REACH / max(float(np.abs(offsets).max()), 5)


def _heights(values: Floats) -> Floats:
    """From 0 to 1, with the outer twentieths clipped so that outliers do not take all colour."""
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.05, 0.95]) if len(finite) else (0, 0)
    if low == high and len(finite):
        low, high = np.quantile(np.unique(finite), [0, 0.95])
    if low == high:
        return 0.5 + np.sign(values - low) / 2
    return np.interp(values, [low, high], [0, 1])


def _name_extremes(
    ax: Axes, line: int, xs: Floats, values: Floats, schema: Schema, column: int
) -> None:
    """Name the categories of lowest and highest mean effect, among those that are not rare."""
    known = ~np.isnan(values)
    numbers, groups, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    means = np.bincount(groups, xs[known]) / counts
    common = np.flatnonzero(counts >= _LEAST_NAMED_SHARE * len(xs))
    if len(common) < 2:
        return
    ends = common[np.argsort(means[common])[[0, -1]]]
    texts = value_texts(numbers[ends], schema, column)
    for text, x, side, shift in zip(texts, means[ends], ("right", "left"), (-4, 4), strict=True):
        ax.annotate(
            shortened(text, 20),
            (x, line - 0.2),
            (shift, 0),
            textcoords="offset points",
            ha=side,
            fontsize="x-small",
            **_canvas.PLAIN,
        )
