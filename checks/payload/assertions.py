"""Records which assertions of a cell's file held. A process can end well before it reaches any."""

from __future__ import annotations

import ast
import builtins
import hashlib
import os
import re
from collections import defaultdict
from typing import Any

from .recorder import Recorder

_MARK = "__kvbot_held__"
_CHECK_NAME = re.compile(r"_?(assert|check|verify|expect|compare|validate|raises$)", re.IGNORECASE)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def watch_assertions(file: str, is_script: bool, recorder: Recorder) -> None:
    """Stands in for `compile` until the file's turn, since pytest and runpy both go through it."""
    real, wanted, held = builtins.compile, os.path.realpath(file), set()

    def mark(index: int) -> None:
        if index not in held:
            held.add(index)
            recorder.record("held", index=index)

    def marking(
        source: Any,
        filename: Any,
        mode: str,
        flags: int = 0,
        dont_inherit: bool = False,
        optimize: int = -1,
        **more: Any,
    ) -> Any:
        __tracebackhide__ = True
        if isinstance(source, (str, bytes)) and os.path.realpath(filename) == wanted:
            builtins.compile = real
            marker = _Marker(real(source, filename, mode, ast.PyCF_ONLY_AST, True), is_script)
            source = marker.marked()
            recorder.record("assertions", found=marker.found)
        # This module's own `__future__` import must not be inherited.
        return real(source, filename, mode, flags, True, optimize, **more)

    setattr(builtins, _MARK, mark)
    builtins.compile = marking


class _Marker(ast.NodeTransformer):
    """Puts a call of the mark after each assertion, and after each call of what may hold one."""

    def __init__(self, tree: Any, is_script: bool) -> None:
        self._tree = tree
        self._is_script = is_script
        functions = [node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)]
        self._own = {function.name for function in functions}
        self._used = {_name(node) for node in ast.walk(tree)}
        self._helpers = self._find_helpers(functions)
        self._function = ""
        self.found: list[tuple[str, str, int, bool]] = []

    def marked(self) -> Any:
        return ast.fix_missing_locations(self.visit(self._tree))

    def visit(self, node: Any) -> Any:
        outer = self._function
        if isinstance(node, ast.expr) or (not outer and self._is_unused_helper(node)):
            return node
        is_direct = self._asserts(node)
        is_helper = not self._helpers.isdisjoint(map(_name, _called(node)))
        if not (is_direct or is_helper or self._may_assert(node)):
            self._function = outer or (node.name if isinstance(node, _FUNCTIONS) else "")
            self.generic_visit(node)
            self._function = outer
            return node
        mark = ast.parse(f"{_MARK}({len(self.found)})").body[0]
        digest = hashlib.sha256(ast.dump(node).encode()).hexdigest()[:12]
        self.found.append((outer, digest, node.lineno, is_direct))
        for part in ast.walk(mark):
            ast.copy_location(part, node)
        self.generic_visit(node)
        # A script's `main()` may end by exiting, and what it runs has marks of its own.
        return [mark, node] if is_helper and not (outer or is_direct) else [node, mark]

    def _find_helpers(self, functions: list[Any]) -> set[str]:
        callers, helpers = defaultdict(set), []
        for function in functions:
            for node in ast.walk(function):
                if isinstance(node, ast.Call):
                    callers[_name(node.func)].add(function.name)
                if self._asserts(node) or self._may_assert(node):
                    helpers.append(function.name)
        for name in helpers:
            helpers += callers.pop(name, ())
        return set(helpers)

    def _asserts(self, node: ast.AST) -> bool:
        is_guard = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
        names = {*map(_name, _called(node))} - self._own
        return isinstance(node, ast.Assert) or is_guard or any(map(_CHECK_NAME.match, names))

    def _may_assert(self, node: ast.AST) -> bool:
        """A function of another file, called for its effect alone, may check anything."""
        names = (called.id for called in _called(node) if isinstance(called, ast.Name))
        return any(name not in self._own and not hasattr(builtins, name) for name in names)

    def _is_unused_helper(self, node: ast.AST) -> bool:
        """In a script, a function that is no longer called is more likely a test."""
        if not isinstance(node, _FUNCTIONS) or node.name in self._used:
            return False
        is_test = not _CHECK_NAME.match(node.name) if self._is_script else node.name[:4] == "test"
        return not is_test


def _called(node: ast.AST) -> list[ast.expr]:
    """What a statement calls for its effect."""
    values = [item.context_expr for item in node.items] if isinstance(node, ast.With) else []
    values += [node.value] if isinstance(node, ast.Expr) else []
    return [value.func for value in values if isinstance(value, ast.Call)]


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")
