"""The client's calls to the cluster. Each ends with WorkerLost where Dask would wait for ever."""

import asyncio
import concurrent.futures
import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar

import distributed
from distributed import Future

from hornbeam.dask._inspection import inspect_partitions

Result = TypeVar("Result")

# Between looks at which workers the scheduler still has.
_WATCH_SECONDS = 0.25
# For a worker to appear that may compute a partition.
PATIENCE_SECONDS = 60.0
# In a row, with no progress between them.
MOST_RESTARTS = 3
_PAUSES = "Dask pauses a worker that is short of memory"


class WorkerLost(RuntimeError):
    """Work on a cluster could not go on, as workers were lost, or the data that they held."""


class Interruption(WorkerLost):
    """A loss that starting again can make good."""


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._relied_on: set[str] = set()

    def workers(self) -> dict[str, int]:
        """The threads at each address."""
        return dict(self.client.nthreads())

    def holders(self, futures: Sequence[Future]) -> list[list[str]]:
        """Wait until the partitions are computed, and return the workers that have each."""
        self._compute(futures)
        found = self.client.who_has(futures)
        holders = [sorted(found.get(future.key, ())) for future in futures]
        if not all(holders):
            raise Interruption("a partition was lost with its worker")
        return holders

    def _compute(self, futures: Sequence[Future]) -> None:
        last_hope = time.monotonic()
        while waiting := [future for future in futures if not _is_settled(future)]:
            with contextlib.suppress(TimeoutError, concurrent.futures.CancelledError):
                distributed.wait(waiting[-1], timeout=_WATCH_SECONDS)
                continue
            self._require_workers()
            keys = [future.key for future in waiting]
            unknown, is_stuck = self.client.run_on_scheduler(_prospects, keys)
            # The scheduler forgets what it cannot compute again, and may not tell the client.
            if any(each.status == "lost" and each.key in unknown for each in waiting):
                raise WorkerLost("a partition was lost, and Dask cannot compute it again")
            if not is_stuck:
                last_hope = time.monotonic()
            elif time.monotonic() - last_hope > PATIENCE_SECONDS:
                raise WorkerLost(
                    f"for {PATIENCE_SECONDS:g} s there was no worker that may compute the data. "
                    + _PAUSES
                )

    def submit(
        self, worker: str, function: Callable[..., Any], *args: Any, **options: Any
    ) -> Future:
        """On that worker alone, so that the partitions it reads are not moved."""
        self._relied_on.add(worker)
        return self.client.submit(function, *args, workers=[worker], pure=False, **options)

    def together(self, submit: Callable[[], Result]) -> Result:
        """Its tasks go in one message. Dask would send the first, and the rest 10 ms later."""

        async def on_the_clients_loop() -> Result:
            return submit()

        result: Result = self._finish(on_the_clients_loop)
        return result

    def inspect(
        self, function: Callable[..., Any], calls: Sequence[tuple[str, Sequence[Future]]]
    ) -> list[Any]:
        """Call a function on workers, with partitions as its arguments, and return the results."""
        futures = [future for _, arguments in calls for future in arguments]
        holders = dict(zip((each.key for each in futures), self.holders(futures), strict=True))
        keys = defaultdict(list)
        for worker, arguments in calls:
            keys[worker].append([future.key for future in arguments])

        async def ask(worker: str) -> Any:
            own = {key: holders[key] for call in keys[worker] for key in call}
            arguments = inspect_partitions, function, keys[worker], own
            if (found := (await self.client.run(*arguments, workers=[worker]))[worker]) is None:
                raise Interruption("a partition was lost with its worker")
            return iter(found)

        answers = self._reach(keys, lambda: asyncio.gather(*map(ask, keys)))
        by_worker = dict(zip(keys, answers, strict=True))
        return [next(by_worker[worker]) for worker, _ in calls]

    def watcher(self, tasks: Sequence[Future]) -> Callable[[], None]:
        """To call now and then. It raises once no worker has been able to start them for long."""
        last_hope = time.monotonic()

        def watch() -> None:
            nonlocal last_hope
            if not self.client.run_on_scheduler(_prospects, [each.key for each in tasks])[1]:
                last_hope = time.monotonic()
            elif time.monotonic() - last_hope > PATIENCE_SECONDS:
                raise WorkerLost(
                    f"for {PATIENCE_SECONDS:g} s a worker that holds rows took no task. {_PAUSES}"
                )

        return watch

    def gather(self, futures: Sequence[Future], seconds: float = math.inf) -> list[Any]:
        deadline, watch_tasks = time.monotonic() + seconds, self.watcher(futures)

        def watch() -> None:
            if time.monotonic() > deadline:
                raise TimeoutError
            watch_tasks()

        try:
            return list(self._finish(lambda: self.client.gather(futures), watch))
        except concurrent.futures.CancelledError as error:
            raise Interruption("a task was cancelled, or its partition was lost") from error

    def call(self, workers: Collection[str], function: Callable[..., Any], *args: Any) -> Any:
        """Run a function on each worker's event loop, and return the results by address."""
        return self._reach(workers, lambda: self.client.run(function, *args, workers=list(workers)))

    def _reach(self, workers: Collection[str], begin: Callable[[], Awaitable[Any]]) -> Any:
        self._relied_on.update(workers)
        try:
            return self._finish(begin)
        except OSError as error:
            raise Interruption(f"a worker could not be reached: {error}") from error

    def call_survivors(
        self, workers: Collection[str], function: Callable[..., Any], *args: Any
    ) -> Any:
        """Like `call`, for those of the workers that are left. It forgets which were lost."""
        for _ in range(len(workers) + 1):
            self._relied_on.clear()
            with contextlib.suppress(Interruption):
                living = self.workers().keys() & set(workers)
                return self.call(living, function, *args) if living else {}
        return {}

    def _finish(
        self, begin: Callable[[], Awaitable[Any]], watch: Callable[[], None] = lambda: None
    ) -> Any:
        async def run() -> Any:
            return await begin()  # On its own loop, a client's methods are asynchronous.

        running = asyncio.run_coroutine_threadsafe(run(), self.client.loop.asyncio_loop)
        try:
            while not concurrent.futures.wait([running], _WATCH_SECONDS).done:
                self._require_workers()
                watch()
            return running.result()
        finally:
            running.cancel()

    def _require_workers(self) -> None:
        if gone := self._relied_on - self.workers().keys():
            raise Interruption(f"the worker at {min(gone)} was lost")

    def persevere(
        self, attempt: Callable[[], Result], progress: Callable[[], int] = lambda: 0
    ) -> Result:
        """Start again after each lost worker, for as long as that gets the work somewhere."""
        restarts, reached = 0, progress()
        while True:
            self._relied_on.clear()
            try:
                return attempt()
            except Interruption as error:
                restarts = 1 if progress() > reached else restarts + 1
                reached = progress()
                if restarts > MOST_RESTARTS:
                    raise WorkerLost(
                        f"gave up after {MOST_RESTARTS} restarts that got no further: {error}. "
                        "A worker that runs out of memory is the usual cause"
                    ) from error
                time.sleep(_WATCH_SECONDS)  # The scheduler may not know yet.


def _prospects(keys: list[Any], dask_scheduler: Any) -> tuple[set[Any], bool]:
    """The keys that the scheduler does not know, and whether any other needs a missing worker."""
    tasks = dask_scheduler.tasks
    stuck = list(dask_scheduler.unrunnable)
    seen = set(stuck)
    for task in stuck:
        stuck += (more := set(task.waiters or ()) - seen)
        seen |= more
    is_stuck = not dask_scheduler.workers or any(tasks.get(key) in seen for key in keys)
    return {key for key in keys if key not in tasks}, is_stuck


def _is_settled(future: Future) -> bool:
    """It raises the error that computing the partition gave."""
    if future.cancelled():
        raise WorkerLost("a partition was lost or cancelled, and Dask cannot compute it again")
    if future.status == "error":
        future.result()
    return bool(future.status == "finished")


@contextlib.contextmanager
def current_cluster() -> Iterator[Cluster]:
    with _current_client() as client:
        if client.asynchronous:
            raise TypeError("hornbeam.dask needs a Client that is not asynchronous")
        yield Cluster(client)


def _current_client() -> contextlib.AbstractContextManager[Any]:
    with contextlib.suppress(ValueError):
        distributed.get_worker()
        # This is a task, which must give up its thread while it waits for others.
        return distributed.worker_client()  # type: ignore[no-any-return]
    try:
        return contextlib.nullcontext(distributed.get_client())
    except ValueError:
        raise RuntimeError(
            "hornbeam.dask needs a cluster; make a dask.distributed.Client first"
        ) from None
