"""Brings the rows of each query to one worker. Only the queries that are divided move."""

import functools
from typing import Any

import numpy as np

from hornbeam._fitting._reading import require_shared_queries
from hornbeam._inputs import _labels
from hornbeam._inputs._arrays import Array
from hornbeam._inputs._queries import number_queries
from hornbeam.dask._cluster import Cluster
from hornbeam.dask._layout import Layout, Placed
from hornbeam.dask._pieces import Piece


def unite_queries(cluster: Cluster, layout: Layout, what: str, trains: bool = True) -> Layout:
    placed = layout.placed
    calls = [(each.worker, [each.piece.given.qid]) for each in placed]
    counted = cluster.inspect(functools.partial(_count_rows, what=what), calls)
    workers = list(dict.fromkeys(each.worker for each in placed))
    ids, sizes = zip(*counted, strict=True)
    lengths = list(map(len, ids))
    queries = number_queries(_labels.joined(list(ids)), what)
    if trains:
        require_shared_queries(sum(each.rows for each in placed), int(queries.max()) + 1, what)
    holders = np.repeat([workers.index(each.worker) for each in placed], lengths)
    homes = _homes(queries, holders, np.concatenate(sizes), len(workers))[queries]

    united = []
    by_partition = np.split(homes, np.cumsum(lengths)[:-1])
    for each, own_homes, own_sizes in zip(placed, by_partition, sizes, strict=True):
        for home in np.unique(own_homes):
            going = own_homes == home
            piece = each.piece if going.all() else each.piece._replace(queries=going)
            if workers[home] != each.worker:
                piece = cluster.submit(each.worker, Piece.narrowed, piece)
            united.append(Placed(workers[home], int(own_sizes[going].sum()), piece))
    return layout._replace(placed=united)


def _count_rows(qid: Any, what: str) -> tuple[Array, Array]:
    """A partition's distinct ids, and the rows that each has."""
    labels = _labels.Labels(qid, what)
    return labels.distinct, np.bincount(labels.ranks())


def _homes(queries: Array, holders: Array, sizes: Array, workers: int) -> Array:
    """For each query, the worker with most of its rows. Workers take turns at winning ties."""
    pairs, pair_of = np.unique(queries * workers + holders, return_inverse=True)
    query, holder = np.divmod(pairs, workers)
    order = np.lexsort(((holder - query) % workers, -np.bincount(pair_of, sizes), query))
    homes: Array = holder[order[np.flatnonzero(np.diff(query, prepend=-1))]]
    return homes
