"""The coverage map, for a terminal and as Markdown."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from checks.behaviours import CoverageMap, CoverageState, Data, MapEntry
from checks.mxnet_facts import OPERATIONS
from checks.phrases import code, count, listing
from checks.render.markup import folded, prose, within

_MARKS = {
    CoverageState.CHECKED: "✓",
    CoverageState.EXERCISED: "~",
    CoverageState.MISSING: "✗",
    CoverageState.UNMEASURED: "?",
}
_NO_SUCH_BEHAVIOUR = "·"
_LEGEND = (
    "Each cell reads: dense small, dense large, sparse. "
    f"{_MARKS[CoverageState.CHECKED]} a test fails when the result is corrupted; "
    f"{_MARKS[CoverageState.EXERCISED]} it runs, and no test notices; "
    f"{_MARKS[CoverageState.MISSING]} no test runs it; "
    f"{_MARKS[CoverageState.UNMEASURED]} unmeasured; {_NO_SUCH_BEHAVIOUR} does not apply."
)
_BUDGET = 5_000


def headline(coverage: CoverageMap) -> str:
    return f"Coverage: {tally(coverage)}"


def tally(coverage: CoverageMap) -> str:
    numbers = Counter(entry.state for entry in coverage.behaviours)
    parts = [f"{numbers[state]} {state}" for state in CoverageState if numbers[state]]
    return ", ".join(parts) or "no test moves data through a store"


def map_lines(coverage: CoverageMap) -> list[str]:
    rows = map_rows(coverage.behaviours)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if rows[1:] else []
    return [headline(coverage), *table]


def map_remarks(coverage: CoverageMap) -> list[str]:
    return [*_explanations(coverage.behaviours), *_changes(coverage)]


def map_markdown(coverage: CoverageMap) -> str:
    """What the change gained, lost and left unrun stays in sight. The table folds away."""
    header, *rows = map_rows(coverage.behaviours)
    lines = [
        f"| {' | '.join(header)} |\n{'|---' * len(header)}|",
        *(
            f"| {prose(code(store), in_table=True)} | {' | '.join(f'`{c}`' for c in cells)} |"
            for store, *cells in rows
        ),
    ]
    table = within(lines, _BUDGET, separator="\n", noun="more stores") if rows else ""
    explained = within(map(prose, _explanations(coverage.behaviours)), _BUDGET // 2)
    changes = within(map(prose, _changes(coverage)), _BUDGET // 2)
    body = "\n\n".join(filter(None, (table, explained)))
    return "\n\n".join(filter(None, (changes, body and folded(headline(coverage), body))))


def map_rows(entries: Sequence[MapEntry]) -> list[list[str]]:
    """A store of which nothing is known gets no row."""
    marks = {(e.store, e.operation, e.data): _MARKS[e.state] for e in entries}
    stores = dict.fromkeys(e.store for e in entries if e.state is not CoverageState.UNMEASURED)
    operations = [name for name in OPERATIONS if any(e.operation == name for e in entries)]

    def cell(store: str, operation: str) -> str:
        return " ".join(marks.get((store, operation, data), _NO_SUCH_BEHAVIOUR) for data in Data)

    rows = [[store, *(cell(store, operation) for operation in operations)] for store in stores]
    return [["store", *operations], *rows]


def _explanations(entries: Sequence[MapEntry]) -> Iterator[str]:
    if any(entry.state is not CoverageState.UNMEASURED for entry in entries):
        yield _LEGEND
    if emulated := [e for e in entries if e.emulated and e.state is CoverageState.CHECKED]:
        yield f"Checked only with GPUs mapped to CPUs: {_named(emulated)}."
    reasons: dict[str, list[str]] = {}
    for entry in entries:
        if entry.state is CoverageState.UNMEASURED:
            reasons.setdefault(entry.reason, []).append(code(entry.store))
    for reason, stores in list(reasons.items())[:8]:
        where = listing(list(dict.fromkeys(stores)))
        yield f"Unmeasured on {where} ({len(stores)}): {reason.rstrip('.')}."
    if len(reasons) > 8:
        yield f"The JSON report gives {count(len(reasons) - 8, 'more reason')}."


def _changes(coverage: CoverageMap) -> Iterator[str]:
    if gained := [entry for entry in coverage.behaviours if entry.is_gained]:
        yield f"Newly checked: {_named(gained)}."
    if lost := [entry for entry in coverage.behaviours if entry.is_lost]:
        yield f"No longer checked: {_named(lost)}."
    for file in coverage.unrun_lines or ():
        spans = listing(list(_spans(file.lines)), limit=20)
        yield f"Changed lines of {code(file.path)} that no test ran here: {spans}."


def _named(entries: Sequence[MapEntry]) -> str:
    groups: dict[tuple[str, Data], list[str]] = {}
    for entry in entries:
        groups.setdefault((entry.store, entry.data), []).append(code(entry.operation))
    parts = [
        f"{listing(names, limit=6)} on {code(store)} ({data.replace('_', ' ')})"
        for (store, data), names in groups.items()
    ]
    return "; ".join([*parts[:8], *([f"and {len(parts) - 8} more"] if parts[8:] else [])])


def _spans(lines: Sequence[int]) -> Iterator[str]:
    for _, run in itertools.groupby(enumerate(lines), lambda pair: pair[1] - pair[0]):
        first, *rest = (line for _, line in run)
        yield f"{first} to {rest[-1]}" if rest else str(first)
