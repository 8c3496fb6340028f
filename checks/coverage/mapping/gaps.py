"""What a change leaves unchecked, and the words for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checks.analysis.subject import Subject
from checks.coverage.generation.recipes import Recipe
from checks.coverage.mapping.added import AddedTest
from checks.coverage.mapping.touches import MappedEdit
from checks.model.behaviours import Behaviour, CoverageState, Data, MapEntry
from checks.model.phrases import code, listing
from checks.rules.registry import CANNOT_FAIL, LOST, UNCHECKED

_KEYS = {Data.SMALL: "small dense", Data.LARGE: "large dense", Data.SPARSE: "sparse"}


@dataclass(frozen=True)
class CoverageGap:
    """Something that a change leaves unchecked, before it becomes a finding.

    A test for it should check `behaviours`. `span` holds the lines that it is about.
    """

    rule: str
    path: str
    line: int | None
    identity: str
    message: str
    behaviours: tuple[Behaviour, ...]
    span: range = range(0)


def unchecked_gaps(found: Sequence[tuple[MappedEdit, Sequence[MapEntry]]]) -> Iterator[CoverageGap]:
    """Each edit comes with the entries of one size, none of them checked."""
    groups: dict[object, list[tuple[MappedEdit, Sequence[MapEntry]]]] = {}
    for touch, entries in found:
        groups.setdefault(_test_for(entries[0].behaviour), []).append((touch, entries))
    for group in groups.values():
        touch = group[0][0]
        wanted = tuple(dict.fromkeys(entries[0].behaviour for _, entries in group))
        edited = listing(_unique(code(t.edit.where or t.path) for t, _ in group), limit=3)
        entries = [entry for _, own in group for entry in own]
        stores = _unique(code(entry.store) for entry in entries)
        where = f" on {listing(stores, last='or')}" if len(stores) < 4 else ""
        message = (
            f"No test checks {_described(wanted, 'or')}{where}. This change edits {edited}. "
            f"{_what_runs(entries)}"
        )
        identity = f"{wanted[0].operation}|{wanted[0].store}"
        yield CoverageGap(
            UNCHECKED, touch.path, touch.edit.lines.start, identity, message, wanted, touch.span
        )


def lost_gaps(
    subject: Subject, lost: Sequence[tuple[MapEntry, MapEntry, str]]
) -> Iterator[CoverageGap]:
    """Each has its entry at the head, the one at the base, and the file that checked it there."""
    groups: dict[object, list[tuple[MapEntry, MapEntry, str]]] = {}
    for loss in sorted(
        lost, key=lambda loss: (loss[0].data is Data.SPARSE, loss[0].operation != "push")
    ):
        groups.setdefault(_test_for(loss[0].behaviour), []).append(loss)
    for group in groups.values():
        wanted = tuple(now.behaviour for now, _, _ in group)
        _, before, old_path = group[0]
        tests = listing(_unique(code(then.test or then.cell) for _, then, _ in group), limit=3)
        message = (
            f"This change loses the check of {_described(wanted, 'and')} on {code(before.store)}. "
            f"At the base, {tests} failed when the result was corrupted. "
            f"{_what_runs([now for now, _, _ in group])}"
        )
        path, line = _place_of_loss(subject, old_path, before.test)
        yield CoverageGap(
            LOST, path, line, f"{before.operation}|{before.store}|{before.data}", message, wanted
        )


def cannot_fail_gap(test: AddedTest) -> CoverageGap:
    reads = test.dense_reads
    wanted = tuple(b for b in reads if _test_for(b) == _test_for(reads[0]))
    results = listing(_unique(code(behaviour.operation) for behaviour in reads))
    message = (
        f"{code(test.name or test.path)} cannot fail on a wrong result. It still passed when every "
        f"value from {results} was corrupted. Compare the values with what they should be."
    )
    return CoverageGap(
        CANNOT_FAIL, test.path, test.span.start, test.name, message, wanted, test.span
    )


def _test_for(behaviour: Behaviour) -> object:
    return Recipe.covering(behaviour)


def _unique(texts: Iterator[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _described(behaviours: Sequence[Behaviour], joint: str) -> str:
    """Such as: `push` of small dense or large dense keys."""
    by_operation: dict[str, list[str]] = {}
    for behaviour in behaviours:
        by_operation.setdefault(behaviour.operation, []).append(_KEYS[behaviour.data])
    by_keys: dict[str, list[str]] = {}
    for operation, keys in by_operation.items():
        kinds = "dense" if len(set(keys)) > 1 else keys[0]
        by_keys.setdefault(kinds, []).append(code(operation))
    parts = [f"{listing(names, last=joint)} of {kinds} keys" for kinds, names in by_keys.items()]
    return f", {joint} ".join(parts)


def _what_runs(entries: Sequence[MapEntry]) -> str:
    if ran := next((entry for entry in entries if entry.state is CoverageState.EXERCISED), None):
        who = f"{code(ran.test)} in {code(ran.cell)}" if ran.test else code(ran.cell)
        return f"{who} makes such a call, and still passed when its result was corrupted."
    if all(entry.data is Data.LARGE for entry in entries):
        return "No test makes that call with an array above the store's size bound."
    return "No test makes such a call."


def _place_of_loss(subject: Subject, old_path: str, test: str) -> tuple[str, int | None]:
    """The changed line that is nearest to where the test was."""
    change, name = subject.change, test.partition("[")[0].rpartition("::")[2]
    tests = [file for file in subject.scope.files if subject.scope.is_test(file.path)]
    file = next((f for f in tests if f.old_path == old_path), tests[0] if tests else None)
    if file is None or file.new_path is None:
        return (file.path if file else old_path), None
    before = subject.base.file(file.old_path)
    node = next((n for n in before.suite.tests if n.name == name), None) if before else None
    start, stop = (node.lineno, node.end_lineno or node.lineno) if node else (0, 0)
    hunks = change.hunks(file)
    last = len((change.head.read(file.path) or b"").splitlines())
    if not hunks or not last:
        return file.path, None
    hunk = min(hunks, key=lambda h: max(0, start - h.old.stop, h.old.start - stop))
    return file.path, min(last, hunk.new.start)
