"""Plots, which need matplotlib, and for trees graphviz."""

from hornbeam.lightgbm._charts import plot_importance, plot_metric, plot_split_value_histogram
from hornbeam.lightgbm._tree_pictures import create_tree_digraph, plot_tree

__all__ = [
    "create_tree_digraph",
    "plot_importance",
    "plot_metric",
    "plot_split_value_histogram",
    "plot_tree",
]
