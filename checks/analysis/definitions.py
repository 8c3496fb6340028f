"""The tests that a file defines, as far as is needed to follow one through a change."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from checks.analysis.cpp.syntax import CppFile, text
from checks.analysis.python.comparison import STRICT, Ignoring, fingerprint, fingerprints
from checks.analysis.python.module import FunctionNode
from checks.analysis.python.source import parse_source
from checks.change.commit import TOO_LARGE, Commit, Unread
from checks.change.diff import Change

_CPP_LITERAL = re.compile(r'"(?:\\.|[^"\\])*"|\b\d[\w.]*|\b(?:true|false)\b')


def function_bodies(commit: Commit, paths: Iterable[str]) -> dict[str, frozenset[str]]:
    """The statements of each function by its name, without their literals.

    Of two functions with one name, the later counts. A file of the head that is too large gives
    none, so no test is taken to have moved there.
    """
    bodies: dict[str, frozenset[str]] = {}
    for path, content in commit.sources(paths).items():
        if content is TOO_LARGE:
            continue
        if path.endswith(".py"):
            nodes = (node for scope in _scopes(content) for node in scope)
            for node in nodes:
                if isinstance(node, FunctionNode):
                    bodies[node.name] = _numbered(fingerprints(node, STRICT | Ignoring.LITERALS))
        else:
            for test in CppFile(content).functions:
                if test.name in ("TEST", "TEST_F") and test.body:
                    name = ".".join(map(text, test.parameters.named_children))
                    code = (part for part in test.body.named_children if part.type != "comment")
                    shapes = (_CPP_LITERAL.sub("0", text(part)) for part in code)
                    bodies[name] = _numbered("".join(shape.split()) for shape in shapes)
    return bodies


def _numbered(statements: Iterable[str]) -> frozenset[str]:
    """Statements that differ only in a literal still count one by one."""
    counts = Counter(statements)
    return frozenset(f"{n} {statement}" for statement in counts for n in range(counts[statement]))


def written_functions(change: Change, path: str) -> frozenset[str]:
    """The functions and methods of a Python file that the change adds or edits."""
    if not (file := change.file_at(path)):
        return frozenset()
    before = _functions(change.base.source(file.old_path or ""))
    return frozenset(name for name, _ in _functions(change.head.source(path)) - before)


def _functions(content: bytes | Unread) -> set[tuple[str, str]]:
    nodes = () if content is TOO_LARGE else (n for scope in _scopes(content) for n in scope)
    return {(node.name, fingerprint(node)) for node in nodes if isinstance(node, FunctionNode)}


def shadowed_tests(content: bytes | Unread) -> Iterator[str]:
    """The tests whose names are taken by something later, which does not do all that they do."""
    if content is TOO_LARGE:
        # The review names the file as not read, and so cannot pass.
        return
    for scope in _scopes(content):
        defined: dict[str, FunctionNode | ast.ClassDef] = {}
        for node in scope:
            for name in _bound_by(node):
                earlier = defined.pop(name, None)
                if earlier and not set(fingerprints(earlier)) <= set(fingerprints(node)):
                    yield name
            if isinstance(node, FunctionNode | ast.ClassDef) and node.name.lower().startswith(
                "test"
            ):
                defined[node.name] = node


def _scopes(content: bytes) -> list[Sequence[ast.stmt]]:
    tree = parse_source(content).tree
    top = tree.body if tree else []
    return [top, *(node.body for node in top if isinstance(node, ast.ClassDef))]


def _bound_by(node: ast.stmt) -> list[str]:
    if isinstance(node, FunctionNode | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name for alias in node.names]
    if not isinstance(node, ast.Assign):
        return []
    # `test_a = wrapped(test_a)` still runs it.
    used = {part.id for part in ast.walk(node.value) if isinstance(part, ast.Name)}
    return [t.id for t in node.targets if isinstance(t, ast.Name) and t.id not in used]
