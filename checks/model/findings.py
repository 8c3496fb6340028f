"""What a review tells the author."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from checks.model import upgrades
from checks.model.behaviours import GeneratedTest
from checks.model.failures import Failure
from checks.model.stored import Stored

SLOWDOWN, TEST_FAILURE, BUILD_FAILURE = "slowdown", "test-failure", "build-failure"


FINDING_ID_LENGTH = 8


class Category(StrEnum):
    """The kind of problem that a finding is about."""

    API = "api"
    COVERAGE = "coverage"
    HYGIENE = "hygiene"
    FAILURE = "failure"
    PERFORMANCE = "performance"


class Level(StrEnum):
    """How serious a finding is.

    The members are in order, most serious first.
    """

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Basis(StrEnum):
    """What a finding rests on: reading the code, or running it."""

    STATIC = "static"
    MEASURED = "measured"


@dataclass(frozen=True)
class Finding(Stored):
    """One thing to tell the author.

    `message` is plain text in which backticks mark code, and its first sentence is the headline.
    `identity` tells this finding from others of its rule and path, and holds no line number.
    `replaces` is the fingerprint of a static guess whose comment this finding takes over.
    With `is_fact`, a static finding about coverage is no guess, so no measurement withdraws it.
    `aliases` are other fingerprints under which it may have been posted. `failure` is how its
    generated test failed. One that `is_dismissed` has been turned into a note on its pull request.
    """

    rule: str
    category: Category
    level: Level
    path: str
    line: int | None
    message: str
    patch: str | None = None
    identity: str = ""
    detail: str = ""
    in_diff: bool = False
    replacement: str | None = None
    evidence: Basis = Basis.STATIC
    replaces: str = ""
    test: GeneratedTest | None = None
    is_fact: bool = False
    aliases: tuple[str, ...] = ()
    failure: Failure | None = None
    is_dismissed: bool = False

    upgraded = staticmethod(upgrades.finding)

    @property
    def id(self) -> str:
        """By which people name it."""
        return self.fingerprint[:FINDING_ID_LENGTH]

    @property
    def fingerprint(self) -> str:
        if self.replaces:
            return self.replaces
        key = "\0".join((self.rule, self.path, self.identity))
        return hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()[:20]


def most_serious_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    levels, categories = list(Level), list(Category)
    return tuple(
        sorted(
            findings,
            key=lambda f: (
                levels.index(f.level),
                categories.index(f.category),
                f.path,
                f.line or 0,
            ),
        )
    )
