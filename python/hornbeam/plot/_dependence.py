"""The mean prediction as one column changes."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hornbeam._core import Task
from hornbeam._estimators import _captions
from hornbeam._estimators._captions import percent, shortened
from hornbeam._estimators._estimator import Estimator
from hornbeam._inputs._arrays import Array, Floats
from hornbeam._inputs._kinds import CATEGORY, DATETIME, DURATION, TIME
from hornbeam._inputs._schema import Schema
from hornbeam._inputs._times import object_seconds
from hornbeam._model._fitted import FittedModel
from hornbeam._predicting._subjects import as_known
from hornbeam.plot import _canvas
from hornbeam.plot._arguments import Sample, chosen_outputs, fitted_of, require_counts

_MOST_MARKED_POINTS = 25
_SECONDS_IN = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


class _Curves(NamedTuple):
    values: Floats  # The sample's column, as the engine reads it.
    grid: Array
    means: Floats  # By output, then along the grid.
    missing: Floats | None  # By output, if the sample has missing values.


def partial_dependence(
    model: Estimator,
    X: Any,
    feature: int | str,
    *,
    output: Any = None,
    top: int = 20,
    max_rows: int = 2000,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean prediction for X with one column set to each of its values in turn.

    Parameters
    ----------
    X : 2d array, sparse matrix or data frame
        The rows to average over.
    feature : str or int
        The column's name or position.
    output : a class, a quantile's level or a target's position, default=None
        None draws all, or the six that vary most.
    top : int, default=20
        The most categories. The commonest are drawn.
    max_rows : int, default=2000
        A longer X is sampled.
    """
    fitted = fitted_of(model)
    require_counts(top=top, max_rows=max_rows)
    schema, outputs = fitted.schema, chosen_outputs(fitted, output)
    column = schema.position(feature, "feature")
    sample = Sample(model, X, max_rows)
    curves = _measure(model, sample, column, top)
    ranges = np.ptp(curves.means[outputs], axis=1)
    varied = np.sort(np.argsort(-ranges, kind="stable")[: len(_canvas.COLOURS)])
    shown = [outputs[each] for each in varied]
    (name,) = _captions.column_names(schema, [column], 50)
    title, quantity = f"Partial dependence over {sample.text}", _quantity(fitted, shown)
    entries: list[tuple[Artist, str]] = []
    if schema.special.get(column) == CATEGORY:
        ax, lines = _draw_categories(ax, curves, shown, schema, column)
        present = len(np.unique(curves.values[~np.isnan(curves.values)]))
        if len(curves.grid) < present:
            name += f"\nthe commonest {len(curves.grid):,} of {present:,}"
        _canvas.caption(ax, title, quantity, name)
    else:
        ax = _canvas.axes(ax)
        lines, entries = _draw_numbers(ax, curves, shown, schema.special.get(column), name)
        _canvas.caption(ax, title, y=quantity)
    if len(shown) > 1:
        keys = _captions.output_keys(fitted)
        names = _captions.told_apart([shortened(keys[each], 24) for each in shown], shown)
        heading = _captions.output_noun(fitted).capitalize()
        if len(shown) < len(outputs):
            heading += f": the {len(shown)} of {len(outputs):,}\nthat vary most"
        entries = [*zip(lines, names, strict=True), *entries]
        _canvas.legend(ax, entries, title=heading, loc="upper left", bbox_to_anchor=(1, 1))
    elif entries:
        _canvas.legend(ax, entries, loc="best")
    return ax


def _measure(model: Estimator, sample: Sample, column: int, top: int) -> _Curves:
    """The grid is in the engine's numbers for categories, and in the user's terms otherwise."""
    schema, values = sample.table.schema, sample.table.column(column)
    is_missing = np.isnan(values)
    if is_missing.all():
        raise ValueError(f"{schema.label(column)} has no known value in {sample.text} of X")
    if schema.special.get(column) == CATEGORY:
        numbers, counts = np.unique(values[~is_missing], return_counts=True)
        grid = numbers[_captions.largest(counts, top)]
        result = model.partial_dependence(sample.X, column, grid=as_known(grid, schema, column))
    else:
        result = model.partial_dependence(sample.X, column)
        grid = result.grid[0]
    missing = None
    if is_missing.any():
        missing = model.partial_dependence(sample.X, column, grid=[None]).average.ravel()
    return _Curves(values, grid, np.atleast_2d(result.average), missing)


def _quantity(fitted: FittedModel, outputs: list[int]) -> str:
    nouns = {Task.CLASSIFICATION: "probability", Task.RANKING: "score"}
    text = f"Mean {nouns.get(fitted.ensemble.task, 'prediction')}"
    if len(outputs) > 1 or (fitted.classes is None and fitted.ensemble.outputs == 1):
        return text
    key = _captions.output_keys(fitted)[outputs[0]]
    return f"{text} of {_captions.output_noun(fitted)} {shortened(key, 20)}"


def _draw_categories(
    ax: Axes | None, curves: _Curves, outputs: list[int], schema: Schema, column: int
) -> tuple[Axes, list[Artist]]:
    """From the highest mean down, or with several outputs from the commonest. Missing is last."""
    means = curves.means[outputs]
    order = np.argsort(-means[0], kind="stable") if len(outputs) == 1 else slice(None)
    numbers, means = curves.grid[order], means[:, order]
    texts = list(map(shortened, _captions.value_texts(numbers, schema, column)))
    names = _captions.told_apart(texts, map(int, numbers))
    shares = [np.mean(curves.values == number) for number in numbers]
    if curves.missing is not None:
        names.append("missing or unseen")
        shares.append(np.mean(np.isnan(curves.values)))
        means = np.column_stack([means, curves.missing[outputs]])
    labels = [f"{name} ({percent(share)})" for name, share in zip(names, shares, strict=True)]
    ax = _canvas.row_axes(ax, labels, 1 + (len(outputs) - 1) / 5)
    # Outputs lie a little apart within a row, so that equal means do not hide each other.
    shifts = 0.11 * (np.arange(len(outputs)) - (len(outputs) - 1) / 2)
    lines: list[Artist] = []
    for xs, shift, (colour, _, marker) in zip(means, shifts, _canvas.styles(), strict=False):
        lines += ax.plot(xs, np.arange(len(xs)) + shift, color=colour, marker=marker, linestyle="")
    _canvas.grid(ax, "both")
    return ax, lines


def _draw_numbers(
    ax: Axes, curves: _Curves, outputs: list[int], kind: str | None, name: str
) -> tuple[list[Artist], list[tuple[Artist, str]]]:
    """Returns each output's line, and the legend's other entries."""
    xs, per_unit, unit = _along_axis(ax, curves.grid, kind)
    lines: list[Artist] = []
    for output, (colour, dashes, marker) in zip(outputs, _canvas.styles(), strict=False):
        marker = marker if len(xs) <= _MOST_MARKED_POINTS else ""
        lines += ax.plot(xs, curves.means[output], color=colour, ls=dashes, marker=marker, ms=4)
        if curves.missing is not None:
            ax.axhline(curves.missing[output], color=colour, linestyle=(0, (1, 3)), linewidth=1.2)
    finite = curves.values[np.isfinite(curves.values)]
    deciles = np.quantile(finite, np.arange(1, 10) / 10, method="nearest") / per_unit
    if kind == DATETIME:
        deciles += dates.date2num(np.datetime64(0, "s"))  # type: ignore[no-untyped-call]
    ticks: dict[str, Any] = {"color": _canvas.GREY, "marker": "|", "ms": 9, "linestyle": ""}
    ax.plot(deciles, np.full(9, 0.018), transform=ax.get_xaxis_transform(), **ticks)
    ax.margins(y=0.08)
    ax.set_xlabel(f"{name}{unit} (grey ticks: deciles)", **_canvas.PLAIN)
    _canvas.grid(ax, "y")
    if curves.missing is None:
        return lines, []
    colour = _canvas.COLOURS[0] if len(outputs) == 1 else _canvas.GREY
    key = Line2D([], [], color=colour, linestyle=(0, (1, 3)), linewidth=1.2)
    return lines, [(key, f"missing ({percent(float(np.isnan(curves.values).mean()))})")]


def _along_axis(ax: Axes, grid: Array, kind: str | None) -> tuple[Array, float, str]:
    """The grid's places, how many of the engine's units make one of the axis, and their name."""
    if kind == DATETIME:
        locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        return grid, _SECONDS_IN["days"], ""
    if kind == DURATION:
        seconds = grid / np.timedelta64(1, "s")
        reach = np.abs(seconds).max()
        unit = next((unit for unit, size in _SECONDS_IN.items() if reach >= 3 * size), "seconds")
        return seconds / _SECONDS_IN[unit], _SECONDS_IN[unit], f" in {unit}"
    if kind == TIME:
        ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 3, 6, 10]))
        ax.xaxis.set_major_formatter(FuncFormatter(_clock))
        return np.array([object_seconds(time, "the grid") for time in grid]) / 3600, 3600, ""
    if (grid == grid.round()).all():
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return grid, 1, ""


def _clock(hours: float, _: object) -> str:
    minutes, seconds = divmod(round(3600 * hours), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
