"""A collection's partitions, and the rows of another collection that go with each."""

import asyncio
import bisect
import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dask
import dask.array
import dask.array.dispatch
import dask.dataframe
from dask.base import collections_to_expr
from dask.dataframe.dask_expr import new_collection
from dask.delayed import Delayed
from dask.task_spec import Alias
from distributed import Future, get_client

from hornbeam._inputs._arrays import as_array
from hornbeam.dask._pieces import Cut
from hornbeam.dask._shared_steps import Graph, find_repeat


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
    inner = {name: value for name, value in named.items() if isinstance(value, dict)}
    flat = named | {f"{at}[{key!r}]": each for at in inner for key, each in inner[at].items()}
    lazy = {what: data for what, data in flat.items() if is_collection(data)}
    if not lazy:
        return named
    tables = {what: data for what, data in lazy.items() if _has_rows(data)}
    lazy |= zip(tables, partitions_of(tables), strict=True)
    with contextlib.suppress(ValueError):  # Dask's local schedulers need no client.
        _finish_releases(get_client())
    [found] = dask.compute(lazy)
    flat |= found | {what: _joined(found[what], data) for what, data in tables.items()}
    return {name: flat[name] for name in named} | {
        at: {key: flat[f"{at}[{key!r}]"] for key in values} for at, values in inner.items()
    }


def _joined(partitions: list[Any], collection: Any) -> Any:
    if _is_frame(collection):
        return dask.dataframe.dispatch.concat(partitions, uniform=True)
    return dask.array.dispatch.concatenate_lookup.dispatch(type(partitions[0]))(partitions)


def partitions_of(named: dict[str, Any]) -> list[list[Delayed]]:
    """Each value's, in the order of their rows, with all columns. Data in memory is one."""
    lazy = {what: _by_rows(data, what) for what, data in named.items() if is_collection(data)}
    found = _sharing_steps(lazy)
    return [found[what] if what in found else [_whole(data)] for what, data in named.items()]


def _sharing_steps(collections: dict[str, Any]) -> dict[str, list[Delayed]]:
    frames = {what: data for what, data in collections.items() if _is_frame(data)}
    repeats = {}
    for planned, is_optimised in _plans(frames):
        partitions = {what: _as_delayed(data) for what, data in (collections | planned).items()}
        if len(partitions) < 2:
            return partitions
        graphs = {
            what: Graph.opened(own[0].dask, is_optimised or what not in frames)
            for what, own in partitions.items()
        }
        if (repeat := find_repeat(graphs)) is None:
            return {
                what: [_within(graphs[what].tasks, each) for each in own]
                for what, own in partitions.items()
            }
        repeats[is_optimised] = repeat
    raise ValueError(str(repeats[False]))


def _plans(frames: dict[str, Any]) -> Iterator[tuple[dict[str, Any], bool]]:
    """Ways to compute the frames, the best first, and whether each is optimised.

    They are optimised together, or each would get its own copy of a merge or a random step.
    """
    if not frames:
        yield {}, False
        return
    together = collections_to_expr(list(frames.values()))
    if simplified := _rewritten(frames, together.simplify):
        yield simplified, True
    yield frames, False
    # This joins partitions of Parquet files, as Dask has done for an array made from a frame.
    if fused := _rewritten(frames, together.optimize):
        yield fused, True


def _rewritten(frames: dict[str, Any], optimise: Callable[[], Any]) -> dict[str, Any] | None:
    """None if Dask's optimiser fails, as it does on two selections from a categorized frame.

    An error in the frames themselves is raised when they are used as they were given.
    """
    with contextlib.suppress(KeyError, ValueError):
        return dict(zip(frames, map(new_collection, optimise()), strict=True))
    return None


def _within(graph: Any, partition: Delayed) -> Delayed:
    return Delayed(partition.key, graph, layer=partition.__dask_layers__()[0])


def _is_array(data: Any) -> bool:
    return isinstance(data, dask.array.Array)


def _is_frame(data: Any) -> bool:
    return isinstance(data, dask.dataframe.DataFrame | dask.dataframe.Series)


def _has_rows(data: Any) -> bool:
    return _is_frame(data) or (_is_array(data) and data.ndim > 0)


def _by_rows(data: Any, what: str) -> Any:
    if not _has_rows(data):
        raise TypeError(f"{what} must be a Dask array or data frame with rows; got {data!r}")
    if _is_array(data) and data.npartitions > data.numblocks[0]:
        return data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
    return data


def _whole(data: Any) -> Delayed:
    return dask.delayed(data if hasattr(data, "shape") else as_array(data), traverse=False)


def _as_delayed(data: Any) -> list[Delayed]:
    partitions = data.to_delayed(optimize_graph=False)
    return list(partitions.ravel() if _is_array(data) else partitions)


def as_futures(client: Any, collections: list[list[Delayed]]) -> list[list[Future]]:
    """In one submission, so that the steps they share run once."""
    held = [list(map(_persisted, partitions)) for partitions in collections]
    wanted = [each for own in held for each in own if isinstance(each, Delayed)]
    _finish_releases(client)
    started = iter(client.compute(wanted) if wanted else ())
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
