"""A collection's partitions, and the rows of another collection that go with each."""

import asyncio
import bisect
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import dask
import dask.array
import dask.dataframe
from dask.base import collections_to_expr
from dask.dataframe.dask_expr import new_collection
from dask.delayed import Delayed
from dask.task_spec import Alias
from distributed import Future, get_client

from hornbeam._inputs._arrays import as_array
from hornbeam.dask._pieces import Cut


def is_collection(data: Any) -> bool:
    return bool(dask.is_dask_collection(data))


def _finish_releases(client: Any) -> None:
    """A client releases dropped futures in the background. If it is part of the way through X's and
    y's when they are wanted again, one is kept while the other comes from a new run of their step.
    """
    if not client.asynchronous:
        client.sync(asyncio.sleep, 0)


def in_memory(named: dict[str, Any]) -> dict[str, Any]:
    """Collections are computed in one call, also those among the values of an inner dict."""

    def lazy_part(values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if is_collection(value)}

    inner = {name: lazy_part(value) for name, value in named.items() if isinstance(value, dict)}
    with contextlib.suppress(ValueError):  # Data in memory needs no client.
        _finish_releases(get_client())
    outer, inner = dask.compute(lazy_part(named), inner)
    return {**named, **outer} | {name: named[name] | own for name, own in inner.items()}


def partitions_of(named: dict[str, Any]) -> list[list[Delayed]]:
    """Each value's, in the order of their rows, with all columns. Data in memory is one.

    Dask's full optimisation would give X and y each a copy of a merge or a random step, with its
    own order of rows. It would also join partitions of Parquet files.
    """
    found = {what: _by_rows(data, what) for what, data in named.items()}
    if frames := {what: data for what, data in found.items() if _is_frame(data)}:
        simplified = collections_to_expr(list(frames.values())).simplify()
        found |= zip(frames, map(new_collection, simplified), strict=True)
    return list(map(_as_delayed, found.values()))


def _is_array(data: Any) -> bool:
    return isinstance(data, dask.array.Array)


def _is_frame(data: Any) -> bool:
    return isinstance(data, dask.dataframe.DataFrame | dask.dataframe.Series)


def _by_rows(data: Any, what: str) -> Any:
    if _is_array(data) and data.ndim:
        return data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
    if is_collection(data) and not _is_frame(data):
        raise TypeError(f"{what} must be a Dask array or data frame with rows; got {data!r}")
    return data


def _as_delayed(data: Any) -> list[Delayed]:
    if not is_collection(data):
        return [dask.delayed(data if hasattr(data, "shape") else as_array(data), traverse=False)]
    partitions = data.to_delayed(optimize_graph=False)
    return list(partitions.ravel() if _is_array(data) else partitions)


def as_futures(client: Any, collections: list[list[Delayed]]) -> list[list[Future]]:
    """In one submission, so that the steps they share run once."""
    held = [list(map(_persisted, partitions)) for partitions in collections]
    wanted = [each for own in held for each in own if isinstance(each, Delayed)]
    _finish_releases(client)
    started = iter(client.compute(wanted))
    return [[next(started) if isinstance(each, Delayed) else each for each in own] for own in held]


def _persisted(partition: Delayed) -> Delayed | Future:
    # A persisted frame offers its partitions under new names, which would count against the
    # workers' memory a second time.
    node = partition.dask.get(partition.key)
    node = partition.dask.get(node.target) if isinstance(node, Alias) else node
    return node if isinstance(node, Future) else partition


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
