"""The sockets of Dask's TCP and TLS connections, for the training thread to use by itself.

A short message that went through the event loops of both workers would take ten times as long.
"""

import socket
import ssl
import struct
from collections import deque
from typing import Any

import numpy as np
from distributed.comm.tcp import TCP

Message = bytes | memoryview

_LENGTH = struct.Struct("<Q")
# A longer message is written apart from its length, which saves a copy and costs a system call.
_MOST_JOINED_BYTES = 1 << 15
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


def take_socket(comm: Any) -> socket.socket | None:
    """Stop the event loop from reading an idle connection. Other protocols have no socket."""
    if not isinstance(comm, TCP):
        return None
    comm.stream.io_loop.remove_handler(comm.stream.fileno())
    taken: socket.socket = comm.stream.socket
    return taken


class Outlet:
    def __init__(self, taken: socket.socket) -> None:
        # A worker reads only when it has caught up, and the kernel would take a long wait for a
        # dead connection. The receiver's end still notices a real one.
        taken.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 0)
        self.socket = taken
        self._unsent: deque[Message] = deque()

    def add(self, message: Message) -> None:
        length = _LENGTH.pack(len(message))
        is_short = len(message) <= _MOST_JOINED_BYTES
        self._unsent += (length + message,) if is_short else (length, message)

    def push(self) -> bool:
        """Write what the socket takes at once, and return whether that was all."""
        unsent = self._unsent
        try:
            while unsent:
                sent = self.socket.send(unsent[0])
                if sent < len(part := unsent.popleft()):
                    unsent.appendleft(memoryview(part)[sent:])
        except _WOULD_BLOCK:
            return False
        return True


class Inlet:
    def __init__(self, taken: socket.socket, inbox: deque[Any], spare_buffers: list[Any]) -> None:
        self._socket, self._inbox, self._spare_buffers = taken, inbox, spare_buffers
        self._length = self._unfilled = memoryview(bytearray(_LENGTH.size))
        self._message: memoryview | None = None

    def pull(self) -> None:
        """Read what has arrived, up to the end of one message."""
        try:
            if self._message is None:
                self._fill()
                self._message = self._unfilled = self._room(*_LENGTH.unpack(self._length))
            self._fill()
        except _WOULD_BLOCK:
            return
        self._inbox.append(self._message)
        self._message, self._unfilled = None, self._length

    def _fill(self) -> None:
        while self._unfilled:
            if not (count := self._socket.recv_into(self._unfilled)):
                raise ConnectionError("another worker closed it")
            self._unfilled = self._unfilled[count:]

    def _room(self, length: int) -> memoryview:
        """Fresh memory for each long message would cost more than reading it."""
        buffer = self._spare_buffers.pop() if self._spare_buffers else None
        if buffer is None or len(buffer) < length:
            buffer = np.empty(length, np.uint8)
        return buffer.data[:length]
