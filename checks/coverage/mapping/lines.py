"""The changed lines of kvstore that none of the repository's cells ran."""

import ast
from collections.abc import Iterable, Iterator

from checks.analysis.python.suite import line_span
from checks.analysis.subject import Subject
from checks.coverage.mapping.survey import CoverageSurvey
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


def unrun_lines(subject: Subject, survey: CoverageSurvey) -> tuple[UnrunLines, ...] | None:
    """None unless some cell ran, and every cell that did left a record of its lines."""
    traced = [survey.attempt(w) for w in survey.affected if w.cell.trial.traced]
    ran = [attempt for attempt in traced if attempt.seen or attempt.outcome is not Outcome.NOT_RUN]
    records = [a.seen.unrun for a in ran if a.seen and a.seen.unrun is not None]
    if not records or len(records) < len(ran):
        return None
    found = []
    for path in subject.changed_paths:
        file = subject.head.file(path)
        if file and all(path in record for record in records):
            unrun = set.intersection(*(set(record[path]) for record in records))
            unrun -= {n for node in ast.walk(file.module.tree) for n in _destructor_lines(node)}
            lines = {
                n for span in _statements(file.module.tree) if span.start in unrun for n in span
            }
            if changed := sorted(lines & subject.change.added_lines(path)):
                found.append(UnrunLines(path, tuple(changed)))
    return tuple(found)


def _destructor_lines(node: ast.AST) -> range:
    """A store that lives to the end is destroyed after the record is closed."""
    return line_span(node) if getattr(node, "name", "") == "__del__" else range(0)


def _statements(tree: ast.Module) -> Iterator[range]:
    """The lines of each statement, without those of its block."""
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            block = getattr(node, "body", None)
            last = max(node.lineno, block[0].lineno - 1) if block else node.end_lineno
            yield range(node.lineno, (last or node.lineno) + 1)
