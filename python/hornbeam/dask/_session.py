"""All that a worker holds for one fit. It lasts only as long as the worker has the fit's task."""

import asyncio
import contextlib
import queue
import time
from typing import Any

from distributed.core import Status

from hornbeam.dask._cluster import PATIENCE_SECONDS, Interruption
from hornbeam.dask._links import Links
from hornbeam.dask._messages import Job, Order, Proceed

_WATCH_SECONDS = 0.25
# The client asks again after this long, and so notices what else has happened.
_POLL_SECONDS = 0.5


def task_key(token: str, rank: int) -> tuple[str, int]:
    return token, rank


class Session:
    """It is registered as a handler of its worker, and nowhere else."""

    def __init__(self, worker: Any, job: Job) -> None:
        self.job = job
        self.links = Links(worker, job.token, job.addresses)
        self.has_started = self.is_stopping = False
        self.orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
        self.news: asyncio.Queue[Any] = asyncio.Queue()
        self._worker, self._loop = worker, asyncio.get_running_loop()
        worker.handlers[job.token] = self._accept
        self._watcher = asyncio.create_task(self._watch())

    @staticmethod
    def of(worker: Any, token: str) -> "Session":
        if (handler := worker.handlers.get(token)) is None:
            raise Interruption(f"the worker at {worker.address} is no longer in the fit")
        session: Session = handler.__self__
        return session

    def tell(self, news: Any) -> None:
        """From the training thread to the client."""
        self._loop.call_soon_threadsafe(self.news.put_nowait, news)

    def fail(self) -> None:
        """From the training thread, so that no other worker waits for this one."""
        self._loop.call_soon_threadsafe(self.links.close, "this worker has failed")

    def stop(self) -> None:
        self.is_stopping = True
        self.orders.put(Proceed(stops=True))

    def close(self) -> None:
        self._worker.handlers.pop(self.job.token, None)
        self._watcher.cancel()
        self.links.close("the fit was ended")
        self.stop()

    async def _accept(self, comm: Any, source: int) -> None:
        await self.links.listen(comm, source)

    async def _watch(self) -> None:
        """A client that dies cannot end its fit, but Dask then cancels its tasks."""
        key, worker = task_key(self.job.token, self.links.rank), self._worker
        due = time.monotonic() + PATIENCE_SECONDS
        while worker.status not in (Status.closing, Status.closed, Status.failed):
            task = worker.state.tasks.get(key)
            if task is not None and task.state not in ("cancelled", "released"):
                due = 0
            elif self.has_started or time.monotonic() > due:
                break
            await asyncio.sleep(_WATCH_SECONDS)
        self.close()


# The client runs these on workers. Dask gives them `dask_worker`.


async def open_session(job: Job, dask_worker: Any) -> None:
    Session(dask_worker, job)


async def exchange(token: str, order: Order | None, dask_worker: Any) -> Any:
    """Pass on an order, and return the next news if any comes soon."""
    session = Session.of(dask_worker, token)
    if order is not None:
        session.orders.put(order)
    with contextlib.suppress(TimeoutError):
        return await asyncio.wait_for(session.news.get(), _POLL_SECONDS)
    return None


async def stop_session(token: str, dask_worker: Any) -> None:
    Session.of(dask_worker, token).stop()


async def close_session(token: str, dask_worker: Any) -> bool:
    """Return whether its task had started, and so will end."""
    with contextlib.suppress(Interruption):
        session = Session.of(dask_worker, token)
        session.close()
        return session.has_started
    return False
