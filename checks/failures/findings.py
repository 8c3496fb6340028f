"""Turns failed cells into findings: one for each cause, however many tests it breaks."""

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from checks.analysis.scope import Scope
from checks.failures.anchors import Anchor, Anchors
from checks.failures.causes import Case, Group, by_cause, root_cause
from checks.model.behaviours import GeneratedTest
from checks.model.cells import Cell
from checks.model.failures import Failure
from checks.model.findings import BUILD_FAILURE, TEST_FAILURE, Basis, Category, Finding, Level
from checks.model.phrases import cause_in, code, count, listing
from checks.model.results import Cause, CellResult
from checks.outcomes.account import tail
from checks.outcomes.native import compiler_error

_EVIDENCE = {
    Cause.NEW: "It failed in every run, and the base does not.",
    Cause.INTERMITTENT: "It fails only now and then, but more often than the base: a new race.",
}


@dataclass(frozen=True)
class Offer:
    """A test that passes at the base and fails at the head, with the patch that adds it.

    `cell` runs it at the head.
    """

    test: GeneratedTest
    patch: str | None
    cell: Cell | None = None


def failure_findings(
    scope: Scope,
    cells: Iterable[CellResult],
    generated: Iterable[Finding] = (),
    offer_for: Callable[[Group], Offer | None] = lambda group: None,
    culprit: Callable[[Group, Offer | None], Anchor | None] = lambda group, offer: None,
) -> Iterator[Finding]:
    """`generated` are about tests that the bot wrote. Each joins the finding of its cause."""
    anchors = Anchors(scope)
    cases = [
        Case(cell, failure, anchors.candidates(failure, cell.file))
        for cell in cells
        if cell.outcome.is_failure and cell.cause not in (None, Cause.PREEXISTING)
        for failure in cell.failures
    ]
    cases += [Case(f, f.failure, anchors.candidates(f.failure, "")) for f in generated if f.failure]
    posted: set[str] = set()
    groups = by_cause(sorted(cases, key=_least_telling_last))
    for group, offer in _located(groups, offer_for, culprit):
        ran = [(c.source, c) for c in group.cases if isinstance(c.source, CellResult)]
        written = [case.source for case in group.cases if isinstance(case.source, Finding)]
        if written and not any(cell.is_blamed for cell, _ in ran):
            finding = _moved(written[0], group.anchor)
        else:
            finding = _named_apart(_finding(scope, group, ran), ran[0][1].failure, posted)
            offers = (Offer(f.test, f.patch) for f in written if f.test)
            finding = _with_offer(finding, offer or next(offers, None))
        posted.add(finding.fingerprint)
        merged = (f.fingerprint for f in written if f.fingerprint != finding.fingerprint)
        yield replace(finding, aliases=(*finding.aliases, *merged))


def _located(
    groups: Iterable[Group],
    offer_for: Callable[[Group], Offer | None],
    culprit: Callable[[Group, Offer | None], Anchor | None],
) -> Iterable[tuple[Group, Offer | None]]:
    """Groups that prove to be on one line become one."""
    found: dict[object, tuple[Group, Offer | None]] = {}
    for index, group in enumerate(groups):
        offer = offer_for(group)
        if anchor := culprit(group, offer):
            group = Group(group.cases, anchor)
        key = (group.anchor.edit.path, group.anchor.line) if group.anchor else index
        if key in found:
            first, earlier = found[key]
            group, offer = replace(first, cases=(*first.cases, *group.cases)), earlier or offer
        found[key] = group, offer
    return found.values()


def _moved(finding: Finding, anchor: Anchor | None) -> Finding:
    """Its fingerprint stays, though that holds its path."""
    if anchor is None:
        return finding
    kept = finding.fingerprint if anchor.edit.path != finding.path else finding.replaces
    return replace(finding, path=anchor.edit.path, line=anchor.line, in_diff=True, replaces=kept)


def _named_apart(finding: Finding, failure: Failure, taken: Collection[str]) -> Finding:
    """A function's first error is known by the function alone, so that its comment stays when the
    error changes. Once the first is mended, the second finds its own comment by the alias.
    """
    own = replace(finding, identity=f"{finding.identity}|{root_cause(failure)}")
    if finding.fingerprint not in taken:
        return replace(finding, aliases=(own.fingerprint,))
    is_alike = own.fingerprint in taken
    return replace(own, identity=f"{own.identity}|{len(taken)}") if is_alike else own


def _with_offer(finding: Finding, offer: Offer | None) -> Finding:
    if offer is None:
        return finding
    said = (
        f"The patch adds {code(offer.test.name)} to {code(offer.test.path)}, a test that passes "
        "at the base and fails here."
    )
    return replace(finding, message=f"{finding.message} {said}", test=offer.test, patch=offer.patch)


def _finding(scope: Scope, group: Group, ran: Sequence[tuple[CellResult, Case]]) -> Finding:
    cases, anchor = [case for _, case in ran], group.anchor
    cell, first, edit = ran[0][0], cases[0].failure, anchor and anchor.edit
    tests = list(dict.fromkeys(case.failure.test for case in cases))
    cell_ids = list(dict.fromkeys(result.id for result, _ in ran))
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
    if proven and cell.same_cause_as:
        proven = f"The base does not fail this way, and {code(cell.same_cause_as)} fails here too."
    sentences.append(proven or f"It may not be this change's fault: {cell.doubt.rstrip('.')}.")
    if anchor and anchor.undone is not None:
        undone = "line" if len(anchor.undone) == 1 else "part of the change"
        sentences.append(f"The failure goes away when this {undone} is undone.")
    else:
        rivals = (*group.rivals, *(other for other in cases[0].anchors if other.edit != edit))
        sentences += filter(None, [_rivals(scope, rivals)])
    origin = scope.change.origin
    command = reproduction(origin.target.sha, origin.head.sha, cell.id, first.seed)
    sentences.append(f"Reproduce it with {code(command, 500)}.")
    return Finding(
        rule=TEST_FAILURE,
        category=Category.FAILURE,
        level=Level.ERROR if cell.is_blamed else Level.WARNING,
        path=anchor.edit.path if anchor else first.path or cell.file or scope.config.paths.package,
        line=anchor.line if anchor else first.line,
        message=" ".join(sentences),
        identity=f"in {edit.function}" if edit else root_cause(first),
        detail=first.detail,
        in_diff=anchor is not None,
        evidence=Basis.MEASURED,
    )


def _least_telling_last(case: Case) -> tuple[bool, ...]:
    cell, is_ambiguous = case.source, len(case.anchors) > 1
    if isinstance(cell, Finding):
        return False, True, True, True, True
    is_retried = not cell.same_cause_as
    return (
        not cell.is_blamed,
        cell.cause is not Cause.NEW,
        cell.emulated,
        is_ambiguous,
        not is_retried,
    )


def reproduction(target: str, head: str, cell_id: str, seed: int | None) -> str:
    words = ["kvbot", "review", "--base", target[:12], "--head", head[:12], "--only", cell_id]
    return shlex.join([*words, *([] if seed is None else ["--seed", str(seed)]), "--no-cache"])


def build_finding(scope: Scope, problem: str, log: str) -> Finding:
    error = compiler_error(log)
    failure = Failure("build", problem, problem, native=error.frames if error else ())
    anchors = Anchors(scope).candidates(failure, "")
    cause = error.words if error else cause_in(log)
    said = f"The {'compiler' if error else 'log'} says {code(cause)}." if cause else ""
    sentences = (f"This change does not build, and the base does: {problem}.", said)
    return Finding(
        rule=BUILD_FAILURE,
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
