"""Finds what the base ran in a cell and the head did not. Pure."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from checks.model.cells import Cell, Driver
from checks.model.results import Outcome
from checks.outcomes.attempt import Assertion, Attempt
from checks.plan.impact import Breadth, Impact

# The statements of each test function, by its own name.
Bodies = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class Tally:
    """What one attempt at a cell ran.

    `tests` passed or failed. `known` also has those that it skipped or stopped in.
    """

    tests: frozenset[str] = frozenset()
    known: frozenset[str] = frozenset()
    assertions: Sequence[Assertion] = ()

    def held(self) -> Counter[str]:
        return self.count(attrgetter("digest"), held=True)

    def count(self, key: Callable[[Assertion], str], held: bool) -> Counter[str]:
        return Counter(key(assertion) for assertion in self.assertions if assertion.held is held)


@dataclass(frozen=True)
class Gains:
    """The tests and the assertions that cells run at the head, and did not at the base."""

    tests: tuple[str, ...] = ()
    assertions: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Losses:
    """What a cell no longer runs: tests by name, and assertions by their line at the head.

    With `checks_nothing`, none of its assertions runs.
    """

    tests: frozenset[str] = frozenset()
    lines: frozenset[int] = frozenset()
    checks_nothing: bool = False

    def __bool__(self) -> bool:
        return bool(self.tests or self.lines or self.checks_nothing)

    def __and__(self, other: "Losses") -> "Losses":
        nothing = self.checks_nothing and other.checks_nothing
        return Losses(self.tests & other.tests, self.lines & other.lines, nothing)


def may_run_less(cell: Cell, impact: Impact, head: Attempt) -> bool:
    """Whether the base may have tests or assertions of which the head's run shows no sign."""
    if impact.edits_tests:
        return True
    if cell.driver is Driver.SCRIPT:
        return head.was_exited
    if cell.driver is Driver.CONFORMANCE and "--backends" in cell.args:
        return True
    if cell.is_guessed and not head.passed:
        return True
    if cell.driver is not Driver.PYTEST:
        return impact.breadth is Breadth.ANYTHING
    # A decorator or a signature may decide which cases are collected.
    if impact.breadth is not Breadth.BODIES or not head.trace:
        return True
    return impact.is_reached(head.trace.get("", ()))


def passes_over_assertions(cell: Cell, head: Attempt, of_file: Sequence[Attempt]) -> bool:
    """Whether the cell leaves out an assertion in a function that it runs.

    A script's main block chooses what each of its cells runs. So there, and in a function that
    this cell does not enter, an assertion counts only if none of the file's cells gets past it.
    """
    idle = [assertion for assertion in head.assertions if not assertion.held]
    own = {a.function for a in head.assertions if a.held} | {*map(function_of, head.passed)}
    if cell.driver is not Driver.SCRIPT:
        # Nothing shows whether a helper or a fixture was entered.
        own |= {a.function for a in idle if not a.function.startswith("test")}
    if any(assertion.function in own - {""} for assertion in idle):
        return True
    held = [assertion for attempt in of_file for assertion in attempt.assertions if assertion.held]
    entered = {a.function for a in held} | {f.test for attempt in of_file for f in attempt.failures}
    lines = {assertion.line for assertion in held}
    is_lost = any(a.line not in lines and a.function not in entered - {""} for a in idle)
    return cell.driver is Driver.SCRIPT and (is_lost or not _checks(tally(cell, head)))


def tally(cell: Cell, attempt: Attempt | None) -> Tally:
    """A script's tests are its functions that are named as pytest would want."""
    if attempt is None or not attempt.loaded:
        return Tally()
    if cell.driver is Driver.SCRIPT:
        own = [a for a in attempt.assertions if a.function.startswith("test")]
        tests = frozenset(assertion.function for assertion in own if assertion.held)
        return Tally(tests, tests, attempt.assertions)
    # The last failure of a cell that was stopped may be a role's, and no test's.
    failed = attempt.failures[: -1 if attempt.stopped_early else None]
    tests = frozenset((*attempt.passed, *(failure.test for failure in failed)))
    known = tests.union(attempt.skipped, (failure.test for failure in attempt.failures))
    return Tally(tests, known, attempt.assertions)


def gains(pairs: Iterable[tuple[Tally, Tally]]) -> Gains:
    """Of cells, each given at the base and at the head."""
    tests, assertions = list[str](), set[str]()
    for base, head in pairs:
        tests += sorted(head.tests - base.known)
        assertions |= {*(head.held() - base.held())}
    return Gains(tuple(tests), frozenset(assertions))


def find_losses(
    cell: Cell, base: Attempt | None, head: Attempt, gained: Gains, old: Bodies, new: Bodies
) -> Losses:
    """For a cell whose failures, if it has any, are not the change's."""
    before, after = tally(cell, base), tally(cell, head)
    tests = frozenset(_unmatched(before.tests - after.known, gained.tests, old, new))
    # A failure that comes and goes hides whatever follows it.
    if {f.test for f in head.failures} - {f.test for f in (base.failures if base else ())}:
        went_on = cell.driver is not Driver.SCRIPT and not head.stopped_early
        return Losses(tests if went_on else frozenset())
    if head.outcome is Outcome.TIMED_OUT:
        return Losses()
    lines = frozenset(a.line for a in _idle(before, after) if a.digest not in gained.assertions)
    is_owed = _checks(before) if base else any(a.is_direct for a in after.assertions)
    is_empty = cell.driver is Driver.SCRIPT and is_owed and not _checks(after)
    has_moved = base is not None and {*before.held()} <= gained.assertions
    return Losses(tests, lines, is_empty and not has_moved)


def runs_elsewhere(cell: Cell, base: Attempt, gained: Gains, old: Bodies, new: Bodies) -> bool:
    """Whether all that a cell of the base ran, and there must be something, is run by others."""
    before = tally(cell, base)
    if cell.driver is Driver.SCRIPT:
        own = {a.digest for a in before.assertions if a.held and (a.is_direct or a.function)}
        return bool(own) and own <= gained.assertions
    return bool(before.tests) and not any(_unmatched(before.tests, gained.tests, old, new))


def _checks(ran: Tally) -> bool:
    return any(assertion.held and assertion.is_direct for assertion in ran.assertions)


def _idle(before: Tally, after: Tally) -> Iterator[Assertion]:
    """Assertions that are still written. To delete one is to edit its test, which is allowed.

    One is known again by its code, or else by its function, since either may have been edited.
    """
    never_held = {(a.function, a.digest) for a in before.assertions}
    never_held -= {(a.function, a.digest) for a in before.assertions if a.held}
    for key in (attrgetter("digest"), attrgetter("function")):
        fewer_held = before.count(key, True) - after.count(key, True)
        stilled = fewer_held & (after.count(key, False) - before.count(key, False))
        idle = (a for a in after.assertions if not a.held and key(a) in stilled)
        yield from (a for a in idle if (a.function, a.digest) not in never_held)


def unseen_tests(
    defined: Iterable[str], head: Tally, gained: Gains, old: Bodies, new: Bodies
) -> Losses:
    """For a base that could not be run: the tests that its file defines stand for those it runs."""
    absent = {name for name in defined if name.startswith("test")} - {*map(function_of, head.known)}
    return Losses(frozenset(_unmatched(absent, gained.tests, old, new)))


def _unmatched(
    gone: Iterable[str], added: Sequence[str], old: Bodies, new: Bodies
) -> Iterator[str]:
    """Each added test stands for one of its own name, or for one whose statements it all has."""
    spare = Counter(map(function_of, added))
    for test in sorted(gone):
        name = function_of(test)
        body = old.get(name)
        heirs = [name] if spare[name] else (n for n in +spare if body and body <= new.get(n, set()))
        if heir := next(iter(heirs), None):
            spare[heir] -= 1
        else:
            yield test


def function_of(test: str) -> str:
    """Without its class and its parameters."""
    return test.partition("[")[0].rpartition("::")[2]
