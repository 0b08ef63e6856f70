"""A worker's look at its partitions, in answer to a call.

A task would do, but Dask holds back each message about one for up to 10 ms, to batch them.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from distributed.utils_comm import gather_from_workers


async def inspect_partitions(
    function: Callable[..., Any],
    calls: list[Sequence[Any]],
    holders: dict[Any, list[str]],
    dask_worker: Any,
) -> list[Any] | None:
    """The result of each call, whose arguments are given by key. None if a partition is gone."""
    elsewhere = {key: at for key, at in holders.items() if key not in dask_worker.data}
    fetched, *_ = await gather_from_workers(elsewhere, dask_worker.rpc)
    loop = asyncio.get_running_loop()
    threads = asyncio.Semaphore(dask_worker.state.nthreads)  # Bounds what is read back from disk.

    async def run(keys: Sequence[Any]) -> list[Any]:
        async with threads:
            if not all(key in fetched or key in dask_worker.data for key in keys):
                return []
            values = [fetched[key] if key in fetched else dask_worker.data[key] for key in keys]
            return [await loop.run_in_executor(None, function, *values)]

    found = await asyncio.gather(*map(run, calls))
    return [result for [result] in found] if all(found) else None
