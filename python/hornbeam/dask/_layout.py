"""Which worker has which rows of a set."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from distributed import Future

from hornbeam import _core
from hornbeam._inputs._sets import GivenSet
from hornbeam.dask._cluster import Cluster
from hornbeam.dask._partitions import as_futures, matching_cuts, partitions_of
from hornbeam.dask._pieces import FIELDS, Piece, join_cuts


class Placed(NamedTuple):
    worker: str
    rows: int
    piece: Piece | Future  # A Piece holds futures, which Dask fills in for a task that it is given.


class Layout(NamedTuple):
    placed: list[Placed]  # In the order of their rows. None is empty.
    target_columns: int

    def on(self, worker: str) -> list[Piece | Future]:
        return [each.piece for each in self.placed if each.worker == worker]

    def rows_on(self, worker: str) -> int:
        return sum(each.rows for each in self.placed if each.worker == worker)


class SpreadSet:
    """Starts to compute a set's partitions, and keeps them on the cluster while it lives."""

    def __init__(self, cluster: Cluster, given: GivenSet) -> None:
        self._cluster, self.given = cluster, given
        if given.X is None or given.y is None:
            raise ValueError(f"{given.name_of('X' if given.X is None else 'y')} must not be None")
        fields = [field for field in FIELDS if getattr(given, field) is not None]
        partitions = partitions_of({given.name_of(each): getattr(given, each) for each in fields})
        self._futures = dict(zip(fields, as_futures(cluster.client, partitions), strict=True))

    def lay_out(self) -> Layout:
        """Each partition of X stays where it is, and the same rows of the rest come to it."""
        workers, shapes = self._find_partitions()
        lengths = {field: [shape[0] for shape in shapes[field]] for field in shapes}
        _core.check_table_size(self.given.name_of("X"), sum(lengths["X"]), 1)
        beside = {
            field: self._beside_X(field, workers, lengths)
            for field in self._futures
            if field != "X"
        }
        placed, first = [], 0
        for index, (worker, rows) in enumerate(zip(workers, lengths["X"], strict=True)):
            if rows:
                fields = {field: futures[index] for field, futures in beside.items()}
                given = self.given._replace(X=self._futures["X"][index], **fields)
                placed.append(Placed(worker, rows, Piece(given, range(first, first + rows))))
            first += rows
        return Layout(placed, max(shape[1] if len(shape) > 1 else 1 for shape in shapes["y"]))

    def _find_partitions(self) -> tuple[list[str], dict[str, list[tuple[int, ...]]]]:
        """The worker for each partition of X, and the shape of each partition of every field."""
        cluster = self._cluster
        futures = [future for each in self._futures.values() for future in each]
        workers = _least_loaded(cluster.holders(futures))
        calls = [(worker, [future]) for worker, future in zip(workers, futures, strict=True)]
        measured = iter(cluster.inspect(np.shape, calls))
        shapes = {name: [next(measured) for _ in each] for name, each in self._futures.items()}
        for field, each in shapes.items():
            if not all(each):
                raise ValueError(f"{self.given.name_of(field)} must have a value for each row")
        return workers[: len(shapes["X"])], shapes

    def _beside_X(self, field: str, workers: list[str], lengths: dict[str, list[int]]) -> list[Any]:
        if lengths[field] == lengths["X"]:
            return self._futures[field]
        names = self.given.name_of("X"), self.given.name_of(field)
        cuts = matching_cuts(lengths["X"], self._futures[field], lengths[field], names)
        return self._cluster.together(
            lambda: [
                self._cluster.submit(worker, join_cuts, own) if rows else None
                for own, worker, rows in zip(cuts, workers, lengths["X"], strict=True)
            ]
        )


def _least_loaded(holders: list[list[str]]) -> list[str]:
    """One worker for each partition, where several may have a copy."""
    load: Counter[str] = Counter()
    chosen = []
    for workers in holders:
        chosen.append(min(workers, key=load.__getitem__))
        load[chosen[-1]] += 1
    return chosen
