"""A metric after each round."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hornbeam._estimators._captions import counted, number, shortened
from hornbeam._estimators._estimator import Estimator
from hornbeam.plot import _canvas
from hornbeam.plot._arguments import fitted_of

_MOST_MARKED_ROUNDS = 20


def learning_curves(
    model: Estimator,
    *,
    metric: str | None = None,
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a metric after each round, with a line for each evaluation set.

    Parameters
    ----------
    metric : str, default=None
        One of evals_result_. None is the last, which early stopping watches.
    labels : list of str, default=None
        A name for each evaluation set.
    """
    evaluation = fitted_of(model).evaluation
    sets = evaluation.curves
    if not sets:
        raise ValueError(
            "this model has no learning curves: fit it with an eval_set or a "
            "validation_fraction. A model file does not keep them"
        )
    metrics = list(next(iter(sets.values())))
    metric = metrics[-1] if metric is None else metric
    if metric not in metrics:
        raise ValueError(f"metric must be one of {', '.join(map(repr, metrics))}; got {metric!r}")
    labels = list(sets) if labels is None else labels
    if isinstance(labels, str) or len(labels) != len(sets):
        raise ValueError(f"labels must be a list of {counted(len(sets), 'name')}; got {labels!r}")

    ax = _canvas.axes(ax)
    entries: list[tuple[Artist, str]] = []
    for label, curves, style in zip(labels, sets.values(), _canvas.styles(), strict=False):
        values, (colour, dashes, marker) = curves[metric], style
        rounds = evaluation.first_round + 1 + np.arange(len(values))
        marker = marker if len(values) <= _MOST_MARKED_ROUNDS else ""
        (line,) = ax.plot(rounds, values, color=colour, linestyle=dashes, marker=marker, ms=4)
        entries.append((line, shortened(label)))
    best, value = evaluation.best_round, evaluation.best_value
    if metric == metrics[-1] and best is not None and value is not None:
        line = ax.axvline(best + 1, color=_canvas.GREY, linestyle=":", linewidth=1.2)
        entries.append((line, f"best: {number(value)} after {counted(best + 1, 'round')}"))
    _canvas.legend(ax, entries, loc="best")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    _canvas.grid(ax, "y")
    return _canvas.caption(ax, "Learning curves", "Rounds", shortened(metric))
