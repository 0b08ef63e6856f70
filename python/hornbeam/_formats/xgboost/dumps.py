"""XGBoost's descriptions of trees for people: get_dump and trees_to_dataframe."""

import functools
import itertools
import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hornbeam._formats import thresholds
from hornbeam._formats.trees import Trees
from hornbeam._formats.xgboost.layout import file_order, file_trees
from hornbeam._formats.xgboost.model import XGBoostModel
from hornbeam._inputs._arrays import Array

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


class _Nodes:
    """Columns over all nodes, each tree's depth first. What is said of splits is void for leaves.

    With `rounds`, the bounds of integer columns are whole.
    """

    def __init__(self, model: XGBoostModel, features: FeatureMap | None, rounds: bool) -> None:
        trees = file_trees(model, Trees.of(model.ensemble))
        order, self.depth = _depth_first(trees)
        self.starts, self.id = trees.starts, trees.number[order]
        self.is_split, self.has_list = trees.is_split[order], trees.has_list[order]
        with np.errstate(over="ignore"):
            numbers = np.array([trees.value, trees.gain, trees.hessian], np.float32)
        self.value, self.gain, self.cover = numbers[:, order]

        names, types = features or (model.feature_names or [], model.feature_types or [])
        columns = trees.feature[order].clip(0)
        self.feature = _by_value(columns, lambda at: names[at] if at < len(names) else f"f{at}")
        kinds = np.array([*types, ""])[columns.clip(max=len(types))]
        self.is_indicator = (kinds == _INDICATOR) & self.is_split & ~self.has_list
        self.is_bounded = self.is_split & ~self.has_list & ~self.is_indicator
        # JSON has no infinity.
        bounds = np.nan_to_num(thresholds.to_float32_bounds(trees.threshold)[order])
        self.is_whole = (kinds == _INTEGER) & (np.abs(bounds) < 2**31) & rounds
        self.bound = np.where(self.is_whole, np.ceil(bounds), bounds)
        self.categories = np.empty(len(order), object)
        for node in np.flatnonzero(self.has_list).tolist():
            self.categories[node] = trees.categories(order[node])

        ends = np.array([trees.number[children[order]] for children in trees.children()])
        self.left: Array = ends[0]
        self.right: Array = ends[1]
        self.missing: Array = np.where(trees.missing_left[order], self.left, self.right)
        is_reversed = np.where(self.is_indicator, self.missing == self.left, self.has_list)
        self.yes, self.no = np.where(is_reversed, ends[::-1], ends)

    def conditions(self, of_list: Callable[[list[int]], str], of_bound: str) -> Array:
        """`of_bound` has a %s for the number. An indicator has no text."""
        texts = np.full(len(self.id), "", object)
        texts[self.has_list] = list(map(of_list, self.categories[self.has_list]))
        rounded, plain = self.is_bounded & self.is_whole, self.is_bounded & ~self.is_whole
        texts[rounded] = _by_value(self.bound[rounded], lambda bound: of_bound % int(bound))
        texts[plain] = _by_value(self.bound[plain], (of_bound % "%.9g").__mod__)
        return texts

    def questions(self) -> Array:
        conditions = self.conditions(lambda codes: f":{{{','.join(map(str, codes))}}}", "<%s")
        return np.add(self.feature, conditions)

    def statistics(self, template: str, are_wanted: bool) -> Array:
        """`template` has a {} for the name, before the number."""
        texts = np.full(len(self.id), "", object)
        if are_wanted:
            gain, cover = (template.format(name) + "%.9g" for name in ("gain", "cover"))
            _fill(texts, self.is_split, gain + cover, self.gain, self.cover)
            _fill(texts, ~self.is_split, cover, self.cover)
        return texts

    def by_tree(self, texts: Array) -> list[str]:
        pairs = itertools.pairwise(self.starts.tolist())
        return ["".join(texts[first:end].tolist()) for first, end in pairs]


def _depth_first(trees: Trees) -> tuple[Array, Array]:
    """The nodes in that order, and their depths."""
    (left, right), is_split = trees.children(), trees.is_split
    levels, level = [], trees.starts[:-1]
    while len(splits := level[is_split[level]]):
        levels.append(splits)
        level = np.concatenate([left[splits], right[splits]])
    sizes, depths = np.ones_like(left), np.zeros_like(left)
    for splits in reversed(levels):
        sizes[splits] += sizes[left[splits]] + sizes[right[splits]]
    places = np.arange(len(left))
    for depth, splits in enumerate(levels, 1):
        depths[left[splits]] = depths[right[splits]] = depth
        places[left[splits]] = places[splits] + 1
        places[right[splits]] = places[splits] + 1 + sizes[left[splits]]
    order = np.argsort(places)
    return order, depths[order]


def _by_value(values: Array, describe: Callable[[Any], str]) -> Array:
    """Each distinct value is described once."""
    distinct, places = np.unique(values, return_inverse=True)
    texts: Array = np.array(list(map(describe, distinct.tolist())), object)[places]
    return texts


def _fill(texts: Array, is_chosen: Array, template: str, *columns: Array) -> None:
    rows = zip(*(column[is_chosen].tolist() for column in columns), strict=True)
    texts[is_chosen] = list(map(template.__mod__, rows))


def _as_text(nodes: _Nodes, with_stats: bool) -> list[str]:
    lines, stats = np.empty(len(nodes.id), object), nodes.statistics(",{}=", with_stats)
    start = _by_value(nodes.depth, "\t".__mul__), nodes.id
    split = nodes.questions(), nodes.yes, nodes.no
    _fill(lines, ~nodes.is_split, "%s%d:leaf=%.9g%s\n", *start, nodes.value, stats)
    template = "%s%d:[%s] yes=%d,no=%d,missing=%d%s\n"
    _fill(lines, nodes.is_split, template, *start, *split, nodes.missing, stats)
    _fill(lines, nodes.is_indicator, "%d:[%s] yes=%d,no=%d%s\n", nodes.id, *split, stats)
    return nodes.by_tree(lines)


def _as_json(nodes: _Nodes, with_stats: bool) -> list[str]:
    span = int(nodes.depth.max(initial=0)) + 1

    def closing(depths: int) -> str:
        """From a leaf's depth and that of the next node."""
        own, following = divmod(depths, span)
        brackets = "".join(f"\n{'  ' * level}]}}" for level in range(own, following, -1))
        return " " * with_stats + "}" + brackets + ", " * (following > 0)

    lines, stats = np.empty(len(nodes.id), object), nodes.statistics(', "{}": ', with_stats)
    start = _by_value(nodes.depth, lambda depth: "\n" * (depth > 0) + "  " * (depth + 1)), nodes.id
    ends = _by_value(nodes.depth * span + np.roll(nodes.depth, -1), closing)
    template = '%s{ "nodeid": %d, "leaf": %.9g %s%s'
    _fill(lines, ~nodes.is_split, template, *start, nodes.value, stats, ends)

    quoted = functools.cache(functools.partial(json.dumps, ensure_ascii=False))
    split = *start, nodes.depth, np.array(list(map(quoted, nodes.feature)), object)
    head, answers = '%s{ "nodeid": %d, "depth": %d, "split": %s, ', '"yes": %d, "no": %d'
    tail = ' %s, "children": ['
    template = f'{head}"split_condition": %s, {answers}, "missing": %d{tail}'
    middle = nodes.conditions(str, "%s"), nodes.yes, nodes.no, nodes.missing
    _fill(lines, nodes.is_split, template, *split, *middle, stats)
    _fill(lines, nodes.is_indicator, head + answers + tail, *split, nodes.yes, nodes.no, stats)
    return nodes.by_tree(lines)


def _as_dot(nodes: _Nodes, with_stats: bool, options: dict[str, dict[str, str]]) -> list[str]:
    def attributes(section: str, template: str) -> str:
        return "".join(template.format(*item) for item in sorted(options.get(section, {}).items()))

    labels = np.array([text.replace('"', '\\"') for text in nodes.questions()], object)
    _fill(labels, ~nodes.is_split, "leaf=%.9g", nodes.value)
    labels += nodes.statistics("\n{}=", with_stats)
    styles = [attributes(f"{kind}_node_params", '{}="{}" ') for kind in ("condition", "leaf")]
    lines, every = np.empty(len(nodes.id), object), np.ones(len(nodes.id), bool)
    template = '\n    %d [ label="%s" %s]\n'
    _fill(lines, every, template, nodes.id, labels, np.where(nodes.is_split, *styles))

    colours = {"yes_color": "#0000FF", "no_color": "#FF0000"} | options.get("edge", {})
    for child, is_yes in (nodes.left, ~nodes.has_list), (nodes.right, nodes.has_list):
        is_default = child == nodes.missing
        label = np.where(is_yes, "yes", "no"), np.where(is_default, ", missing", "")
        colour = np.where(is_default, colours["yes_color"], colours["no_color"])
        template = '%s    %d -> %d [label="%s%s" color="%s"]\n'
        _fill(lines, nodes.is_split, template, lines, nodes.id, child, *label, colour)
    head = "digraph {\n    graph [ rankdir=TB ]\n"
    head += attributes("graph_attrs", '    graph [ {}="{}" ]\n')
    return [head + tree + "}" for tree in nodes.by_tree(lines)]


def dump(
    model: XGBoostModel,
    kind: str = "text",
    with_stats: bool = False,
    feature_map: FeatureMap | None = None,
) -> list[str]:
    """`kind` is "text", "json", "dot", or "dot:" and the options of a graph as JSON."""
    name, _, options = kind.partition(":")
    if name not in ("text", "json", "dot"):
        raise ValueError(f'dump_format must be "text", "json" or "dot"; got {kind!r}')
    nodes = _Nodes(model, feature_map, name != "dot")
    if name == "dot":
        return _as_dot(nodes, with_stats, json.loads(options.replace("'", '"') or "{}"))
    return (_as_text if name == "text" else _as_json)(nodes, with_stats)


def tree_frame(model: XGBoostModel, feature_map: FeatureMap | None = None) -> Any:
    import pandas as pd  # type: ignore[import-untyped]

    nodes = _Nodes(model, feature_map, True)
    tree = np.repeat(np.arange(len(nodes.starts) - 1), np.diff(nodes.starts))
    prefixes = _by_value(tree, "{}-".format)

    def of_splits(ids: Array) -> Array:
        return np.where(nodes.is_split, prefixes + _by_value(ids, str), np.array(None))

    columns = {
        "Tree": (tree, "Int64"),
        "Target": (file_order(model)[tree] % model.ensemble.outputs, "Int64"),
        "Node": (nodes.id, "Int64"),
        "ID": (prefixes + _by_value(nodes.id, str), "string"),
        "Feature": (np.where(nodes.is_split, nodes.feature, "Leaf"), "string"),
        "Split": (np.where(nodes.is_bounded, nodes.bound, np.nan), "Float64"),
        "Yes": (of_splits(nodes.yes), "string"),
        "No": (of_splits(nodes.no), "string"),
        "Missing": (of_splits(nodes.missing), "string"),
        "Gain": (np.where(nodes.is_split, nodes.gain, nodes.value), "Float64"),
        "Cover": (nodes.cover, "Float64"),
        "Category": (nodes.categories, "object"),
    }
    by_id = np.lexsort((nodes.id, tree))
    return pd.DataFrame(
        {name: pd.Series(values[by_id], dtype=kind) for name, (values, kind) in columns.items()}
    )
