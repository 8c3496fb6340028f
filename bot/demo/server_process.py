"""The real `kvbot serve` and `kvbot runner`, as child processes."""

import http.client
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bot.demo.standin import Delivery
from checks.model.errors import RunnerError


class BotProcess:
    """A `kvbot` command that runs as a child process.

    It sees none of the user's own settings, so it can reach nothing but what it is given.
    """

    def __init__(self, folder: Path, settings: Mapping[str, str], arguments: Sequence[str]) -> None:
        folder.mkdir(exist_ok=True)
        self.log = folder / "server.log"
        self.data_dir = folder / "data"
        self.command = [sys.executable, "-m", "bot", *arguments]
        self._folder = folder
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("KVBOT_")},
            "KVBOT_DATA_DIR": str(self.data_dir),
            "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}",
            **settings,
        }
        self.start()

    def start(self) -> None:
        """Returns once it has said that it is ready."""
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self._folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        assert self.process.stdout
        with self.process.stdout as output:
            announcement = output.readline()
        if not announcement:
            self.process.wait()
            raise RunnerError(f"kvbot did not start: {self.log.read_text()[-500:]}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class ServerProcess(BotProcess):
    """A child process that runs `kvbot serve`, to which webhooks can be delivered.

    It keeps its port across restarts, so that the links to its pages hold.
    """

    def __init__(
        self, folder: Path, settings: Mapping[str, str], options: Sequence[str] = ()
    ) -> None:
        self.secret = secrets.token_hex(16)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        own = {"KVBOT_WEBHOOK_SECRET": self.secret, "KVBOT_PUBLIC_URL": self.url}
        super().__init__(folder, {**own, **settings}, ["serve", "--port", str(self.port), *options])

    def deliver(self, delivery: Delivery, headers: Mapping[str, str] | None = None) -> int:
        """Gives the status of the answer."""
        standard = delivery.headers(self.secret)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("POST", "/webhook", delivery.body, {**standard, **(headers or {})})
            return connection.getresponse().status
        finally:
            connection.close()


def free_port() -> int:
    """From below the range of outgoing connections, so that none of those takes it meanwhile."""
    while True:
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", 20_000 + secrets.randbelow(12_000))) as probe,
        ):
            return int(probe.getsockname()[1])
