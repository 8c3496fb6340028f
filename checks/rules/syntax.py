"""Files that no longer parse, and conflict markers."""

import re
import sys
from collections.abc import Iterator

from checks.analysis.subject import Subject
from checks.model.phrases import code
from checks.rules.rule import Fault, python_rule

_MARKER = re.compile(rb"(<{7}|>{7})( |\r?$)")


def _first_marker(subject: Subject, path: str) -> int | None:
    """The first conflict marker that the change adds to a file."""
    content = subject.head.project.content(path) or b""
    lines = subject.head.lines(path) if b"<" * 7 in content or b">" * 7 in content else []
    marked = [number for number, line in enumerate(lines, 1) if _MARKER.match(line)]
    return (
        min(subject.change.added_lines(path).intersection(marked), default=None) if marked else None
    )


def _conflict_markers(subject: Subject) -> Iterator[Fault]:
    for path in (*subject.changed_paths, *subject.changed_native):
        if line := _first_marker(subject, path):
            message = "A merge conflict marker was committed. Resolve the conflict and remove it."
            yield Fault(path, line, "marker", message)


def _syntax_errors(subject: Subject) -> Iterator[Fault]:
    for path in subject.changed_paths:
        source = subject.head.project.source(path)
        if source is None or source.error is None or _first_marker(subject, path):
            continue
        old_path = subject.change.base_path(path)
        old = subject.base.project.source(old_path) if old_path else None
        is_python2 = source.tree is not None
        if old and old.error and (is_python2 or old.tree is None):
            continue
        # While MXNet supported Python 2, its examples could require it. Its own code could not.
        is_example = not (subject.scope.in_package(path) or subject.scope.is_test(path))
        project = subject.head.project
        may_be_python2 = project.supports_python2 and (is_example or not project.holds_mxnet)
        if is_python2 and old is None and may_be_python2:
            continue
        if is_python2 and (source.asks_for_python2 or max(project.pythons) < (3,)):
            continue
        # A later Python may accept what this one cannot parse.
        if not project.holds_mxnet and min(project.pythons) > sys.version_info[:2]:
            continue
        headline = (
            "This file parses only as Python 2." if is_python2 else "This file does not parse."
        )
        error = source.python2_error if old and old.error and source.python2_error else source.error
        message = f"{headline} Python says {code(error.message)}. Fix the syntax on this line."
        yield Fault(path, error.line, error.message, message)


CONFLICT_MARKER = python_rule(
    "conflict-marker", "A merge conflict marker is committed.", _conflict_markers
)
SYNTAX_ERROR = python_rule(
    "syntax-error", "A file that parsed, or a new one, does not.", _syntax_errors
)
