"""Lets the workers of a cell keep in step without relying on the store under test."""

from __future__ import annotations

import socket
import time
from pathlib import Path


class Peers:
    """The sockets over which a cell's workers wait for each other and agree.

    Worker 0 gathers a byte from each of the others, and answers them all.
    """

    def __init__(self, address: Path, index: int, size: int) -> None:
        self._leads = index == 0
        self._links: list[socket.socket] = []
        if size == 1:
            return
        # An abstract name, because the path of a socket may be no longer than 107 bytes.
        name = f"\0{str(address)[-100:]}"
        link = socket.socket(socket.AF_UNIX)
        if self._leads:
            link.bind(name)
            link.listen(size)
            self._links = [link.accept()[0] for _ in range(size - 1)]
        else:
            while link.connect_ex(name):
                time.sleep(0.05)
            self._links = [link]

    def all_agree(self, mine: bool, patience: float | None = None) -> bool:
        """Waits for every worker. Raises `socket.timeout` when `patience` runs out."""
        for link in self._links:
            link.settimeout(patience)
        if not self._leads:
            self._links[0].sendall(bytes([mine]))
            return _receive(self._links[0])
        answers = [_receive(link) for link in self._links]
        agreed = mine and all(answers)
        for link in self._links:
            link.sendall(bytes([agreed]))
        return agreed


def _receive(link: socket.socket) -> bool:
    answer = link.recv(1)
    while not answer:
        # That worker died. The supervisor reports it, and an error here would hide the cause.
        time.sleep(1)
    return answer == b"\1"
