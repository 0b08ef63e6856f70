"""Messages between the workers of one fit, over Dask's connections to their own ports."""

import asyncio
import queue
import struct
import time
from typing import Any

import numpy as np
from distributed.comm import connect
from distributed.comm.tcp import TCP

from hornbeam.dask._cluster import Interruption

Message = bytes | memoryview

_LENGTH = struct.Struct("<Q")
# A longer message is written apart from its length, which saves a copy and costs a system call.
_MOST_JOINED_BYTES = 1 << 15


class Links:
    """`send` and `receive` are for the training thread, and the rest for the worker's event loop.

    Each sender opens a connection when it first needs one, and keeps it until the fit ends. Over
    TCP and TLS, it writes plain bytes to the connection's stream: Dask's own framing would take
    longer than the rest of a short message's way, and fresh memory for each long one.
    """

    def __init__(self, worker: Any, operation: str, addresses: list[str]) -> None:
        self.rank, self.size = addresses.index(worker.address), len(addresses)
        self.bytes_sent = self.messages_sent = 0
        self.waiting_seconds = 0.0
        self._operation, self._addresses = operation, addresses
        self._connection_args = worker.connection_args
        self._loop = asyncio.get_running_loop()
        self._inboxes: list[queue.SimpleQueue[Any]] = [queue.SimpleQueue() for _ in addresses]
        self._outboxes: dict[int, asyncio.Queue[Message]] = {}
        self._writers: list[asyncio.Task[None]] = []
        self._comms: list[Any] = []
        self._failure: str | None = None
        self._spare_buffers: list[Any] = []
        self._lent: Any = None

    def send(self, to: int, message: Message) -> None:
        self.bytes_sent += len(message)
        self.messages_sent += 1
        self._loop.call_soon_threadsafe(self._post, to, message)

    def receive(self, source: int) -> Any:
        """The result lasts until the next call."""
        if isinstance(self._lent, memoryview):
            self._spare_buffers.append(self._lent.obj)
        began = time.perf_counter()
        self._lent = message = self._inboxes[source].get()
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
        self._comms.append(comm)
        stream = _stream_of(comm)
        try:
            while self._failure is None:
                self._inboxes[source].put(await (self._read(stream) if stream else comm.read()))
        except OSError:
            self.close(f"the connection from {self._addresses[source]} was lost")
        finally:
            comm.abort()

    async def _read(self, stream: Any) -> memoryview:
        (length,) = _LENGTH.unpack(await stream.read_bytes(_LENGTH.size))
        buffer = self._spare_buffers.pop() if self._spare_buffers else None
        if buffer is None or len(buffer) < length:
            buffer = np.empty(length, np.uint8)
        message = buffer.data[:length]
        if length:
            await stream.read_into(message)
        return message

    def _post(self, to: int, message: Message) -> None:
        if self._failure is not None:
            return
        if to not in self._outboxes:
            self._outboxes[to] = asyncio.Queue()
            self._writers.append(asyncio.create_task(self._write(to)))
        self._outboxes[to].put_nowait(message)

    async def _write(self, to: int) -> None:
        try:
            comm = await connect(self._addresses[to], **self._connection_args)
            self._comms.append(comm)
            stream = _stream_of(comm)
            await comm.write({"op": self._operation, "source": self.rank, "reply": False})
            while True:
                message = await self._outboxes[to].get()
                if stream is None:
                    await comm.write(bytes(message))
                elif len(message) <= _MOST_JOINED_BYTES:
                    stream.write(_LENGTH.pack(len(message)) + message)
                else:
                    stream.write(_LENGTH.pack(len(message)))
                    stream.write(message)
        except Exception as error:
            self.close(f"could not send to {self._addresses[to]}: {error!r}")


def _stream_of(comm: Any) -> Any:
    return comm.stream if isinstance(comm, TCP) else None
