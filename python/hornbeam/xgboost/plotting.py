"""Plots of a booster. They need matplotlib, and those of trees need graphviz too."""

import json
import warnings
from typing import Any

from hornbeam.compat import _plots
from hornbeam.xgboost._arguments import keywords_by_position
from hornbeam.xgboost._booster import booster_of
from hornbeam.xgboost._inspection import PathLike

__all__ = ["plot_importance", "plot_tree", "to_graphviz"]


@keywords_by_position
def plot_importance(
    booster: Any,
    *,
    ax: Any = None,
    height: float = 0.2,
    xlim: _plots.Range | None = None,
    ylim: _plots.Range | None = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Importance score",
    ylabel: str | None = "Features",
    fmap: PathLike = "",
    importance_type: str = "weight",
    max_num_features: int | None = None,
    grid: bool = True,
    show_values: bool = True,
    values_format: str = "{v}",
    **kwargs: Any,
) -> Any:
    """Draw `get_score` of a booster or an estimator, or such a dict. Other keywords go to barh."""
    _plots.check_pairs(ValueError, xlim=xlim, ylim=ylim)
    scores = booster
    if not isinstance(scores, dict):
        scores = booster_of(booster, ValueError).get_score(fmap, importance_type)
    if not scores:
        raise ValueError("no tree has a split, so there are no importances to plot")
    return _plots.importance_bars(
        _plots.axes(ax),
        scores.items(),
        max_num_features,
        (lambda value: values_format.format(v=value)) if show_values else None,
        _plots.Frame(title, xlabel, ylabel, xlim, ylim, grid),
        height=height,
        **kwargs,
    )


@keywords_by_position
def to_graphviz(
    booster: Any,
    *,
    fmap: PathLike = "",
    num_trees: int | None = None,
    rankdir: str | None = None,
    yes_color: str | None = None,
    no_color: str | None = None,
    condition_node_params: dict[str, str] | None = None,
    leaf_node_params: dict[str, str] | None = None,
    with_stats: bool = False,
    tree_idx: int = 0,
    **kwargs: Any,
) -> Any:
    """One tree as a graphviz.Source. Other keywords are attributes of the graph."""
    from graphviz import Source  # type: ignore[import-untyped]

    if num_trees is not None:
        warnings.warn("`num_trees` is deprecated: use `tree_idx`", FutureWarning, stacklevel=3)
        if tree_idx not in (0, num_trees):
            raise ValueError("pass either `num_trees` or `tree_idx`, and not both")
        tree_idx = num_trees
    style = _given(
        graph_attrs=_given(rankdir=rankdir, **kwargs),
        edge=_given(yes_color=yes_color, no_color=no_color),
        condition_node_params=condition_node_params,
        leaf_node_params=leaf_node_params,
    )
    # Only that tree's round is written out.
    whole = booster_of(booster, ValueError)
    per_round = whole._learner.ensemble.outputs * whole._learner.parallel_trees
    own_round, place = divmod(range(whole.num_boosted_rounds() * per_round)[tree_idx], per_round)
    kind = f"dot:{json.dumps(style)}" if style else "dot"
    return Source(whole[own_round].get_dump(fmap, with_stats, kind)[place])


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, {})}


@keywords_by_position
def plot_tree(
    booster: Any,
    *,
    fmap: PathLike = "",
    num_trees: int | None = None,
    rankdir: str | None = None,
    ax: Any = None,
    with_stats: bool = False,
    tree_idx: int = 0,
    **kwargs: Any,
) -> Any:
    """Draw `to_graphviz` on matplotlib's axes."""
    graph = to_graphviz(
        booster,
        fmap=fmap,
        num_trees=num_trees,
        rankdir=rankdir,
        with_stats=with_stats,
        tree_idx=tree_idx,
        **kwargs,
    )
    return _plots.show_graph(_plots.axes(ax), graph)
