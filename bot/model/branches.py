"""A base branch that pull requests use, and how its cells do at its tip."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.model.assignments import WorkBrief
from checks.host.cache import digest
from checks.model import upgrades
from checks.model.judgements import Missing, Passed
from checks.model.results import CellResult
from checks.model.stored import Stored
from checks.verdict.health import Health

_GREEN = (Passed.TESTS, Missing.EMULATED)
_TESTS_PER_CELL = 20


@dataclass(frozen=True)
class AilingTest:
    """A test that fails on a base branch, always or now and then.

    One that always does is `red_since` the first tip at which it was seen to. `last_passed` is the
    latest tip at which it passed, or else its whole cell did.
    """

    name: str
    error: str
    red_since: str = ""
    last_passed: str = ""


@dataclass(frozen=True)
class CellHealth(Stored):
    """A cell on a base branch, with its ailing `tests` and those that are `passing` beside them.

    `last_passed` is the latest tip at which none of its tests was red.
    """

    result: CellResult
    tests: tuple[AilingTest, ...] = ()
    passing: tuple[str, ...] = ()
    last_passed: str = ""

    upgraded = staticmethod(upgrades.cell_health)

    @property
    def red(self) -> list[AilingTest]:
        return [test for test in self.tests if test.red_since]

    @property
    def intermittent(self) -> list[AilingTest]:
        return [test for test in self.tests if not test.red_since]

    def after(self, previous: str, commit: str, health: Health) -> "CellHealth":
        """This was its state at the tip `previous`, and `health` is what it did at `commit`."""
        result = health.result
        if not result.failures and result.judgement not in _GREEN:
            # A fault of the runner's says nothing of the tests. A skip ends their failure.
            is_unknown = result.judgement is Missing.RUNNER_ERROR
            return CellHealth(result, self.tests if is_unknown else (), (), self.last_passed)
        known = {test.name: test for test in self.tests}
        # A tip's first run has no repeats, and they may have been made before.
        unsteady = self.intermittent if commit == previous else []
        tests = {}
        for failure in result.failures[:_TESTS_PER_CELL]:
            name, earlier = failure.test, known.get(failure.test)
            if name in health.unsteady:
                tests[name] = AilingTest(name, failure.error, last_passed=commit)
            elif earlier:
                since = earlier.red_since or commit
                tests[name] = replace(earlier, error=failure.error, red_since=since)
            else:
                last_passed = previous if name in self.passing else self.last_passed
                tests[name] = AilingTest(name, failure.error, commit, last_passed)
        tests |= {test.name: test for test in unsteady}
        is_red = any(test.red_since for test in tests.values())
        failures = tuple(replace(failure, detail="") for failure in result.failures[:1])
        return CellHealth(
            replace(result, failures=failures, flaky_at_base=bool(tests) and not is_red),
            tuple(tests.values()),
            health.passing if is_red else (),
            self.last_passed if is_red else commit,
        )


@dataclass(frozen=True)
class BranchHealth(Stored):
    """A branch's cells at `commit`, which was its tip after so many `moves`.

    `problem` says why a later tip could not be run, and `unread` why the tip could not be found.
    """

    commit: str = ""
    moves: int = 0
    cells: tuple[CellHealth, ...] = ()
    problem: str = ""
    unread: str = ""

    def after(self, commit: str, moves: int, found: Sequence[Health]) -> "BranchHealth":
        """A runner that was slow with an older tip changes nothing."""
        if moves < self.moves:
            return self
        known, cells = {cell.result.id: cell for cell in self.cells}, []
        for health in found:
            earlier = known.get(health.result.id, CellHealth(health.result))
            cells.append(earlier.after(self.commit, commit, health))
        return BranchHealth(commit, moves, tuple(cells), unread=self.unread)


@dataclass(frozen=True)
class Branch(Stored):
    """A base branch. `moves` counts the changes of its `tip`.

    With `lends`, a runner asks the server for a token to fetch it with.
    """

    repository: str
    name: str
    installation: int | None
    tip: str
    brief: WorkBrief
    lends: bool = False
    moves: int = 0
    health: BranchHealth = field(default_factory=BranchHealth)

    @property
    def label(self) -> str:
        return f"{self.repository} {self.name}"

    def logs_id(self, commit: str) -> str:
        """Under which the logs of one of its tips are kept, as a run's are under its id."""
        return digest((self.label, commit))[:32]
