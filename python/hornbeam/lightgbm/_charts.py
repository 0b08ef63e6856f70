"""Plots of importances, split values and metrics."""

from typing import TYPE_CHECKING, Any

from hornbeam.compat._plots import Frame, Range, axes, check_pairs, importance_bars
from hornbeam.lightgbm._booster import Booster
from hornbeam.lightgbm._callbacks import History
from hornbeam.lightgbm._estimator import LGBMModel
from hornbeam.lightgbm._messages import log_warning

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def booster_of(model: Booster | LGBMModel) -> Booster:
    if not isinstance(model, Booster | LGBMModel):
        raise TypeError(f"expected a Booster or an LGBMModel; got {type(model).__name__}")
    return model if isinstance(model, Booster) else model.booster_


def rounded(value: float, precision: int | None) -> str:
    return str(value) if precision is None else f"{value:.{precision}f}"


def plot_importance(
    booster: Booster | LGBMModel,
    ax: "Axes | None" = None,
    height: float = 0.2,
    xlim: Range | None = None,
    ylim: Range | None = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Feature importance",
    ylabel: str | None = "Features",
    importance_type: str = "auto",
    max_num_features: int | None = None,
    ignore_zero: bool = True,
    figsize: Range | None = None,
    dpi: int | None = None,
    grid: bool = True,
    precision: int | None = 3,
    **kwargs: Any,
) -> "Axes":
    """A bar for each feature. Other keywords go to Axes.barh."""
    check_pairs(TypeError, figsize=figsize, xlim=xlim, ylim=ylim)
    kind = importance_type
    if kind == "auto":
        kind = getattr(booster, "importance_type", "split")
    booster = booster_of(booster)
    pairs = zip(booster.feature_name(), booster.feature_importance(kind), strict=True)
    if not (shown := [(name, value) for name, value in pairs if value > 0 or not ignore_zero]):
        raise ValueError("every importance is zero: pass ignore_zero=False to plot them anyway")
    xlabel = xlabel and xlabel.replace("@importance_type@", kind)
    return importance_bars(
        axes(ax, figsize, dpi),
        shown,
        max(max_num_features or 0, 0),
        lambda value: rounded(value, precision if kind == "gain" else None),
        Frame(title, xlabel, ylabel, xlim, ylim, grid),
        height=height,
        **kwargs,
    )


def plot_split_value_histogram(
    booster: Booster | LGBMModel,
    feature: int | str,
    bins: int | str | None = None,
    ax: "Axes | None" = None,
    width_coef: float = 0.8,
    xlim: Range | None = None,
    ylim: Range | None = None,
    title: str | None = "Split value histogram for feature with @index/name@ @feature@",
    xlabel: str | None = "Feature split value",
    ylabel: str | None = "Count",
    figsize: Range | None = None,
    dpi: int | None = None,
    grid: bool = True,
    **kwargs: Any,
) -> "Axes":
    """A histogram of a feature's thresholds. Other keywords go to Axes.bar."""
    from matplotlib.ticker import MaxNLocator

    check_pairs(TypeError, figsize=figsize, xlim=xlim, ylim=ylim)
    counts, edges = booster_of(booster).get_split_value_histogram(feature, bins)
    if not counts.any():
        raise ValueError(f"no tree splits on the feature {feature!r}, so it has no values to plot")
    ax = axes(ax, figsize, dpi)
    ax.bar((edges[:-1] + edges[1:]) / 2, counts, width_coef * (edges[1] - edges[0]), **kwargs)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    kind = "name" if isinstance(feature, str) else "index"
    title = title and title.replace("@index/name@", kind).replace("@feature@", str(feature))
    frame = Frame(title, xlabel, ylabel, xlim, ylim, grid)
    return frame.draw(ax, _widened(edges[0], edges[-1]), (0, 1.1 * counts.max()))


def plot_metric(
    booster: History | LGBMModel,
    metric: str | None = None,
    dataset_names: list[str] | None = None,
    ax: "Axes | None" = None,
    xlim: Range | None = None,
    ylim: Range | None = None,
    title: str | None = "Metric during training",
    xlabel: str | None = "Iterations",
    ylabel: str | None = "@metric@",
    figsize: Range | None = None,
    dpi: int | None = None,
    grid: bool = True,
) -> "Axes":
    """A curve for each set, from a fitted estimator or what record_evaluation recorded."""
    check_pairs(TypeError, figsize=figsize, xlim=xlim, ylim=ylim)
    history = booster.evals_result_ if isinstance(booster, LGBMModel) else booster
    if not isinstance(history, dict):
        raise TypeError(
            f"a {type(booster).__name__} keeps no history of metrics: pass an LGBMModel, or the "
            "dictionary that record_evaluation filled"
        )
    if not history:
        raise ValueError("no metric was recorded: train with a validation set")
    names = list(history) if dataset_names is None else dataset_names
    if not names or not isinstance(names, list | tuple | set):
        raise ValueError(f"dataset_names must list some of {list(history)}; got {names!r}")
    offered = list(history[next(iter(names))])
    if metric is None and len(offered) > 1:
        log_warning("More than one metric available, picking one to plot.")
    metric = offered[-1] if metric is None else metric
    if metric not in offered:
        raise KeyError(f"the metric {metric!r} was not recorded: choose one of {offered}")

    ax = axes(ax, figsize, dpi)
    curves = [history[name][metric] for name in names]
    for name, curve in zip(names, curves, strict=True):
        ax.plot(curve, label=name)
    ax.legend(loc="best")
    frame = Frame(title, xlabel, ylabel and ylabel.replace("@metric@", metric), xlim, ylim, grid)
    values = _widened(min(map(min, curves)), max(map(max, curves)))
    return frame.draw(ax, (0, len(curves[0])), values)


def _widened(low: float, high: float) -> Range:
    margin = 0.2 * (high - low)
    return low - margin, high + margin
