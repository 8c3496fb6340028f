"""A real PostgreSQL on loopback, in a folder of its own."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from bot.demo.server_process import free_port


def find_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


class Postgres:
    def __init__(self, is_durable=False):
        self._syncing = [] if is_durable else ["-F"]

    def __enter__(self):
        self.port, self.password = free_port(), secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="kvbot-postgres-"))
        # It refuses to run as root.
        self._as_user = {"user": "nobody", "cwd": self.folder} if os.geteuid() == 0 else {}
        if self._as_user:
            shutil.chown(self.folder, "nobody")
        (self.folder / "password").write_text(self.password)
        options = ["-U", "kvbot", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync"]
        places = ["-D", self.folder / "data", "--pwfile", self.folder / "password"]
        command = [find_programs() / "initdb", *options, *places]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_user)
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder, *self._syncing]
        command = [find_programs() / "postgres", "-D", self.folder / "data", *options]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as_user)
        deadline = time.monotonic() + 60
        while True:
            try:
                return psycopg.connect(self._url("postgres")).close()
            except psycopg.OperationalError:
                if time.monotonic() > deadline or self._process.poll() is not None:
                    raise
                time.sleep(0.1)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def new_database(self):
        name = f"kvbot_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://kvbot:{self.password}@127.0.0.1:{self.port}/{name}"
