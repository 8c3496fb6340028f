"""The changed lines of kvstore that none of the repository's cells ran."""

from collections.abc import Iterable, Iterator

from checks.analysis.subject import Subject
from checks.model.behaviours import UnrunLines
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt


def unrun_native_lines(subject: Subject, attempts: Iterable[Attempt]) -> Iterator[UnrunLines]:
    """A process that is stopped writes no counts, so only a cell that passed must have them."""
    counted: dict[str, dict[int, bool]] = {}
    for attempt in attempts:
        if attempt.native_lines is None and attempt.outcome is Outcome.PASSED:
            return
        for path, lines in (attempt.native_lines or {}).items():
            own = counted.setdefault(path, {})
            own |= {line: ran or own.get(line, False) for line, ran in lines.items()}
    for path, lines in counted.items():
        if changed := sorted(n for n in subject.change.added_lines(path) if lines.get(n) is False):
            yield UnrunLines(path, tuple(changed))
