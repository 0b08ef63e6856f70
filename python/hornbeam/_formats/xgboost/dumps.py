"""XGBoost's descriptions of trees for people: get_dump and trees_to_dataframe."""

import itertools
import json
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hornbeam._formats import thresholds
from hornbeam._formats.trees import Trees
from hornbeam._formats.xgboost.layout import file_order, file_trees
from hornbeam._formats.xgboost.model import XGBoostModel

_INDICATOR, _INTEGER = "i", "int"
_TYPES = (_INDICATOR, _INTEGER, "q", "float", "c")


class FeatureMap(NamedTuple):
    """It may end before the last column."""

    names: list[str]
    types: list[str]


def read_feature_map(text: str) -> FeatureMap:
    found = FeatureMap([], [])
    for column, line in enumerate(filter(str.strip, text.splitlines())):
        words = line.split()
        if len(words) != 3 or words[0] != str(column) or words[2] not in _TYPES:
            raise ValueError(
                f"line {column + 1} of the feature map must have {column}, a name and one of "
                f"{', '.join(_TYPES)}; got {line!r:.60}"
            )
        found.names.append(words[1])
        found.types.append(words[2])
    return found


class _Split(NamedTuple):
    feature: str
    # A bound, a list of categories, or None for an indicator.
    condition: float | int | list[int] | None
    left: int  # These are ids.
    right: int
    missing: int
    gain: float

    @property
    def answers(self) -> tuple[int, int]:
        """The children for yes and for no."""
        is_reversed = self.missing == self.left if self.condition is None else self.has_list
        return (self.right, self.left) if is_reversed else (self.left, self.right)

    @property
    def has_list(self) -> bool:
        return isinstance(self.condition, list)

    def question(self) -> str:
        if isinstance(self.condition, list):
            return f"{self.feature}:{{{','.join(map(str, self.condition))}}}"
        return self.feature + ("" if self.condition is None else f"<{_number(self.condition)}")


class _Node(NamedTuple):
    id: int
    split: _Split | None
    value: float
    cover: float


_Tree = dict[int, _Node]


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.9g}"


def _described(model: XGBoostModel, features: FeatureMap | None, rounds: bool) -> Iterator[_Tree]:
    """With `rounds`, the bounds of integer columns are whole."""
    trees = file_trees(model, Trees.of(model.ensemble))
    names, types = features or (model.feature_names or [], model.feature_types or [])
    with np.errstate(over="ignore"):
        values, gains, covers = np.array([trees.value, trees.gain, trees.hessian], np.float32)
    bounds = thresholds.to_float32_bounds(trees.threshold).tolist()
    left, right = (trees.number[children] for children in trees.children())
    missing = np.where(trees.missing_left, left, right)
    ends = list(zip(left.tolist(), right.tolist(), missing.tolist(), gains.tolist(), strict=True))
    has_list = trees.has_list.tolist()

    def split(node: int, column: int) -> _Split:
        kind = types[column] if column < len(types) else None
        condition = None if kind == _INDICATOR else bounds[node]
        if has_list[node]:
            condition = trees.categories(node)
        elif kind == _INTEGER and rounds and math.isfinite(bounds[node]):
            condition = math.ceil(bounds[node])
        return _Split(
            names[column] if column < len(names) else f"f{column}", condition, *ends[node]
        )

    splits = [
        None if column < 0 else split(node, column)
        for node, column in enumerate(trees.feature.tolist())
    ]
    nodes = list(map(_Node, trees.number.tolist(), splits, values.tolist(), covers.tolist()))
    for first, end in itertools.pairwise(trees.starts.tolist()):
        yield {node.id: node for node in nodes[first:end]}


def _depth_first(tree: _Tree) -> Iterator[tuple[_Node, int]]:
    waiting = [(tree[0], 0)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        if node.split:
            waiting += (tree[node.split.right], depth + 1), (tree[node.split.left], depth + 1)


def _statistics(node: _Node, template: str, are_wanted: bool) -> str:
    if not are_wanted:
        return ""
    gain = template.format("gain", _number(node.split.gain)) if node.split else ""
    return gain + template.format("cover", _number(node.cover))


def _as_text(tree: _Tree, with_stats: bool) -> str:
    lines = []
    for node, depth in _depth_first(tree):
        if (split := node.split) is None:
            text = f"leaf={_number(node.value)}"
        else:
            text = "[{}] yes={},no={}".format(split.question(), *split.answers)
            text += "" if split.condition is None else f",missing={split.missing}"
        indent = "" if split and split.condition is None else "\t" * depth
        lines.append(f"{indent}{node.id}:{text}{_statistics(node, ',{}={}', with_stats)}\n")
    return "".join(lines)


def _as_json(tree: _Tree, with_stats: bool) -> str:
    pieces: list[str] = []
    last_depth = -1

    def close_down_to(depth: int) -> None:
        pieces.extend(f"\n{'  ' * level}]}}" for level in range(last_depth, depth, -1))

    for node, depth in _depth_first(tree):
        close_down_to(depth)
        pieces.append(", " * (depth <= last_depth) + "\n" * (depth > 0) + "  " * (depth + 1))
        last_depth = depth
        stats = _statistics(node, ', "{}": {}', with_stats)
        if (split := node.split) is None:
            stats += " " * with_stats
            pieces.append(f'{{ "nodeid": {node.id}, "leaf": {_number(node.value)} {stats}}}')
            continue
        text = '"yes": {}, "no": {}'.format(*split.answers)
        if (condition := split.condition) is not None:
            shown = condition if isinstance(condition, list) else _number(condition)
            text = f'"split_condition": {shown}, {text}, "missing": {split.missing}'
        name = json.dumps(split.feature, ensure_ascii=False)
        pieces.append(
            f'{{ "nodeid": {node.id}, "depth": {depth}, "split": {name}, {text} {stats}, '
            '"children": ['
        )
    close_down_to(0)
    return "".join(pieces)


def _dot_writer(options: dict[str, dict[str, str]]) -> Callable[[_Tree, bool], str]:
    def attributes(section: str, template: str) -> str:
        return "".join(template.format(*item) for item in sorted(options.get(section, {}).items()))

    colours = {"yes_color": "#0000FF", "no_color": "#FF0000"} | options.get("edge", {})
    head = "digraph {\n    graph [ rankdir=TB ]\n"
    head += attributes("graph_attrs", '    graph [ {}="{}" ]\n')
    of_split = attributes("condition_node_params", '{}="{}" ')
    of_leaf = attributes("leaf_node_params", '{}="{}" ')

    def write(tree: _Tree, with_stats: bool) -> str:
        lines = [head]
        for node, _ in _depth_first(tree):
            split = node.split
            label = split.question() if split else f"leaf={_number(node.value)}"
            label = label.replace('"', '\\"') + _statistics(node, "\n{}={}", with_stats)
            lines.append(f'\n    {node.id} [ label="{label}" {of_split if split else of_leaf}]\n')
            if split is None:
                continue
            for child in (split.left, split.right):
                answer = "yes" if (child == split.left) != split.has_list else "no"
                is_default = child == split.missing
                answer += ", missing" * is_default
                colour = colours["yes_color" if is_default else "no_color"]
                lines.append(f'    {node.id} -> {child} [label="{answer}" color="{colour}"]\n')
        return "".join(lines) + "}"

    return write


def dump(
    model: XGBoostModel,
    kind: str = "text",
    with_stats: bool = False,
    feature_map: FeatureMap | None = None,
) -> list[str]:
    """`kind` is "text", "json", "dot", or "dot:" and the options of a graph as JSON."""
    name, _, options = kind.partition(":")
    if name == "dot":
        write = _dot_writer(json.loads(options.replace("'", '"') or "{}"))
    elif name in ("text", "json"):
        write = _as_text if name == "text" else _as_json
    else:
        raise ValueError(f'dump_format must be "text", "json" or "dot"; got {kind!r}')
    return [write(tree, bool(with_stats)) for tree in _described(model, feature_map, name != "dot")]


_FRAME_TYPES = {
    **dict.fromkeys(["Tree", "Target", "Node"], "Int64"),
    **dict.fromkeys(["ID", "Feature"], "string"),
    "Split": "Float64",
    **dict.fromkeys(["Yes", "No", "Missing"], "string"),
    **dict.fromkeys(["Gain", "Cover"], "Float64"),
    "Category": "object",
}


def tree_frame(model: XGBoostModel, feature_map: FeatureMap | None = None) -> Any:
    import pandas as pd  # type: ignore[import-untyped]

    outputs = (file_order(model) % model.ensemble.outputs).tolist()
    rows = [
        (index, outputs[index], node.id, f"{index}-{node.id}", *_cells(node, index))
        for index, tree in enumerate(_described(model, feature_map, True))
        for _, node in sorted(tree.items())
    ]
    return pd.DataFrame(rows, columns=list(_FRAME_TYPES), dtype=object).astype(_FRAME_TYPES)


def _cells(node: _Node, tree: int) -> tuple[Any, ...]:
    if (split := node.split) is None:
        return "Leaf", None, None, None, None, node.value, node.cover, None
    children = (f"{tree}-{child}" for child in (*split.answers, split.missing))
    bound, categories = (None, split.condition) if split.has_list else (split.condition, None)
    return split.feature, bound, *children, split.gain, node.cover, categories
