import pytest

from bot.demo.standin import StandIn
from tests.support import schema
from tests.support.bot import MAINTAINER, NAME, Bot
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
