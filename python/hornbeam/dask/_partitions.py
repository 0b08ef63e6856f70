"""A collection's partitions, and the rows of another collection that go with each."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import dask
import dask.array
from dask.delayed import Delayed
from dask.task_spec import Alias
from distributed import Future

from hornbeam._arrays import as_array
from hornbeam.dask._pieces import Cut


def is_collection(data: Any) -> bool:
    return bool(dask.is_dask_collection(data))


def in_memory(data: Any) -> Any:
    """Collections are computed, also among the values of a dict."""
    if isinstance(data, dict):
        return {name: in_memory(value) for name, value in data.items()}
    return data.compute() if is_collection(data) else data


def partitions_of(data: Any, what: str) -> list[Delayed]:
    """In the order of their rows, each with all columns. Data in memory is one partition."""
    if not is_collection(data):
        return [dask.delayed(data if hasattr(data, "shape") else as_array(data), traverse=False)]
    if isinstance(data, dask.array.Array) and data.ndim:
        return list(data.rechunk(dict.fromkeys(range(1, data.ndim), -1)).to_delayed().ravel())
    if not hasattr(data, "map_partitions") or not hasattr(data, "index"):
        raise TypeError(f"{what} must be a Dask array or data frame with rows; got {data!r}")
    return list(data.to_delayed())


def as_futures(client: Any, partitions: list[Delayed]) -> list[Future]:
    # A persisted frame offers its partitions under new names, which would count against the
    # workers' memory a second time.
    graph = partitions[0].dask
    nodes = [graph.get(partition.key) for partition in partitions]
    persisted = [graph.get(node.target) if isinstance(node, Alias) else node for node in nodes]
    if all(isinstance(node, Future) for node in persisted):
        return persisted
    return list(client.compute(partitions))


def matching_cuts(
    lengths: Sequence[int],
    partitions: Sequence[Any],
    own_lengths: Sequence[int],
    what: tuple[str, str],
) -> Iterator[list[Cut]]:
    """For each of `lengths`, the same rows among `partitions`. `what` names the two collections."""
    if sum(lengths) != sum(own_lengths):
        raise ValueError(f"{what[0]} has {sum(lengths)} rows, but {what[1]} has {sum(own_lengths)}")
    starts = [0, *itertools.accumulate(own_lengths)]
    for first, end in itertools.pairwise([0, *itertools.accumulate(lengths)]):
        touched = range(bisect.bisect_right(starts, first) - 1, bisect.bisect_left(starts, end))
        yield [
            (partitions[i], max(first - starts[i], 0), min(end - starts[i], own_lengths[i]))
            for i in touched
            if own_lengths[i]
        ]
