"""Runs only the part of a cell that a difference can affect, and takes the rest from before."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from checks.analysis.python.syntax import parse_python
from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.change.gitdir import GitError
from checks.host.notes import LastPush
from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell, Driver, Trial
from checks.model.phrases import count
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.observations import ProbeRecord
from checks.plan.impact import Impact, functions_of
from checks.plan.modules import Modules
from checks.verdict.losses import function_of

# Through these, a test can depend on what an earlier one did.
_SHARES_STATE = re.compile(
    rb"\bglobal\s|\bscope\s*=|cache\b|def (?:setUp|setup_)(?i:class|module)"
    rb"|^(?:\w+ *=.*\.create\(|\w+ *= *(?:\[\]|\{\}))",
    re.MULTILINE,
)


def setting_of(launcher: CellLauncher, commit: Commit, cell: Cell) -> str:
    return launcher.setting(commit, replace(cell, forked=False, trial=Trial()))


def tests_to_run(scope: Scope, cell: Cell, impact: Impact, earlier: Attempt) -> Sequence[str]:
    """Those that reach a changed function. Empty unless they can run without the others."""
    trace = earlier.trace or {}
    if cell.driver is not Driver.PYTEST or cell.workers or impact.is_reached(trace.get("", ())):
        return ()
    reaching = [test for test in trace if impact.is_reached(trace[test])]
    # A module that one test imports is there for all the later ones.
    if set(reaching) >= set(earlier.passed) or not impact.is_traceable(trace.get("", ())):
        return ()
    modules = Modules(scope, scope.change.head)
    texts = scope.change.head.read_many({cell.file, *modules.conftests(cell.file), *impact.paths})
    return () if any(map(_SHARES_STATE.search, texts.values())) else reaching


def shortcut(
    launcher: CellLauncher, cell: Cell, twin: Cell | None, last: LastPush | None
) -> Attempt | None:
    """A pass of the head that took less than a whole run, if an earlier pass allows one."""
    scope, head = launcher.scope, launcher.scope.change.head
    for commit, earlier in _earlier_passes(launcher, cell, twin, last):
        impact = launcher.checkouts.impacts.between(commit, head, cell)
        if not impact.is_traceable(earlier.marks):
            continue
        if not impact.is_reached(earlier.marks):
            # Where the base's trace said so and the plan kept the cell, it is meant to run.
            if commit is not scope.change.base:
                seen = earlier.seen and _moved(earlier.seen, cell, impact, commit, head)
                return replace(earlier, cached=True, seen=seen)
        elif tests := tests_to_run(scope, cell, impact, earlier):
            part = replace(cell, trial=replace(cell.trial, tests=tuple(tests)))
            attempt = launcher.run_once_for_all(head, part)
            if attempt.outcome is not Outcome.PASSED or not set(tests) <= set(attempt.passed):
                return None
            seen = earlier.seen and _moved(earlier.seen, cell, impact, commit, head)
            source = head.read(cell.file) or b""
            return _completed(attempt, replace(earlier, seen=seen), source)
    return None


def _earlier_passes(
    launcher: CellLauncher, cell: Cell, twin: Cell | None, last: LastPush | None
) -> Iterator[tuple[Commit, Attempt]]:
    change = launcher.scope.change
    setting = setting_of(launcher, change.head, cell)
    if last and last.attempt and last.setting == setting:
        # At a desk, nothing else says that the earlier commit was the same person's.
        if launcher.host.pull_request or last.head in change.origin.head.history:
            commit = Commit(change.head.git, last.commit, change.head.blobs)
            if _is_readable(commit):
                yield commit, last.attempt
    if twin and setting_of(launcher, change.base, twin) == setting:
        if (base := launcher.known(change.base, twin)) and base.outcome is Outcome.PASSED:
            yield change.base, base


def _is_readable(commit: Commit) -> bool:
    try:
        return bool(commit.entries)
    except GitError:
        return False


def _with_own_helpers(tests: Collection[str], source: bytes) -> set[str]:
    """Those functions, and the names that nothing else in their file uses."""

    def names(node: ast.AST) -> Counter[str]:
        fields = ("id", "attr", "arg")
        return Counter(getattr(part, field, "") for part in ast.walk(node) for field in fields)

    tree = parse_python(source)
    theirs = sum((names(f) for _, f in functions_of(tree) if f.name in tests), Counter[str]())
    return {*tests, *(name for name, uses in names(tree).items() if theirs[name] == uses)}


def _completed(part: Attempt, earlier: Attempt, source: bytes) -> Attempt | None:
    """As if the tests that were left out had run again.

    None if an assertion is left over which may have been theirs, or may now be passed over.
    """
    spared = [test for test in earlier.passed if test not in part.passed]
    unrun = {*map(function_of, (*spared, *earlier.skipped))} - {*map(function_of, part.passed)}
    held = {a.line: a.function for a in earlier.assertions if a.held}
    left_over = {held[a.line] for a in part.assertions if a.line in held and not a.held}
    if not left_over <= _with_own_helpers(unrun, source):
        return None
    seen = None
    if part.seen and earlier.seen:
        lines, others = part.seen.unrun, earlier.seen.unrun
        seen = ProbeRecord(
            (*part.seen.observations, *(o for o in earlier.seen.observations if o.test in spared)),
            (*part.seen.raised, *(test for test in earlier.seen.raised if test in spared)),
            lines and others and {p: sorted({*lines[p]} & {*others.get(p, ())}) for p in lines},
        )
    return replace(
        part,
        reason=f"{part.reason}; the change cannot reach its other {count(len(spared), 'test')}",
        passed=(*part.passed, *spared),
        skipped=earlier.skipped,
        deselected=earlier.deselected,
        wants_gpu=earlier.wants_gpu,
        assertions=tuple(replace(a, held=a.held or a.line in held) for a in part.assertions),
        seen=seen,
        trace=part.trace and {**(earlier.trace or {}), **part.trace},
    )


def _moved(seen: ProbeRecord, cell: Cell, impact: Impact, old: Commit, new: Commit) -> ProbeRecord:
    """With the lines of the new commit. What is taken from before runs no changed function."""
    if seen.unrun is None:
        return seen
    unrun = {}
    for path in cell.trial.traced:
        unrun[path] = list(seen.unrun.get(path, ()))
        if path in impact.paths:
            changed = {name for own, name in impact.functions if own == path}
            sources = (commit.read(path) or b"" for commit in (old, new))
            (before, _), (after, inside) = (_lines(source, changed) for source in sources)
            moved: Mapping[int, int] = dict(zip(before, after, strict=True))
            unrun[path] = sorted({moved[n] for n in unrun[path] if n in moved} | inside)
    return replace(seen, unrun=unrun)


def _lines(source: bytes, changed: Collection[str]) -> tuple[list[int], set[int]]:
    """The first lines of the statements outside the changed functions, and of those in them."""
    tree, inside = parse_python(source), set[int]()
    for name, function in list(functions_of(tree)):
        if name in changed:
            body = function.body[ast.get_docstring(function) is not None :]
            inside.update(line for statement in body for line in _statement_lines(statement))
            function.body = []
    return _statement_lines(tree), inside


def _statement_lines(node: ast.AST) -> list[int]:
    return [n.lineno for n in ast.walk(node) if isinstance(n, ast.stmt | ast.ExceptHandler)]
