"""Where a file sets and removes environment variables."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from checks.analysis.file import PythonFile
from checks.analysis.python.module import last_name, position
from checks.analysis.python.values import constants


@dataclass(frozen=True)
class VariableWrite:
    """One place where a file sets or removes an environment variable.

    `value` is None for a removal. A `scoped` setting is undone by whatever made it.
    """

    node: ast.AST
    name: str
    value: ast.expr | None
    scoped: bool = False


def settings(file: PythonFile) -> list[VariableWrite]:
    text = file.module.source.text
    if "env" not in text.lower():
        return []
    found = [
        VariableWrite(node, str(name), value, scoped)
        for node, key, value, scoped in _writes(file)
        for name in constants(file.values(key)) or ()
    ]
    return sorted(found, key=lambda setting: position(setting.node))


def _writes(file: PythonFile) -> Iterator[tuple[ast.AST, ast.expr, ast.expr | None, bool]]:
    module = file.module
    for node in module.all(ast.Subscript):
        if not isinstance(node.ctx, ast.Load) and last_name(node.value) == "environ":
            yield node, node.slice, getattr(module.parent(node), "value", None), False
    for call in module.all(ast.Call):
        name, arguments = last_name(call), call.args
        on_environ = (
            isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "environ"
        )
        # `environment(...)` is MXNet's own context manager, and `EnvManager` was its forerunner.
        scoped = name in ("setenv", "environment", "EnvManager") or (
            name == "dict" and "environ" in ast.unparse(call)
        )
        if on_environ and name == "pop" and arguments:
            yield call, arguments[0], None, False
        elif scoped or name == "putenv" or (on_environ and name in ("setdefault", "update")):
            table = next(
                (argument for argument in arguments if isinstance(argument, ast.Dict)), None
            )
            if table:
                pairs = zip(table.keys, table.values, strict=True)
                yield from ((key, key, value, scoped) for key, value in pairs if key)
            elif len(arguments) == 2:
                yield call, arguments[0], arguments[1], scoped
