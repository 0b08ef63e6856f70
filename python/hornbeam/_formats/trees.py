"""Trees in a form that belongs to no library. Readers make it, and writers take it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._inputs._arrays import Array, Floats

# A split's test, as in src/model/plain_trees.h.
THRESHOLD, ZERO_IS_MISSING, LISTED_GO_LEFT, LISTED_GO_RIGHT = range(4)


@dataclass(frozen=True, eq=False)
class Trees:
    """An element for each node, tree after tree. A tree's first node is its root."""

    starts: Array  # Of each tree, and then the end.
    left: Array  # Within the tree. Negative for a leaf.
    right: Array
    feature: Array
    number: Array  # What a file calls the node, or negative.
    test: Array
    missing_left: Array
    threshold: Array  # Values up to and including this go left.
    value: Array
    gain: Array
    hessian: Array
    rows: Array
    list_starts: Array  # Of each node's categories in `listed`, and then the end.
    listed: Array  # Every other category, known or not, goes the other way.

    @classmethod
    def of(cls, ensemble: _core.Ensemble) -> Self:
        return cls(**_core.plain_trees(ensemble))

    def arrays(self) -> dict[str, Array]:
        return dict(vars(self))

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @property
    def is_split(self) -> NDArray[np.bool_]:
        return self.left >= 0

    @property
    def has_list(self) -> NDArray[np.bool_]:
        return self.test >= LISTED_GO_LEFT

    def by_node(self, by_tree: Array) -> Array:
        return np.repeat(by_tree, np.diff(self.starts))

    def children(self) -> tuple[Array, Array]:
        """As positions among all nodes. Those of a leaf mean nothing."""
        roots = self.by_node(self.starts[:-1])
        return roots + self.left, roots + self.right

    def starts_among(self, is_chosen: Array) -> Array:
        """Where each tree starts if only the chosen nodes are kept."""
        return np.array(starts_of(is_chosen)[self.starts])

    def categories(self, node: int) -> list[int]:
        return list(self.listed[self.list_starts[node] : self.list_starts[node + 1]].tolist())

    def listers(self) -> Array:
        """The node of each entry of `listed`."""
        return np.repeat(np.arange(len(self.left)), np.diff(self.list_starts))

    def listed_by_column(self) -> dict[int, Array]:
        """For each column that has a list, the categories in any, in ascending order."""
        pairs = np.unique(self.feature[self.listers()].astype(np.int64) << 32 | self.listed)
        columns = np.unique(self.feature[self.has_list]).astype(np.int64)
        parts = np.split(pairs & 0xFFFFFFFF, np.searchsorted(pairs, columns << 32))
        return dict(zip(columns.tolist(), parts[1:], strict=True))

    def listing(self, test: int) -> Self:
        """The same, with children swapped so that every list of categories has this test."""
        swaps = self.has_list & (self.test != test)
        return replace(
            self,
            left=np.where(swaps, self.right, self.left),
            right=np.where(swaps, self.left, self.right),
            missing_left=self.missing_left ^ swaps,
            test=np.where(swaps, np.uint8(test), self.test),
        )

    def numbered(self, numbering: _core.Numbering) -> Self:
        return replace(self, number=_core.node_numbers(self.arrays(), numbering))

    def in_order(self, trees: Array) -> Self:
        nodes, starts = spans(self.starts[trees], np.diff(self.starts)[trees])
        listed, list_starts = spans(self.list_starts[nodes], np.diff(self.list_starts)[nodes])
        whole = {"starts": starts, "list_starts": list_starts, "listed": self.listed[listed]}
        return type(self)(
            **{name: array[nodes] for name, array in self.arrays().items() if name not in whole},
            **whole,
        )

    def with_offsets(self, offsets: Floats) -> Self:
        """The first trees give so much more."""
        by_tree = np.zeros(self.count)
        by_tree[: len(offsets)] = offsets[: self.count]
        return replace(self, value=self.value + self.by_node(by_tree))

    def with_codes(self, codes: Mapping[int, Array]) -> Self:
        """The categories of these columns get new codes, which are given by their old ones."""
        listed, columns = self.listed.copy(), self.feature[self.listers()]
        for column, new in codes.items():
            listed[columns == column] = new[listed[columns == column]]
        return replace(self, listed=listed)


def starts_of(sizes: Any) -> Array:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])


def spans(firsts: Array, sizes: Array) -> tuple[Array, Array]:
    """The positions in each span, one span after another, and where each starts among them."""
    starts = starts_of(sizes)
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes), starts


def positions_within(starts: Array) -> Array:
    return spans(np.zeros(len(starts) - 1, np.int64), np.diff(starts))[0]


def numbers_of_leaves(trees: Trees, leaves: Array) -> NDArray[np.int32]:
    """`leaves` are indices within their trees, by row and then by tree."""
    return np.asarray(trees.number.take(leaves + trees.starts[:-1]), np.int32)
