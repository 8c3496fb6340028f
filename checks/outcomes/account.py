"""The supervisor's account of a run. It is untrusted: the code under test could have written it."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from checks.model.phrases import printable, shorten
from checks.mxnet.launches import TESTERS
from checks.outcomes.logs import RoleLog

# What reading a forged or damaged account can raise.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
# The parts of a stack dump that belong to pytest, the interpreter or the bot.
_HARNESS_LINE = re.compile(
    r'Extension modules:|  File "(.*/(_pytest|pluggy|payload)/|<frozen ).*", line \d+ in '
)


@dataclass(frozen=True)
class RoleAccount:
    """One process of a cell, as the supervisor reported it.

    `stack` is a dump taken when the cell was stopped, and `call` is the role's last kvstore call.
    `report` is the head of a sanitizer's report, which the end of the log may have lost.
    """

    name: str
    status: int | None
    log: str
    events: list[dict[str, Any]]
    stack: str
    call: str
    probe: str = ""
    report: str = ""

    @classmethod
    def parse(cls, data: Mapping[str, Any]) -> Self:
        # A process that was killed may have left half a line.
        events = [json.loads(line) for line in data["events"].split("\n")[:-1]]
        status = None if data["status"] is None else int(data["status"])
        texts = [str(data.get(key, "")) for key in ("stack", "call", "probe", "report")]
        return cls(label(data["name"]), status, str(data["log"]), events, *texts)

    def recorded(self, event: str) -> list[dict[str, Any]]:
        return [entry for entry in self.events if entry["event"] == event]

    def tests(self, event: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label(entry["test"]) for entry in self.recorded(event)))

    @property
    def kind(self) -> str:
        return self.name.split()[0]

    @property
    def runs_tests(self) -> bool:
        return self.kind in TESTERS

    @property
    def rank(self) -> int | None:
        """Known once the worker has a store."""
        return next((int(entry["rank"]) for entry in self.recorded("rank")), None)

    @property
    def who(self) -> str:
        if self.rank is not None:
            return f"rank {self.rank}"
        if self.runs_tests and self.kind != "worker":
            return "the command" if self.kind == "command" else "the test"
        return f"{'the' if self.kind == self.name else 'a'} {self.kind}"


@dataclass(frozen=True)
class SupervisorAccount:
    """The supervisor's report of one attempt: how it ended, what it used, and each role.

    `trace` holds the marks of the functions that each test ran, and under no name all others.
    """

    ending: str
    cpu_seconds: float
    peak_megabytes: int
    roles: list[RoleAccount]
    trace: Mapping[str, tuple[int, ...]] | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        data = json.loads(text)
        roles = [RoleAccount.parse(role) for role in data["roles"]]
        cpu_seconds = round(data["cpu_seconds"] * 10) / 10
        trace = defaultdict[str, set[int]](set)
        for test, marks in data.get("trace") or ():
            trace[label(test)].update(map(int, marks))
        by_test = {test: tuple(sorted(marks)) for test, marks in trace.items()} or None
        megabytes = int(data["peak_bytes"]) >> 20
        return cls(str(data["ending"]), cpu_seconds, megabytes, roles, by_test)

    @property
    def testers(self) -> list[RoleAccount]:
        return sorted((role for role in self.roles if role.runs_tests), key=lambda r: r.rank or 0)

    def logs(self, failed: Collection[str]) -> tuple[RoleLog, ...]:
        roles = (*self.testers, *(role for role in self.roles if not role.runs_tests))
        names = (r.name if r.rank is None else f"{r.who} ({r.name})" for r in roles)
        return tuple(
            RoleLog(name, role.log, role.stack, role.name in failed)
            for name, role in zip(names, roles, strict=True)
        )


def label(text: object) -> str:
    return shorten(printable(str(text)), 200)


def tail(log: str, lines: int) -> str:
    own = [line for line in log.splitlines() if not _HARNESS_LINE.match(line)]
    return printable("\n".join(shorten(line, 200) for line in own[-lines:]))
