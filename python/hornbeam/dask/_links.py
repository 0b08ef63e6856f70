"""Messages between the workers of one fit, over Dask's connections to their own ports."""

import asyncio
import os
import select
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from distributed.comm import connect

from hornbeam.dask._cluster import Interruption
from hornbeam.dask._wires import Inlet, Message, Outlet, take_socket

# Workers in step arrive this close together, and a core that sleeps takes about as long to wake.
_RESTLESS_SECONDS = 2e-4


class Links:
    """`send` and `receive` are for the training thread, and the rest for the worker's event loop.

    Each sender opens a connection when it first needs one, and keeps it until the fit ends. While
    the training thread waits for anything it reads from all, so senders cannot block each other.
    """

    def __init__(self, worker: Any, operation: str, addresses: list[str]) -> None:
        self.rank, self.size = addresses.index(worker.address), len(addresses)
        self.bytes_sent = self.messages_sent = 0
        self.waiting_seconds = 0.0
        self._operation, self._addresses = operation, addresses
        self._connection_args = worker.connection_args
        self._loop = asyncio.get_running_loop()
        self._comms: list[Any] = []
        self._outlets: dict[int, Any] = {}  # An Outlet, or a connection that has no socket.
        self._inlets: dict[int, Inlet] = {}  # By source.
        self._sources: dict[int, int] = {}  # By file descriptor.
        self._inboxes: list[deque[Any]] = [deque() for _ in addresses]
        self._spare_buffers: list[Any] = []
        self._lent: Any = None
        self._failure: str | None = None
        self._ended = asyncio.Event()
        self._in_use = threading.Lock()  # No socket is closed under the training thread.
        self._bell = os.eventfd(0)
        self._poll = select.poll()
        self._poll.register(self._bell, select.POLLIN)

    def send(self, to: int, message: Message) -> None:
        """The message's memory is free again when this returns."""
        self.bytes_sent += len(message)
        self.messages_sent += 1
        self._use(self._send, to, message)

    def receive(self, source: int) -> Any:
        """The result lasts until the next call."""
        if isinstance(self._lent, memoryview):
            self._spare_buffers.append(self._lent.obj)
        self._lent = self._use(self._receive, source)
        return self._lent

    def check(self) -> None:
        if self._failure is not None:
            raise Interruption(self._failure)

    def close(self, reason: str) -> None:
        """The training thread fails with the first reason, and so then do the other workers'."""
        if self._failure is not None:
            return
        self._failure = reason
        os.eventfd_write(self._bell, 1)
        with self._in_use:
            os.close(self._bell)
            while self._comms:
                self._comms.pop().abort()
        self._ended.set()

    async def listen(self, comm: Any, source: int) -> None:
        try:
            if self._failure is None:
                await self._listen(comm, source)
        except OSError:
            self.close(f"the connection from {self._addresses[source]} was lost")
        finally:
            comm.abort()

    async def _listen(self, comm: Any, source: int) -> None:
        self._comms.append(comm)
        await comm.write("ready")
        inbox = self._inboxes[source]
        if (taken := take_socket(comm)) is not None:
            self._inlets[source] = Inlet(taken, inbox, self._spare_buffers)
            self._sources[taken.fileno()] = source
            self._poll.register(taken, select.POLLIN)
            self._ring()
            await self._ended.wait()
        while self._failure is None:
            inbox.append(await comm.read())
            self._ring()

    async def _connect(self, to: int) -> Any:
        comm = await connect(self._addresses[to], **self._connection_args)
        if self._failure is not None:
            return comm.abort()
        self._comms.append(comm)
        await comm.write({"op": self._operation, "source": self.rank, "reply": False})
        await comm.read()  # Until then, the receiver's event loop could swallow plain bytes.
        taken = take_socket(comm)
        return comm if taken is None else Outlet(taken)

    def _ring(self) -> None:
        if self._failure is None:
            os.eventfd_write(self._bell, 1)

    def _use(self, step: Callable[..., Any], *args: Any) -> Any:
        began = time.perf_counter()
        try:
            with self._in_use:
                self.check()
                return step(*args)
        except OSError as error:
            self.check()
            raise Interruption(f"a connection between workers was lost: {error}") from error
        finally:
            self.waiting_seconds += time.perf_counter() - began

    def _send(self, to: int, message: Message) -> None:
        if to not in self._outlets:
            self._outlets[to] = self._on_loop(self._connect(to))
        outlet = self._outlets[to]
        if not isinstance(outlet, Outlet):
            self._on_loop(outlet.write(bytes(message)))
            return
        outlet.add(message)
        while not outlet.push():
            self._poll.register(descriptor := outlet.socket.fileno(), select.POLLOUT)
            self._wait()
            self._poll.unregister(descriptor)

    def _receive(self, source: int) -> Any:
        inbox = self._inboxes[source]
        if not inbox and source in self._inlets:
            self._inlets[source].pull()  # Polling would miss what TLS has already decrypted.
        while not inbox:
            self._wait()
        return inbox.popleft()

    def _on_loop(self, work: Coroutine[Any, Any, Any]) -> Any:
        running = asyncio.run_coroutine_threadsafe(work, self._loop)
        running.add_done_callback(lambda _: self._ring())
        try:
            while not running.done():
                self._wait()
        finally:
            running.cancel()
        return running.result()

    def _wait(self) -> None:
        """Until anything happens."""
        restless_until = time.perf_counter() + _RESTLESS_SECONDS
        while not (events := self._poll.poll(0 if time.perf_counter() < restless_until else None)):
            os.sched_yield()
        for descriptor, _ in events:
            if descriptor == self._bell:
                os.eventfd_read(self._bell)
            elif descriptor in self._sources:
                self._inlets[self._sources[descriptor]].pull()
        self.check()
