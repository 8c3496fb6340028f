"""Turns failed cells into findings: one for each cause, however many tests it breaks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from checks.model import Category, Cause, CellResult, Failure, Finding, Level
from checks.phrases import code, listing

RULE = "test-failure"
_EVIDENCE = {
    Cause.NEW: "It failed again when retried, and the merge base does not fail this way.",
    Cause.INTERMITTENT: (
        "It passed on a retry, but the merge base does not fail this way, so it may be a new race."
    ),
    Cause.UNKNOWN: "A fault of the runner kept it from finding out whose failure this is.",
}
_UNBUILT = (
    "The library it ran on lacks this change's C++, so the failure may vanish once that is built."
)


def failure_findings(cells: Iterable[CellResult]) -> Iterator[Finding]:
    groups: dict[tuple[str, Cause, bool], list[tuple[CellResult, Failure]]] = defaultdict(list)
    for cell in cells:
        if cell.outcome.is_failure and cell.cause and cell.cause is not Cause.PREEXISTING:
            for failure in cell.failures:
                groups[_root_cause(failure), cell.cause, cell.required].append((cell, failure))
    for (root_cause, cause, blocks), members in groups.items():
        cell, first = members[0]
        tests = [code(test, 80) for test in dict.fromkeys(f.test for _, f in members)]
        cell_ids = [code(cell_id) for cell_id in dict.fromkeys(c.id for c, _ in members)]
        yield Finding(
            rule=RULE,
            category=Category.FAILURE,
            level=Level.ERROR if blocks else Level.WARNING,
            path=first.path or cell.file,
            line=first.line,
            message=(
                f"{listing(tests, limit=12)} {'fails' if len(tests) == 1 else 'fail'}. "
                f"{code(first.error)} in {listing(cell_ids, limit=4)}. "
                f"{_EVIDENCE[cause] if blocks else _UNBUILT}"
            ),
            identity=f"{cause}|{root_cause}",
            detail=first.detail,
        )


def _root_cause(failure: Failure) -> str:
    """The error's type and words, without the statements that led to it."""
    kind, _, rest = failure.signature.partition("|")
    words = rest.partition("|")[0]
    return f"{kind}|{words or failure.path}"
