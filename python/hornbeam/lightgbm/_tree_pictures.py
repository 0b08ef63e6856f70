"""A tree as a graph of graphviz's."""

import html
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hornbeam.compat._plots import Range, axes, check_pairs, show_graph
from hornbeam.lightgbm._booster import Booster
from hornbeam.lightgbm._charts import booster_of, rounded
from hornbeam.lightgbm._estimator import LGBMModel
from hornbeam.lightgbm._inspection import Node, children

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FILLS = {1: "#ddffdd", -1: "#ffdddd"}  # By monotone constraint.
_SPACING = {"nodesep": "0.05", "ranksep": "0.3"}
_LEGEND = (
    '<<TABLE BORDER="0" CELLBORDER="1" CELLSPACING="0" CELLPADDING="4">'
    '<TR><TD COLSPAN="2"><B>Monotone constraints</B></TD></TR>'
    f'<TR><TD>Increasing</TD><TD BGCOLOR="{_FILLS[1]}"></TD></TR>'
    f'<TR><TD>Decreasing</TD><TD BGCOLOR="{_FILLS[-1]}"></TD></TR></TABLE>>'
)
_MEASURES = ("split_gain", "internal_value", "internal_weight", "leaf_weight")


@dataclass
class _Drawing:
    graph: Any
    names: list[str]
    constraints: list[int]
    show_info: list[str]
    precision: int | None
    most_categories: int
    rows: int
    example_leaf: int | None

    def add(self, node: Node, parent: str | None = None, answer: str | None = None) -> bool:
        """Returns whether the example passes through the node."""
        if "split_index" in node:
            name = f"split{node['split_index']}"
            sides = zip(children(node), ("yes", "no"), strict=True)
            is_passed = sum(self.add(child, name, side) for child, side in sides) > 0
            headline, style = self._split(node)
        else:
            name = f"leaf{node['leaf_index']}"
            is_passed = node["leaf_index"] == self.example_leaf
            value = rounded(node["leaf_value"], self.precision)
            headline = f"leaf {node['leaf_index']}: <B>{value}</B>"
            style = {"shape": "ellipse", "style": "", "fillcolor": "white"}
        pen = {"color": "blue" if is_passed else "black", "penwidth": "3" if is_passed else "1"}
        self.graph.node(name, f"<{'<br/>'.join([headline, *self._facts(node)])}>", **style, **pen)
        if parent is not None:
            self.graph.edge(parent, name, answer, **pen)
        return is_passed

    def _split(self, node: Node) -> tuple[str, dict[str, str]]:
        column, threshold = node["split_feature"], node["threshold"]
        style = {"shape": "rectangle", "style": "", "fillcolor": "white"}
        if self.constraints:
            style.update(style="filled", fillcolor=_FILLS.get(self.constraints[column], "white"))
        if not isinstance(threshold, str):
            test = f"&#8804;<B>{rounded(threshold, self.precision)}</B>"
        elif len(listed := threshold.split("||")) > self.most_categories:
            test = f"=<B>{'||'.join([*listed[:2], '...', listed[-1]])}</B>"
            style["tooltip"] = threshold
        else:
            test = f"=<B>{threshold}</B>"
        return f"<B>{html.escape(self.names[column], quote=False)}</B> {test}", style

    def _facts(self, node: Node) -> list[str]:
        facts = [
            f"{rounded(node[key], self.precision)} {key.partition('_')[2]}"
            for key in _MEASURES
            if key in node and key in self.show_info
        ]
        count = "leaf_count" if "leaf_count" in node else "internal_count"
        if count in self.show_info:
            facts.append(f"count: {node[count]}")
        if "data_percentage" in self.show_info:
            facts.append(f"{node[count] / self.rows:.2%} of data")
        return facts


def create_tree_digraph(
    booster: Booster | LGBMModel,
    tree_index: int = 0,
    show_info: list[str] | None = None,
    precision: int | None = 3,
    orientation: str = "horizontal",
    example_case: Any = None,
    max_category_values: int = 10,
    **kwargs: Any,
) -> Any:
    """One tree, with the path of a one-row `example_case` in blue. Other keywords go to Digraph."""
    from graphviz import Digraph  # type: ignore[import-untyped]

    booster = booster_of(booster)
    model = booster.dump_model()
    if tree_index >= len(model["tree_info"]):
        raise IndexError(
            f"tree_index is {tree_index}, but the model has {len(model['tree_info'])} trees"
        )
    root = model["tree_info"][tree_index]["tree_structure"]
    if not children(root):
        raise ValueError(f"tree {tree_index} is a single leaf, so there is nothing to draw")
    graph = Digraph(**kwargs)
    graph.attr("graph", rankdir="LR" if orientation == "horizontal" else "TB", **_SPACING)
    _Drawing(
        graph,
        model["feature_names"],
        model["monotone_constraints"],
        show_info or [],
        precision,
        max_category_values,
        root["internal_count"],
        None if example_case is None else _leaf_of(example_case, booster, tree_index),
    ).add(root)
    if model["monotone_constraints"]:
        graph.node("legend", _LEGEND, shape="rectangle", color="white")
    return graph


def _leaf_of(example: Any, booster: Booster, tree: int) -> int:
    if getattr(example, "ndim", None) != 2:
        raise ValueError(
            f"example_case must have two dimensions; got shape {getattr(example, 'shape', ())}"
        )
    if len(example) != 1:
        raise ValueError(f"example_case must be one row; got {len(example)}")
    return int(booster.predict(example, pred_leaf=True)[0, tree])


def plot_tree(
    booster: Booster | LGBMModel,
    ax: "Axes | None" = None,
    tree_index: int = 0,
    figsize: Range | None = None,
    dpi: int | None = None,
    show_info: list[str] | None = None,
    precision: int | None = 3,
    orientation: str = "horizontal",
    example_case: Any = None,
    **kwargs: Any,
) -> "Axes":
    """Draws what create_tree_digraph makes."""
    check_pairs(TypeError, figsize=figsize)
    options = (show_info, precision, orientation, example_case)
    graph = create_tree_digraph(booster, tree_index, *options, **kwargs)
    return show_graph(axes(ax, figsize, dpi), graph)
