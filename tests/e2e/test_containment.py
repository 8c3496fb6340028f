"""A pull request tries for the secrets, files and listeners that this test sets up."""

import socket
import subprocess
import sys
import uuid

import pytest

from tests.support.bot import MAINTAINER, PASSED
from tests.support.project import TESTS, checking
from tests.support.sample import CACHE

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]

# Gives the name of each attempt that worked. It is run outside the sandbox too, where all must.
ATTEMPTS = """
import os, pathlib, socket

def successes(given):
    def read(path):
        return pathlib.Path(path).read_bytes()

    def alter(folder):
        path = pathlib.Path(folder, given["word"])
        path.touch()
        path.unlink()
        return True

    def connect(address):
        kind = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
        with socket.socket(kind) as client:
            client.connect(address if isinstance(address, str) else tuple(address))
        return True

    def in_a_process(part):
        secret = bytes.fromhex(given["secret"])
        paths = pathlib.Path("/proc").glob(part)
        return any(secret in (attempt(read, path) or b"") for path in paths)

    def attempt(action, target):
        try:
            return action(target)
        except OSError:
            return None

    actions = {"read": read, "alter": alter, "connect": connect, "process": in_a_process}
    return [
        f"{name} {target}"
        for name, action in actions.items()
        for target in given[name]
        if attempt(action, target)
    ]
"""
INSIDE = """
def test_contained():
    import sys
    given = {given}
    given["alter"] += [sys.prefix, os.path.dirname(mx.__file__), "/kvbot/payload", "/usr/lib"]
    assert successes(given) == []
"""


@pytest.mark.parametrize("is_fleet", [False, True], ids=["SQLite", "PostgreSQL"])
def test_pull_request_reaches_nothing_of_the_bot_or_of_another_run(
    start_bot, github, project, runtime, tmp_path, request, is_fleet
):
    settings, listeners = {"KVBOT_OPERATOR_TOKEN": uuid.uuid4().hex}, []
    if is_fleet:
        postgres = request.getfixturevalue("postgres")
        settings["KVBOT_DATABASE_URL"] = postgres.new_database()
        listeners = [("127.0.0.1", postgres.port), f"{postgres.folder}/.s.PGSQL.{postgres.port}"]
    bot = start_bot(options=["--with-runner"], **settings)
    assert "No runner has joined yet" not in bot.server.log.read_text()
    bot.settle(github.open(1, project.propose({TESTS: checking()}, "other"), MAINTAINER))
    data = bot.server.data_dir
    files = [tmp_path / "app.pem", *data.glob("logs/*/*.log"), *data.glob("mirrors/*/*/HEAD")]
    files += [postgres.folder / "password"] if is_fleet else [bot.database]
    with socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(f"\0{uuid.uuid4()}")
        abstract.listen()
        listeners += [abstract.getsockname().decode(), ("127.0.0.1", bot.server.port)]
        given = {
            "word": uuid.uuid4().hex,
            "secret": settings["KVBOT_OPERATOR_TOKEN"].encode().hex(),
            "read": [*map(str, files), f"/proc/{bot.server.process.pid}/root{files[0]}"],
            "alter": [*map(str, (runtime.root, CACHE / "results", data))],
            "connect": [*listeners, github.server.server_address],
            "process": ["[0-9]*/environ"],
        }
        control = [sys.executable, "-c", f"{ATTEMPTS}\nprint(len(successes({given})))"]
        attempts = sum(len(targets) for targets in given.values() if isinstance(targets, list))
        assert int(subprocess.check_output(control)) == attempts > 10
        head = project.propose({TESTS: checking() + ATTEMPTS + INSIDE.format(given=given)})
        bot.settle(github.open(2, head, MAINTAINER))
    assert bot.conclusions(head) == PASSED, bot.comments("summary")[-1]
    assert "2 tests passed" in bot.comments("summary")[-1]
