"""Finds the untouched files that use something whose definition changed."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from checks.analysis.cpp.native import VARIABLE
from checks.analysis.cpp.syntax import CppFile
from checks.analysis.python.import_graph import module_name
from checks.analysis.python.module import FunctionNode, Module, is_star
from checks.analysis.python.project import Project
from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.change.diff import ChangedFile


def dependants(scope: Scope, base: Project, head: Project) -> list[str]:
    names: set[str] = set()
    in_scope = {*scope.python, *scope.implementation}
    for side in (base, head):
        side.load(path for file in scope.files for path in file.paths if path.endswith(".py"))
    edited = [file.old_path for file in scope.files if (file.old_path or "").endswith(".py")]
    outside = {
        path: _import_names(path, head) for path in edited if path and not base.in_package(path)
    }
    imported = cache(lambda: head.imported_by_users(set().union(*outside.values())))

    def is_used(path: str) -> bool:
        return path not in outside or not imported().isdisjoint(outside[path])

    for file in scope.files:
        if file.old_path and file.old_path.endswith(".py"):
            # A file in scope is parsed anyway. For another, parsing is the dearer test.
            if file in in_scope or is_used(file.old_path):
                withdrawn = _withdrawn_python_names(file, base, head)
                if withdrawn and is_used(file.old_path):
                    names |= withdrawn
        elif file.path.endswith(NATIVE_SUFFIXES) and ("c_api" in file.path or file in in_scope):
            names.update(_withdrawn_native_names(file, base, head))
    return list(filter(head.is_user, head.users_naming(names))) if names else []


def _import_names(path: str, head: Project) -> set[str]:
    """Within a package, a module may also be reached through its `__init__`."""
    folder = PurePosixPath(path).parent
    in_a_package = head.commit.has_file(f"{folder}/__init__.py")
    return {module_name(path), *([folder.name] if in_a_package else [])}


def _withdrawn_python_names(file: ChangedFile, base: Project, head: Project) -> set[str]:
    assert file.old_path
    old = base.module(file.old_path)
    new = head.module(file.old_path) if file.new_path == file.old_path else None
    if old is None:
        return set()
    before, after = set(_offers(old)), set(_offers(new)) if new else set()
    names = {name for name, _ in before - after}
    if new is None or "*" in names or "__all__" in names:
        names.add(module_name(file.old_path))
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


def _withdrawn_native_names(file: ChangedFile, base: Project, head: Project) -> set[str]:
    sides = (base.cpp(file.old_path or ""), head.cpp(file.new_path or ""))
    old, new = (set(_native_offers(side)) if side else set() for side in sides)
    return {name for name, _ in old - new}


def _native_offers(file: CppFile) -> Iterator[tuple[str, int]]:
    """The functions of the C API with their arity, and the words that strings give a meaning."""
    for function in file.functions:
        if function.name.startswith("MX"):
            yield function.name, sum(node.type == "," for node in function.parameters.children)
    for value, _ in () if "c_api" in file.path else file.strings():
        yield from ((word, 0) for word in (VARIABLE.findall(value) or re.findall(r"^\w+$", value)))
