"""Messages between a supervisor and its worker: pickles on a socket, each after its length.

multiprocessing's Connection does the same, at twice the system calls, which a run of microseconds feels.
"""

import pickle
import socket
from typing import Any

PREFIX = 8


class Channel:
    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected
        self._unread = bytearray()

    @property
    def has_unread(self) -> bool:
        return bool(self._unread)

    def send(self, *message: object) -> None:
        data = pickle.dumps(message)
        self.socket.sendall(len(data).to_bytes(PREFIX) + data)

    def receive(self) -> Any:
        """Waits for a whole message. Raises EOFError if the other end is gone."""
        unread = self._unread
        while len(unread) < (end := PREFIX + int.from_bytes(unread[:PREFIX])):
            if not (chunk := self.socket.recv(1 << 16)):
                raise EOFError
            unread += chunk
        message = pickle.loads(unread[PREFIX:end])
        del unread[:end]
        return message
