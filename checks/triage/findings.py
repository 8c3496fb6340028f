"""Turns failed cells into findings: one for each cause, however many tests it breaks."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from checks.change.scope import Scope
from checks.model import Basis, Category, Cause, CellResult, Failure, Finding, Level
from checks.outcomes.account import tail
from checks.outcomes.native import compiler_error
from checks.phrases import cause_in, code, count, listing
from checks.triage.anchors import Anchor, Anchors, ChangedLines

RULE = "test-failure"
BUILD_RULE = "build-failure"
_EVIDENCE = {
    Cause.NEW: "It failed again when retried, and the base does not fail this way.",
    Cause.INTERMITTENT: (
        "It passed on a retry, but the base does not fail this way, so it may be a new race."
    ),
}


@dataclass(frozen=True)
class _Case:
    cell: CellResult
    failure: Failure
    anchors: Sequence[Anchor]


def failure_findings(scope: Scope, cells: Iterable[CellResult]) -> Iterator[Finding]:
    anchors = Anchors(scope)
    cases = [
        _Case(cell, failure, anchors.candidates(failure, cell.file))
        for cell in cells
        if cell.outcome.is_failure and cell.cause not in (None, Cause.PREEXISTING)
        for failure in cell.failures
    ]
    # The edit that fits most failures is their likeliest cause.
    while fitting := Counter(e for c in cases for e in dict.fromkeys(a.edit for a in c.anchors)):
        [(edit, _)] = fitting.most_common(1)
        explained = [case for case in cases if _anchor_in(edit, case)]
        cases = [case for case in cases if not _anchor_in(edit, case)]
        yield _finding(scope, explained, edit)
    unplaced = defaultdict(list)
    for case in cases:
        unplaced[_root_cause(case.failure)].append(case)
    for group in unplaced.values():
        yield _finding(scope, group, None)


def _anchor_in(edit: ChangedLines | None, case: _Case) -> Anchor | None:
    return next((anchor for anchor in case.anchors if anchor.edit == edit), None)


def _finding(scope: Scope, cases: Sequence[_Case], edit: ChangedLines | None) -> Finding:
    cases = sorted(cases, key=_least_telling_last)
    cell, first, anchor = cases[0].cell, cases[0].failure, _anchor_in(edit, cases[0])
    tests = list(dict.fromkeys(case.failure.test for case in cases))
    cell_ids = list(dict.fromkeys(case.cell.id for case in cases))
    circumstances = [
        *([f"rank {first.rank}"] if first.rank is not None else []),
        *([f"seed {first.seed}"] if first.seed is not None else []),
        *(["GPUs emulated"] if cell.emulated else []),
    ]
    sentences = [
        f"{code(first.test, 100)} fails in {code(cell.id)}"
        + (f" ({', '.join(circumstances)})." if circumstances else "."),
        code(first.error, 400) + (f" at {code(first.statement)}." if first.statement else "."),
    ]
    if len(cases) > 1:
        others = listing([code(test, 80) for test in tests[1:]], limit=8)
        cells = listing([code(cell_id) for cell_id in cell_ids], limit=4)
        many = f"{count(len(tests), 'test')} in {cells} {'fails' if len(tests) == 1 else 'fail'}"
        sentences.append(f"In all, {many}{f', among them {others}' if others else ''}.")
    proven = _EVIDENCE.get(cell.cause or Cause.UNKNOWN)
    sentences.append(proven or f"It may not be this change's fault: {cell.doubt.rstrip('.')}.")
    sentences += filter(None, [_rivals(scope, (a for a in cases[0].anchors if a.edit != edit))])
    origin = scope.change.origin
    command = reproduction(origin.target.sha, origin.head.sha, cell.id, first.seed)
    sentences.append(f"Reproduce it with {code(command, 500)}.")
    return Finding(
        rule=RULE,
        category=Category.FAILURE,
        level=Level.ERROR if cell.is_blamed else Level.WARNING,
        path=anchor.edit.path if anchor else first.path or cell.file or scope.config.paths.package,
        line=anchor.line if anchor else first.line,
        message=" ".join(sentences),
        identity=f"in {edit.function}" if edit else _root_cause(first),
        detail=first.detail,
        in_diff=anchor is not None,
        evidence=Basis.MEASURED,
    )


def _least_telling_last(case: _Case) -> tuple[bool, ...]:
    cell = case.cell
    is_ambiguous = len(case.anchors) > 1
    return not cell.is_blamed, cell.cause is not Cause.NEW, cell.emulated, is_ambiguous


def reproduction(target: str, head: str, cell_id: str, seed: int | None) -> str:
    words = ["kvbot", "review", "--base", target[:12], "--head", head[:12], "--only", cell_id]
    return shlex.join([*words, *([] if seed is None else ["--seed", str(seed)]), "--no-cache"])


def _root_cause(failure: Failure) -> str:
    """The error's type and words, without the statements that led to it."""
    return f"{failure.error_type}|{failure.error_pattern or failure.path}"


def build_finding(scope: Scope, problem: str, log: str) -> Finding:
    error = compiler_error(log)
    failure = Failure("build", problem, problem, native=error.frames if error else ())
    anchors = Anchors(scope).candidates(failure, "")
    cause = error.words if error else cause_in(log)
    said = f"The {'compiler' if error else 'log'} says {code(cause)}." if cause else ""
    sentences = (f"This change does not build, and the base does: {problem}.", said)
    return Finding(
        rule=BUILD_RULE,
        category=Category.FAILURE,
        level=Level.ERROR,
        path=anchors[0].edit.path if anchors else scope.change.files[0].path,
        line=anchors[0].line if anchors else None,
        message=" ".join(filter(None, (*sentences, _rivals(scope, anchors[1:])))),
        detail=error.detail if error else tail(log, 25),
        in_diff=bool(anchors),
        evidence=Basis.MEASURED,
    )


def _rivals(scope: Scope, others: Iterable[Anchor]) -> str:
    found = (scope.change.place_at_head(other.edit.path, other.line) for other in others)
    places = list(dict.fromkeys(code(f"{path}:{line}") for path, line in found))
    many = (
        f"changes at {listing(places, limit=4)} fit"
        if places[1:]
        else f"change at {listing(places)} fits"
    )
    return f"It may not be this line: the {many} equally well." if places else ""
