"""The columns that the trees use most."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hornbeam._estimators._captions import column_names, counted, largest, percent
from hornbeam._estimators._estimator import Estimator
from hornbeam.plot import _canvas
from hornbeam.plot._arguments import fitted_of, require_counts


def importances(
    model: Estimator, *, kind: str = "gain", top: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw a bar for each of the most important columns, as a share of the total.

    Parameters
    ----------
    kind : "gain", "splits" or "cover", default="gain"
        As in get_feature_importances.
    top : int, default=20
        The most bars. A column that no tree uses gets none.
    """
    schema = fitted_of(model).schema
    require_counts(top=top)
    amounts = model.feature_importances_ if kind == "gain" else model.get_feature_importances(kind)
    shown = largest(amounts, top)
    ax = _canvas.row_axes(ax, column_names(schema, shown))
    if not shown:
        return _canvas.note(ax, "No tree has a split")
    shares = amounts[shown] / amounts.sum()
    bars = ax.barh(range(len(shown)), shares, height=0.7, color=_canvas.COLOURS[0])
    ax.bar_label(bars, list(map(percent, shares)), padding=3, fontsize="small", **_canvas.PLAIN)
    ax.set_xlim(0, 1.12 * shares[0])
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    _canvas.grid(ax, "x")
    title = "Feature importance"
    if len(shown) < schema.columns:
        title += (
            f": {len(shown):,} of {counted(schema.columns, 'column')}, "
            f"with {percent(shares.sum())} of the {kind}"
        )
    return _canvas.caption(ax, title, f"Share of the {kind}")
