import os

import pytest

from bot.demo.server_process import BotProcess
from bot.demo.standin import StandIn
from tests.support import schema
from tests.support.bot import MAINTAINER, NAME, QUIET, Bot
from tests.support.project import PROJECT, Gate


@pytest.fixture
def github(sample):
    # Pages of two make every list in these tests span several.
    with StandIn(NAME, sample, schema.validate, page_size=2) as stand_in:
        stand_in.api.permissions[MAINTAINER] = "write"
        yield stand_in
        assert stand_in.server.rejections == []


@pytest.fixture
def start_bot(github, tmp_path):
    started = []

    def start(**options):
        started.append(Bot(github, tmp_path, **options))
        return started[-1]

    yield start
    for bot in started:
        bot.server.stop()
        assert "Traceback" not in bot.server.log.read_text()


@pytest.fixture
def project(sample):
    """The sample, made into a small project that only uses MXNet and so is quick to review."""
    sample.commit("main", PROJECT)
    return sample


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path / "gate")


@pytest.fixture
def bot(start_bot):
    return start_bot()


@pytest.fixture
def start_server(start_bot, database_url):
    return lambda **more: start_bot(KVBOT_DATABASE_URL=database_url, **more)


@pytest.fixture
def start_runner(database_url, tmp_path, gate):
    started = []

    def start(name, queue="cpu", **more):
        settings = QUIET | gate.settings | {"KVBOT_DATABASE_URL": database_url} | more
        arguments = ["runner", "--queue", queue, "--name", name]
        started.append(BotProcess(tmp_path / name, settings, arguments))
        return started[-1]

    yield start
    for runner in started:
        runner.stop()
        assert "Traceback" not in runner.log.read_text()


@pytest.fixture
def with_card(tmp_path):
    """A script answers for `nvidia-smi`."""

    def settings(capability):
        program = tmp_path / "driver/nvidia-smi"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\necho '0, GPU-aa, {capability}, Stand-in'\n")
        program.chmod(0o755)
        return {"PATH": f"{program.parent}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0"}

    return settings
