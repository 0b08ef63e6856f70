"""Messages between the workers of one fit, over Dask's connections to their own ports."""

import asyncio
import queue
import time
from typing import Any

from distributed.comm import connect
from distributed.protocol import Serialized

from hornbeam.dask._cluster import Interruption

# A longer message is a frame of its own, which Dask neither copies nor compresses.
_MOST_INLINE_BYTES = 1 << 15


class Links:
    """`send` and `receive` are for the training thread, and the rest for the worker's event loop.

    Each sender opens a connection when it first needs one, and keeps it until the fit ends.
    """

    def __init__(self, worker: Any, operation: str, addresses: list[str]) -> None:
        self.rank, self.size = addresses.index(worker.address), len(addresses)
        self.bytes_sent = self.messages_sent = 0
        self.waiting_seconds = 0.0
        self._operation, self._addresses = operation, addresses
        self._connection_args = worker.connection_args
        self._loop = asyncio.get_running_loop()
        self._inboxes: list[queue.SimpleQueue[Any]] = [queue.SimpleQueue() for _ in addresses]
        self._outboxes: dict[int, asyncio.Queue[bytes]] = {}
        self._writers: list[asyncio.Task[None]] = []
        self._comms: list[Any] = []
        self._failure: str | None = None

    def send(self, to: int, message: bytes) -> None:
        self.bytes_sent += len(message)
        self.messages_sent += 1
        self._loop.call_soon_threadsafe(self._post, to, message)

    def receive(self, source: int) -> Any:
        began = time.perf_counter()
        message = self._inboxes[source].get()
        self.waiting_seconds += time.perf_counter() - began
        self.check()
        return message

    def check(self) -> None:
        if self._failure is not None:
            raise Interruption(self._failure)

    def close(self, reason: str) -> None:
        """The training thread fails with the first reason, and so then do the other workers'."""
        self._failure = self._failure or reason
        for inbox in self._inboxes:
            inbox.put(None)
        for writer in self._writers:
            writer.cancel()
        while self._comms:
            self._comms.pop().abort()

    async def listen(self, comm: Any, source: int) -> None:
        self._adopt(comm)
        try:
            while self._failure is None:
                message = await comm.read()
                self._inboxes[source].put(message if type(message) is bytes else _bytes_of(message))
        except OSError:
            self.close(f"the connection from {self._addresses[source]} was lost")
        finally:
            comm.abort()

    def _post(self, to: int, message: bytes) -> None:
        if self._failure is not None:
            return
        if to not in self._outboxes:
            self._outboxes[to] = asyncio.Queue()
            self._writers.append(asyncio.create_task(self._write(to)))
        self._outboxes[to].put_nowait(message)

    async def _write(self, to: int) -> None:
        try:
            comm = await connect(self._addresses[to], **self._connection_args)
            self._adopt(comm)
            await comm.write({"op": self._operation, "source": self.rank, "reply": False})
            while True:
                message = await self._outboxes[to].get()
                is_short = len(message) <= _MOST_INLINE_BYTES
                await comm.write(message if is_short else [Serialized({}, [message])])
        except Exception as error:
            self.close(f"could not send to {self._addresses[to]}: {error!r}")

    def _adopt(self, comm: Any) -> None:
        comm.deserialize = comm.allow_offload = False
        self._comms.append(comm)


def _bytes_of(message: Any) -> Any:
    return message[0].frames[0]
