"""Finds the untouched files that use something whose definition changed."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from checks.analysis.module import FunctionNode, Module, is_star
from checks.analysis.native import VARIABLE
from checks.analysis.project import Project
from checks.analysis.scope import MAX_SOURCE_BYTES, NATIVE_SUFFIXES, Scope, uses_kvstore
from checks.change.diff import ChangedFile

_WORD = re.compile(rb"\w+")
_NATIVE_NAME = re.compile(rf'\bMX\w+(?=\s*\()|{VARIABLE.pattern}|(?<=")\w+(?=")'.encode())


def dependants(scope: Scope, base: Project, head: Project) -> list[str]:
    names: set[str] = set()
    for file in scope.files:
        if file.old_path and file.old_path.endswith(".py"):
            names.update(_withdrawn_python_names(file, base, head))
        elif file.path.endswith(NATIVE_SUFFIXES) and (
            "c_api" in file.path or file in scope.implementation
        ):
            names.update(_withdrawn_native_names(file, scope))
    if not names:
        return []
    words = {name.encode() for name in names}
    return [
        path
        for path, content in head.own_files.items()
        if uses_kvstore(path, content) and not words.isdisjoint(_WORD.findall(content))
    ]


def _withdrawn_python_names(file: ChangedFile, base: Project, head: Project) -> set[str]:
    assert file.old_path
    old = base.module(file.old_path)
    new = head.module(file.old_path) if file.new_path == file.old_path else None
    if old is None:
        return set()
    before, after = set(_offers(old)), set(_offers(new)) if new else set()
    names = {name for name, _ in before - after}
    path = PurePosixPath(file.old_path)
    if new is None or "*" in names or "__all__" in names:
        names.add(path.parent.name if path.stem == "__init__" else path.stem)
        names.update(name for name, _ in before)
    return names


def _offers(module: Module, holder: ast.ClassDef | None = None) -> Iterator[tuple[str, str]]:
    """Each name that others can use, with whatever of its definition they depend on."""
    prefix = f"{holder.name}." if holder else ""
    for name, bindings in module.namespace(holder or module.tree).bindings.items():
        for node in bindings:
            form = ""
            if isinstance(node, FunctionNode):
                form = " ".join(map(ast.unparse, (node.args, *node.decorator_list)))
            elif isinstance(node, ast.ClassDef):
                form = " ".join(map(ast.unparse, (*node.bases, *node.decorator_list)))
                yield from _offers(module, node)
            elif isinstance(node, ast.alias):
                form = f"{getattr(module.parent(node), 'module', '')}.{node.name}"
                if is_star(node):
                    # Whoever used this module's name may have used what it passed on.
                    yield PurePosixPath(module.path).parent.name, form
            elif name == "__all__":
                form = ast.unparse(module.statement(node))
            yield holder.name if holder and name == "__init__" else name, prefix + form
    if holder:
        text = "\n".join(module.source.lines[holder.lineno : holder.end_lineno])
        yield from ((name, prefix) for name in re.findall(r"\bself\.(\w+)\s*=[^=]", text))


def _withdrawn_native_names(file: ChangedFile, scope: Scope) -> set[str]:
    sides = ((scope.change.base, file.old_path), (scope.change.head, file.new_path))
    old, new = (
        set(_NATIVE_NAME.findall(commit.read(path or "", MAX_SOURCE_BYTES) or b""))
        for commit, path in sides
    )
    return {name.decode() for name in old - new}
