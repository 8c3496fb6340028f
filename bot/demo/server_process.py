"""The real `kvbot serve`, as a child process that is sent signed webhooks."""

import http.client
import os
import secrets
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from bot.demo.standin import Delivery
from bot.github.events import sign
from checks.errors import RunnerError


class ServerProcess:
    """It sees none of the user's own settings, so it can reach nothing but what it is given."""

    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        self.secret = secrets.token_hex(16)
        self.log = folder / "server.log"
        self.data_dir = folder / "data"
        self._folder = folder
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("KVBOT_")},
            "KVBOT_WEBHOOK_SECRET": self.secret,
            "KVBOT_DATA_DIR": str(self.data_dir),
            "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}",
            **settings,
        }
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "bot", "serve", "--port", "0"],
                cwd=self._folder,
                env=self._environment,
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
            raise RunnerError(f"The server did not start: {self.log.read_text()[-500:]}")
        self.port = int(announcement.rpartition(":")[2])

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def deliver(self, delivery: Delivery, headers: Mapping[str, str] | None = None) -> int:
        """Gives the status of the answer."""
        standard = {
            "Content-Type": "application/json",
            "X-GitHub-Event": delivery.kind,
            "X-GitHub-Delivery": delivery.id,
            "X-Hub-Signature-256": sign(self.secret, delivery.body),
        }
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("POST", "/webhook", delivery.body, {**standard, **(headers or {})})
            return connection.getresponse().status
        finally:
            connection.close()
