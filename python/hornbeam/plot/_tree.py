"""One tree, from its root on the left to its leaves on the right."""

import sys
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from hornbeam._estimators import _captions
from hornbeam._estimators._captions import counted, number, shortened, value_texts
from hornbeam._estimators._estimator import Estimator
from hornbeam._inputs._kinds import CATEGORY
from hornbeam._inputs._schema import Schema
from hornbeam._model._trees import Tree
from hornbeam.plot import _canvas
from hornbeam.plot._arguments import fitted_of, is_whole, require_counts

# Lengths are in inches, for text of this many points.
_FONT_SIZE = 8.5
_LETTER_WIDTH = 0.073
_LINE_HEIGHT = 0.145
_LEAST_BOX_WIDTH = 1.0
_GAP = 0.25
_LONGEST_LINE = 28
_LONGEST_SET = 44
_MOST_BOXES = 511
_EXTREME_TESTS = {
    np.inf: "has a value",
    sys.float_info.max: "< inf",
    -sys.float_info.max: "is -inf",
}
_FILLS = LinearSegmentedColormap.from_list("leaves", ["#7DB8DE", "#F7F7F7", "#F0A566"])


class _Box(NamedTuple):
    node: int
    depth: int
    row: float
    lines: list[str]
    branches: list[tuple["_Box", str]]  # With the answer that leads to each.


def tree(model: Estimator, index: int = 0, *, max_depth: int = 4, ax: Axes | None = None) -> Axes:
    """Draw a tree's splits, and what its leaves add to the raw score.

    Parameters
    ----------
    index : int, default=0
        The tree's position in get_trees().
    max_depth : int, default=4
        The most splits that are drawn on a path. A dashed box stands for all that lies beyond.
    """
    fitted = fitted_of(model)
    require_counts(max_depth=max_depth)
    trees = model.get_trees()
    if not is_whole(index) or not -len(trees) <= index < len(trees):
        raise ValueError(f"index must be from 0 to {len(trees) - 1}; got {index!r}")
    index %= len(trees)
    boxes = _lay_out(trees[index], fitted.schema, max_depth)
    ax = _draw(ax, trees[index], boxes)
    title = f"Tree {index} of {len(trees):,}"
    if (outputs := fitted.ensemble.outputs) > 1 or fitted.classes is not None:
        key = _captions.output_keys(fitted)[index % outputs]
        title += f", for {_captions.output_noun(fitted)} {shortened(key)}"
    return _canvas.caption(ax, title)


def _lay_out(tree: Tree, schema: Schema, max_depth: int) -> list[_Box]:
    """Each path's end gets a row, and a split lies midway between its branches."""
    depths, leaves = np.zeros(len(tree.feature), int), np.ones(len(tree.feature), int)
    splits = np.flatnonzero(tree.feature >= 0)
    for node in splits:
        depths[[tree.left[node], tree.right[node]]] = depths[node] + 1
    for node in splits[::-1]:
        leaves[node] = leaves[tree.left[node]] + leaves[tree.right[node]]
    if (count := np.count_nonzero(depths <= max_depth)) > _MOST_BOXES:
        raise ValueError(
            f"max_depth={max_depth} would draw {count:,} nodes, and a picture holds "
            f"{_MOST_BOXES}; this tree fits with max_depth={np.sort(depths)[_MOST_BOXES] - 1}"
        )
    columns = np.unique(tree.feature[splits[depths[splits] < max_depth]]).tolist()
    names = dict(zip(columns, _captions.column_names(schema, columns, _LONGEST_LINE), strict=True))
    boxes: list[_Box] = []
    rows = iter(range(_MOST_BOXES))

    def place(node: int) -> _Box:
        size = [counted(int(tree.rows[node]), "row")] if tree.rows[0] else []
        if tree.feature[node] < 0 or depths[node] == max_depth:
            value = "+" * bool(tree.value[node] > 0) + number(tree.value[node], 3)
            first = value if leaves[node] == 1 else f"{leaves[node]:,} leaves, ≈ {value}"
            box = _Box(node, depths[node], next(rows), [first, *size], [])
        else:
            lines, is_left_yes = _question(tree, node, schema, names[tree.feature[node]])
            sides = [(tree.left[node], tree.missing_left[node])]
            sides.insert(is_left_yes, (tree.right[node], not tree.missing_left[node]))
            branches = [
                (place(child), answer + " or missing" * bool(takes_missing))
                for (child, takes_missing), answer in zip(sides, ("yes", "no"), strict=True)
            ]
            row = (branches[0][0].row + branches[1][0].row) / 2
            box = _Box(node, depths[node], row, lines + size, branches)
        boxes.append(box)
        return box

    place(0)
    return boxes


def _question(tree: Tree, node: int, schema: Schema, name: str) -> tuple[list[str], bool]:
    """Its lines, and whether yes leads to the left child."""
    column, is_left_yes = int(tree.feature[node]), True
    if not tree.categorical[node]:
        threshold = tree.threshold[node]
        test = _EXTREME_TESTS.get(threshold) or f"≤ {_bound(threshold, schema, column)}"
    elif (categories := schema.categories(column)) is None:
        test = "is in a set"
    else:
        listed = set(tree.left_categories[node])
        left = {code for code, value in enumerate(categories) if value in listed}
        right = set(range(len(categories))) - left
        is_left_yes = not right or 0 < len(left) <= len(right)
        test = _membership(sorted(left if is_left_yes else right), schema, column)
        if not (left and right) and tree.missing_left[node] != is_left_yes:
            test = _EXTREME_TESTS[np.inf]
    fits = len(name) + len(test) < _LONGEST_LINE
    return [f"{name} {test}"] if fits else [name, test], is_left_yes


def _bound(threshold: float, schema: Schema, column: int) -> str:
    is_code = schema.special.get(column) == CATEGORY  # A peer may compare one as a number.
    return number(threshold) if is_code else value_texts([threshold], schema, column)[0]


def _membership(numbers: list[int], schema: Schema, column: int) -> str:
    """As many of the categories as fit on a line."""
    texts = value_texts(numbers[: _LONGEST_SET // 3], schema, column)
    if len(numbers) == 1:
        return f"is {shortened(texts[0], _LONGEST_LINE - 3)}"
    texts = [shortened(text, _LONGEST_SET // 2) for text in texts]
    for count in range(len(texts), 0, -1):
        more = f", {len(numbers) - count:,} more" if count < len(numbers) else ""
        line = f"in {{{', '.join(texts[:count])}{more}}}"
        if len(line) <= _LONGEST_SET:
            break
    return line


def _draw(ax: Axes | None, tree: Tree, boxes: list[_Box]) -> Axes:
    widths = np.full(max(box.depth for box in boxes) + 1, _LEAST_BOX_WIDTH)
    for box in boxes:
        widths[box.depth] = max(widths[box.depth], _LETTER_WIDTH * max(map(len, box.lines)))
    starts = np.concatenate([[0], np.cumsum(widths + _GAP)])
    rows = max(box.row for box in boxes) + 1.3
    height = rows * _LINE_HEIGHT * (max(len(box.lines) for box in boxes) + 0.9)
    scale = 1.0
    if ax is not None:
        inches = np.divide(ax.bbox.size, ax.figure.dpi)
        scale = min(inches[0] / starts[-1], inches[1] / height, 1.25)
    ax = _canvas.axes(ax, max(starts[-1] + 0.2, 4), height + 0.4)
    ends = [box.node for box in boxes if not box.branches]
    reach = np.abs(tree.value[ends]).max() or 1
    text = {"fontsize": _FONT_SIZE * scale, **_canvas.PLAIN}
    for box in boxes:
        x, is_cut = starts[box.depth], not box.branches and tree.feature[box.node] >= 0
        outline = {
            "boxstyle": "round,pad=0.3",
            "facecolor": "white"
            if box.branches
            else _FILLS(0.5 + tree.value[box.node] / reach / 2),
            "edgecolor": _canvas.GREY,
            "linestyle": "--" if is_cut else "-",
            "linewidth": 0.8 * scale,
        }
        ax.text(x, box.row, "\n".join(box.lines), va="center", color="k", bbox=outline, **text)
        for child, answer in box.branches:
            xs = [x + _GAP / 2, x + _GAP / 2, starts[child.depth]]
            ax.plot(xs, [box.row, child.row, child.row], color=_canvas.GREY, lw=0.8 * scale)
            side, shift = ("bottom", -0.02) if child.row < box.row else ("top", 0.05)
            ax.text(xs[0], child.row + shift, answer, va=side, alpha=0.7, **text)
    ax.set(xlim=(-0.1, starts[-1] - 0.1), ylim=(rows - 0.65, -0.65))
    ax.set_axis_off()
    return ax
