"""A real server beside the stand-in for GitHub, for the benchmarks of the service."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.demo.remote import Remote
from bot.demo.standin import StandIn
from tests.support.bot import MAINTAINER, NAME, Bot
from tests.support.postgres import Postgres
from tests.support.project import PROJECT
from tests.support.sample import Sample


@dataclass(frozen=True)
class Service:
    """`closing` ends whatever else a benchmark starts."""

    folder: Path
    remote: Remote
    github: StandIn
    bot: Bot
    closing: ExitStack
    postgres: Postgres | None


@contextmanager
def service(
    on_postgresql: bool, remote: Remote | None = None, **settings: str
) -> Iterator[Service]:
    """Without `remote`, the repository is a small project that uses MXNet."""
    with ExitStack() as closing:
        folder = Path(closing.enter_context(tempfile.TemporaryDirectory()))
        if remote is None:
            remote = Sample(folder / "project.git")
            remote.commit("main", PROJECT)
        github = closing.enter_context(StandIn(NAME, remote))
        github.api.permissions[MAINTAINER] = "write"
        postgres = None
        if on_postgresql:
            postgres = closing.enter_context(Postgres(is_durable=True))
            settings["KVBOT_DATABASE_URL"] = postgres.new_database()
        bot = Bot(github, folder, **settings)
        closing.callback(bot.server.stop)
        yield Service(folder, remote, github, bot, closing, postgres)


def judge(name: str, measured: str, target: str, is_met: bool) -> bool:
    print(f"{name}: {measured} (target {target}){'' if is_met else '  MISSED'}", flush=True)
    return is_met
