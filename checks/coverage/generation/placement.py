"""Where in its file a generated test goes."""

import ast
import re
from collections.abc import Sequence

from checks.analysis.python.source import parse_source
from checks.analysis.python.suite import main_block
from checks.model.behaviours import GeneratedTest

Insertion = tuple[int, str]


def insertions(content: bytes | None, test: GeneratedTest) -> list[Insertion]:
    """Byte offsets, and the text for each. The test goes last, but before a main block."""
    if content is None:
        return [(0, f"{test.header}{test.source}{test.footer}")]
    lines, main = content.splitlines(keepends=True), _main_block(content)
    index = _first_line(main, lines) - 1 if main else len(lines)
    source = f"{test.source}\n\n" if main else test.source
    found = [(len(b"".join(lines[:index])), _gap(lines[:index]) + source)]
    if main and (call := _last_listed_test(main)):
        before = lines[: call.end_lineno]
        indent = lines[call.lineno - 1][: call.col_offset].decode()
        found.append((len(b"".join(before)), f"{_gap(before, 0)}{indent}{test.name}()\n"))
    newline = "\r\n" if lines and lines[0].endswith(b"\r\n") else "\n"
    return [(offset, text.replace("\n", newline)) for offset, text in found]


def with_test(content: bytes | None, test: GeneratedTest) -> bytes:
    result = content or b""
    for offset, text in reversed(insertions(content, test)):
        result = result[:offset] + text.encode() + result[offset:]
    return result


def defines(content: bytes | None, name: str) -> bool:
    return bool(re.search(rb"\bdef\s+%s\b" % name.encode(), content or b""))


def lists_its_tests(content: bytes) -> bool:
    """Whether the file's main block calls each test by name, and so with no parameters."""
    main = _main_block(content)
    return bool(main and _last_listed_test(main))


def suggestion(content: bytes, line: int, test: GeneratedTest) -> str | None:
    """What the line could become to add the test, if it lies between top-level statements."""
    tree, lines, main = parse_source(content).tree, content.splitlines(True), _main_block(content)
    if tree is None or b"\r" in content or not 0 < line <= len(lines):
        return None
    if main and (line >= main.lineno or _last_listed_test(main)):
        return None
    text, source = lines[line - 1].decode(errors="replace").rstrip("\n"), test.source.rstrip("\n")
    spans = [range(_first_line(node, lines), (node.end_lineno or 0) + 1) for node in tree.body]
    # Nothing may come before a docstring or a `__future__` import, or between imports.
    imports = [n.end_lineno or 0 for n in tree.body if isinstance(n, ast.Import | ast.ImportFrom)]
    if line <= max(imports, default=1):
        return None
    if any(line == span.start for span in spans):
        return f"{source}\n\n\n{text}"
    if all(line not in span[:-1] for span in spans):
        return f"{text}\n\n\n{source}" if text.strip() else f"\n\n{source}\n"
    return None


def _gap(before: Sequence[bytes], blank_lines: int = 2) -> str:
    if before and not before[-1].endswith((b"\n", b"\r")):
        return "\n" * (blank_lines + 1)
    blank = next((n for n, line in enumerate(reversed(before)) if line.strip()), blank_lines)
    return "\n" * max(0, blank_lines - blank)


def _first_line(node: ast.stmt, lines: Sequence[bytes]) -> int:
    """With its decorators, and the comments right above it."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    while first > 1 and lines[first - 2].startswith(b"#") and b'"""' not in lines[first - 2]:
        first -= 1
    return int(first)


def _main_block(content: bytes) -> ast.If | None:
    tree = parse_source(content).tree
    return main_block(tree) if tree else None


def _last_listed_test(main: ast.If) -> ast.stmt | None:
    """A main block that calls its tests one by one must call the new one too."""
    calls = [
        statement
        for statement in main.body
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
        if getattr(statement.value.func, "id", "").startswith("test")
    ]
    return calls[-1] if calls and main.body[0].lineno > main.lineno else None
