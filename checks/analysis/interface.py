"""Finds the untouched files that use something whose definition changed."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from checks.analysis.cpp.native import VARIABLE
from checks.analysis.python.module import FunctionNode, Module, is_star
from checks.analysis.python.project import Project
from checks.change.diff import ChangedFile
from checks.change.scope import MAX_SOURCE_BYTES, NATIVE_SUFFIXES, Scope

_WORD = re.compile(rb"\w+")
_NATIVE_NAME = re.compile(rf'\bMX\w+\s*\([^;{{]*|{VARIABLE.pattern}|(?<=")\w+(?=")'.encode())


def dependants(scope: Scope, base: Project, head: Project) -> list[str]:
    names: set[str] = set()
    for file in scope.files:
        if file.old_path and file.old_path.endswith(".py"):
            if base.in_package(file.old_path) or _is_imported_by_a_user(file.old_path, head):
                names.update(_withdrawn_python_names(file, base, head))
        elif file.path.endswith(NATIVE_SUFFIXES) and (
            "c_api" in file.path or file in scope.implementation
        ):
            names.update(_withdrawn_native_names(file, scope))
    if not names:
        return []
    words = {name.encode() for name in names}
    users = head.kvstore_users.items()
    return [path for path, content in users if not words.isdisjoint(_WORD.findall(content))]


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem


def _is_imported_by_a_user(path: str, head: Project) -> bool:
    """Spares parsing. Within a package, a module may also be reached through its `__init__`."""
    folder = PurePosixPath(path).parent
    in_a_package = head.commit.has_file(f"{folder}/__init__.py")
    names = {_module_name(path), *([folder.name] if in_a_package else [])}
    return not head.imported_by_users.isdisjoint(names)


def _withdrawn_python_names(file: ChangedFile, base: Project, head: Project) -> set[str]:
    assert file.old_path
    old = base.module(file.old_path)
    new = head.module(file.old_path) if file.new_path == file.old_path else None
    if old is None:
        return set()
    before, after = set(_offers(old)), set(_offers(new)) if new else set()
    names = {name for name, _ in before - after}
    if new is None or "*" in names or "__all__" in names:
        names.add(_module_name(file.old_path))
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
                form += str(sorted(_tuple_sizes(module, node)))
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


def _tuple_sizes(module: Module, function: FunctionNode) -> set[int]:
    """Judged by the commas of `return` lines, which is far quicker than walking every body."""
    lines = module.source.lines[function.lineno : function.end_lineno]
    returns = (line for line in lines if line.lstrip().startswith("return"))
    return {line.count(",") for line in returns}


def _withdrawn_native_names(file: ChangedFile, scope: Scope) -> set[str]:
    sides = ((scope.change.base, file.old_path), (scope.change.head, file.new_path))
    old, new = (
        set(_NATIVE_NAME.findall(commit.read(path or "", MAX_SOURCE_BYTES) or b""))
        for commit, path in sides
    )
    return {word.decode() for name in old - new for word in _WORD.findall(name)[:1]}
