"""A base branch that pull requests use, and how its cells do at its tip."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.model.assignments import WorkBrief
from checks.model.judgements import Missing, Passed
from checks.model.results import CellResult
from checks.model.stored import Stored

_GREEN = (Passed.TESTS, Missing.EMULATED)


@dataclass(frozen=True)
class CellHealth:
    """A cell on a base branch.

    `red_since` is the first tip at which it was seen to fail, if it has failed at each one since.
    `last_passed` is the latest tip at which it passed.
    """

    result: CellResult
    red_since: str = ""
    last_passed: str = ""


@dataclass(frozen=True)
class BranchHealth(Stored):
    """A branch's cells at `commit`, which was its tip after so many `moves`.

    `problem` says why a later tip could not be run.
    """

    commit: str = ""
    moves: int = 0
    cells: tuple[CellHealth, ...] = ()
    problem: str = ""

    def after(self, commit: str, moves: int, results: Sequence[CellResult]) -> "BranchHealth":
        """A runner that was slow with an older tip changes nothing."""
        if moves < self.moves:
            return self
        known, cells = {cell.result.id: cell for cell in self.cells}, []
        for result in results:
            earlier = known.get(result.id, CellHealth(result))
            result = replace(
                result, failures=tuple(replace(f, detail="") for f in result.failures[:5])
            )
            if commit == self.commit and earlier.result.flaky_at_base:
                result = earlier.result
            if result.flaky_at_base or (result.judgement in _GREEN and not result.failures):
                cells.append(CellHealth(result, last_passed=commit))
            else:
                since = earlier.red_since or (commit if result.outcome.is_failure else "")
                cells.append(CellHealth(result, since, earlier.last_passed))
        return BranchHealth(commit, moves, tuple(cells))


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
