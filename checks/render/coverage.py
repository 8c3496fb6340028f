"""The coverage map, for a terminal and as Markdown."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from checks.model.behaviours import (
    CoverageMap,
    CoverageState,
    Data,
    Family,
    MapEntry,
    Trait,
    TraitEntry,
)
from checks.model.phrases import code, count, listing
from checks.mxnet.facts import OPERATIONS
from checks.render.markup import folded, prose, within

_MARKS = {
    CoverageState.CHECKED: "✓",
    CoverageState.EXERCISED: "~",
    CoverageState.MISSING: "✗",
    CoverageState.UNMEASURED: "?",
}
_NO_SUCH_BEHAVIOUR = "·"
_TRAITS = {
    Trait.FLOAT16: "float16",
    Trait.FLOAT64: "float64",
    Trait.INTEGERS: "integers",
    Trait.FEW_DEVICES: "2 to 4 devices",
    Trait.MANY_DEVICES: "5 or more devices",
    Trait.ONE_AXIS: "1 axis",
    Trait.FEW_AXES: "3 or 4 axes",
    Trait.MANY_AXES: "5 or more axes",
    Trait.KEY_LIST: "a list of keys",
    Trait.UNSORTED_KEYS: "unsorted keys",
    Trait.OPTIMIZER: "an optimizer",
    Trait.OPTIMIZER_STATE: "optimizer state",
    Trait.MULTI_PRECISION: "multi-precision",
    Trait.LOADED_STATE: "loaded state",
    Trait.DEFAULT_THRESHOLD: "2bit by default",
    Trait.OWN_THRESHOLD: "2bit with a threshold",
    Trait.ONE_BIT: "1bit",
    Trait.TRAINER: "a Trainer",
}
_FOLDED_TRAITS = {
    CoverageState.CHECKED: "Checked with",
    CoverageState.MISSING: "No test runs a call with",
}
LEGEND = (
    "Each cell of a store reads: dense small, dense large, sparse. "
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
    lines = [headline(coverage)]
    for rows in map_tables(coverage):
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += [""] * (len(lines) > 1)
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return lines


def map_remarks(coverage: CoverageMap) -> list[str]:
    return [*_explanations(coverage), *_changes(coverage)]


def map_markdown(coverage: CoverageMap) -> str:
    """What the change gained and lost stays in sight. The tables fold away."""
    tables = [_markdown_table(*rows) for rows in map_tables(coverage)]
    explained = within(map(prose, _explanations(coverage)), _BUDGET // 2)
    changes = within(map(prose, _changes(coverage)), _BUDGET // 2)
    body = "\n\n".join(filter(None, (*tables, explained)))
    return "\n\n".join(filter(None, (changes, body and folded(headline(coverage), body))))


def map_tables(coverage: CoverageMap) -> list[list[list[str]]]:
    """That of the stores and that of the traits, each with its header, if it has any row."""
    return [
        rows for rows in (map_rows(coverage.behaviours), _trait_rows(coverage.traits)) if rows[1:]
    ]


def map_rows(entries: Sequence[MapEntry]) -> list[list[str]]:
    """A store of which nothing is known, or which no test runs, gets no row."""
    marks = {(e.store, e.operation, e.data): _MARKS[e.state] for e in entries}
    unrun = _unrun_stores(entries)
    known = (e.store for e in entries if e.state is not CoverageState.UNMEASURED)
    stores = [store for store in dict.fromkeys(known) if store not in unrun]
    operations = [name for name in OPERATIONS if any(e.operation == name for e in entries)]

    def cell(store: str, operation: str) -> str:
        return " ".join(marks.get((store, operation, data), _NO_SUCH_BEHAVIOUR) for data in Data)

    rows = [[store, *(cell(store, operation) for operation in operations)] for store in stores]
    return [["store", *operations], *rows]


def _unrun_stores(entries: Sequence[MapEntry]) -> list[str]:
    others = {entry.store for entry in entries if entry.state is not CoverageState.MISSING}
    return [store for store in dict.fromkeys(e.store for e in entries) if store not in others]


def _states_by_trait(entries: Sequence[TraitEntry]) -> dict[Trait, set[CoverageState]]:
    return {e.trait: {other.state for other in entries if other.trait is e.trait} for e in entries}


def _trait_rows(entries: Sequence[TraitEntry]) -> list[list[str]]:
    """A trait with one state throughout is left to a remark, unless it runs unnoticed."""
    marks = {(entry.trait, entry.family): _MARKS[entry.state] for entry in entries}
    rows = [
        [_TRAITS[trait], *(marks.get((trait, family), _NO_SUCH_BEHAVIOUR) for family in Family)]
        for trait, states in _states_by_trait(entries).items()
        if len(states) > 1 or CoverageState.EXERCISED in states
    ]
    return [["calls with", *(family.replace("_", " ") for family in Family)], *rows]


def _markdown_table(header: Sequence[str], *rows: Sequence[str]) -> str:
    lines = [
        f"| {' | '.join(header)} |\n{'|---' * len(header)}|",
        *(
            f"| {prose(code(name), in_table=True)} | {' | '.join(f'`{c}`' for c in cells)} |"
            for name, *cells in rows
        ),
    ]
    return within(lines, _BUDGET, separator="\n", noun="more stores")


def _trait_remarks(entries: Sequence[TraitEntry]) -> Iterator[str]:
    def named(traits: Iterable[Trait], last: str = "and") -> str:
        return listing([_TRAITS[t] for t in dict.fromkeys(traits)], limit=len(Trait), last=last)

    states = _states_by_trait(entries)
    for state, words in _FOLDED_TRAITS.items():
        if alike := [trait for trait in states if states[trait] == {state}]:
            yield f"{words} {named(alike, 'or' if state.is_gap else 'and')}."
    if emulated := [e.trait for e in entries if e.emulated and e.state is CoverageState.CHECKED]:
        yield f"Checked only with GPUs mapped to CPUs: calls with {named(emulated)}."
    if unmeasured := [entry for entry in entries if entry.state is CoverageState.UNMEASURED]:
        reasons = Counter(entry.reason.rstrip(".") for entry in unmeasured)
        why = f"{'mostly, ' * (len(reasons) > 1)}{reasons.most_common(1)[0][0]}"
        yield f"Unmeasured with {named(entry.trait for entry in unmeasured)}: {why}."


def _explanations(coverage: CoverageMap) -> Iterator[str]:
    entries = coverage.behaviours
    if map_tables(coverage):
        yield LEGEND
    if unrun := _unrun_stores(entries):
        yield f"No test runs {listing([code(store) for store in unrun], limit=12, last='or')}."
    yield from _trait_remarks(coverage.traits)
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


def _named(entries: Sequence[MapEntry]) -> str:
    groups: dict[tuple[str, Data], list[str]] = {}
    for entry in entries:
        groups.setdefault((entry.store, entry.data), []).append(code(entry.operation))
    parts = [
        f"{listing(names, limit=6)} on {code(store)} ({data.replace('_', ' ')})"
        for (store, data), names in groups.items()
    ]
    return "; ".join([*parts[:8], *([f"and {len(parts) - 8} more"] if parts[8:] else [])])
