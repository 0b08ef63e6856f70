"""Each phase's operations, counted from the fitted trees, times the least cost of one."""

import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.cases import Case
from bench.settings import Settings
from hornbeam._model._trees import Tree

BINS = 255
SAMPLED_ROWS = 32_768
LINE_BYTES = 64
OPERATIONS = ("addition", "subtraction", "gain", "derivative", "comparison")


class Work(NamedTuple):
    """So many of one operation, or of bytes that are streamed from a working set."""

    count: float
    operation: str = "byte"
    working_set: int = 0

    def cost_key(self, threads: int) -> str:
        """Threads divide a working set between their caches."""
        return str(self.working_set // threads) if self.working_set else self.operation


# Works that a core can overlap, so that only the longest counts.
Pass = Sequence[Work]
Costs = dict[str, float]  # Seconds, by cost key.


def count_nodes(trees: Iterable[Tree], settings: Settings) -> Counter[str]:
    """What depth-wise growth must do for each feature, if it builds only the smaller child."""
    counts: Counter[str] = Counter()
    for tree in trees:
        parents = np.flatnonzero(tree.feature >= 0)
        left, right = tree.left[parents], tree.right[parents]
        depth = np.zeros(len(tree.feature), int)
        for parent in parents:
            depth[[tree.left[parent], tree.right[parent]]] = depth[parent] + 1
        searched = (depth < settings.max_depth) & (tree.hessian >= 2 * settings.min_child_weight)
        opened = searched[left] | searched[right]
        listed_rows = np.minimum(tree.rows[left], tree.rows[right])[opened].sum()
        counts.update(
            listed_rows=int(listed_rows),
            built_rows=int(tree.rows[0] + listed_rows),
            built_nodes=1 + int(opened.sum()),
            subtracted_nodes=int(opened.sum()),
            searched_nodes=int(searched.sum()),
            parted_bytes=_parted_bytes(tree, parents, depth[parents]),
        )
    return counts


def _parted_bytes(tree: Tree, parents: np.ndarray, depths: np.ndarray) -> int:
    """A level reads each line of a column that has a row to part by it. Rows are in no order."""
    columns = depths * (tree.feature.max() + 1) + tree.feature[parents]
    shares = np.bincount(columns, tree.rows[parents]) / tree.rows[0]
    return round(tree.rows[0] * (1 - (1 - shares) ** LINE_BYTES).sum())


def passes_of(case: Case, nodes: Counter[str]) -> dict[str, list[Pass]]:
    """By phase. A row has 8 bytes each of target, score, derivatives and cell, and a 4-byte tag."""
    rows, features = case.dataset.rows, case.dataset.columns
    cells, visits = rows * features, rows * case.settings.n_estimators
    histogram = features * BINS

    def streamed(row_bytes: int) -> Work:
        return Work(visits * row_bytes, working_set=rows * row_bytes)

    return {
        "binning": [
            # Three digits of a radix sort, each counted and then dealt.
            [Work(6 * min(rows, SAMPLED_ROWS) * features, "addition")],
            [Work(8 * cells, "comparison"), Work(6 * cells, working_set=6 * cells)],
        ],
        # Each of these needs a maximum or a sum from the one before.
        "gradients": [[Work(visits, "derivative"), streamed(24)], [streamed(8)], [streamed(16)]],
        "histograms": [
            [Work(nodes["built_rows"] * features, "addition")],
            [Work(nodes["built_nodes"] * histogram, "subtraction")],  # For the running sums.
        ],
        "splits": [
            [
                Work(nodes["searched_nodes"] * histogram, "gain"),
                Work(nodes["subtracted_nodes"] * histogram, "subtraction"),
            ]
        ],
        "partition": [
            [Work(nodes["parted_bytes"], working_set=min(cells, _columns_of_a_tree(nodes, case)))],
            [Work(4 * nodes["listed_rows"], working_set=rows)],
        ],
        "leaves": [[Work(visits, "addition"), streamed(12)], [streamed(12)]],
    }


def _columns_of_a_tree(nodes: Counter[str], case: Case) -> int:
    return nodes["parted_bytes"] // case.settings.n_estimators


def measure_costs(program: Path, works: Iterable[Work], threads: Iterable[int]) -> Costs:
    keys = {work.cost_key(count) for work in works for count in threads}
    output = subprocess.check_output([program, *keys.difference(OPERATIONS)], text=True)
    costs = {key: float(seconds) for key, seconds in map(str.split, output.splitlines())}
    # A smaller working set is never the slower, so that is noise or the loop's own overhead.
    sizes = sorted(keys.difference(OPERATIONS), key=int, reverse=True)
    return costs | dict(zip(sizes, accumulate((costs[size] for size in sizes), min), strict=True))


def seconds_of(work: Work, costs: Costs, threads: int) -> float:
    return work.count * costs[work.cost_key(threads)] / threads


def binding_works(passes: Iterable[Pass], costs: Costs, threads: int) -> list[Work]:
    return [max(works, key=lambda work: seconds_of(work, costs, threads)) for works in passes]
