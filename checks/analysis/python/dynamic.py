"""Names and modules that come into being when a project is built or imported."""

import ast
import re
import sys
from collections.abc import Callable

from checks.analysis.python.module import Module, last_name
from checks.analysis.python.project import Project
from checks.analysis.python.values import External, Function, Values
from checks.change.commit import TOO_LARGE

_REACHES_MODULES = re.compile(r"sys\.modules\b|_getframe\(|f_globals|import_module\(|__import__\(")
_NAMESPACES = ("globals", "locals", "vars")
_HINTS = re.compile(r"\b(?:globals|locals|vars)\(\)|sys\.modules|\bexec(?:file)?\b")
_BUILD_FILE = re.compile(
    r"(.*/)?(\.gitignore|Makefile|CMakeLists\.txt|BUILD(\.bazel)?|meson\.build"
    r"|[^/]*\.(sh|toml|cfg|cmake|mk))"
)
_MAX_BUILD_FILES = 500


def receives_names(module: Module, values: Callable[[Module, ast.expr], Values]) -> bool:
    """Whether the module hands itself to code that may put names in it, as bindings do."""
    if _HINTS.search(module.source.text) and any(map(_opens, _uses_of_namespace(module))):
        return True
    for call in module.top.nodes:
        if isinstance(call, ast.Call) and isinstance(module.parent(call), ast.Expr):
            callees = values(module, call.func)
            if all(_is_standard(callee) for callee in callees):
                continue
            given = (*call.args, *(keyword.value for keyword in call.keywords))
            if any(last_name(argument) == "__name__" for argument in given):
                return True
            functions = (callee for callee in callees if isinstance(callee, Function))
            if any(_may_edit_its_caller(function, module, call) for function in functions):
                return True
    return False


def is_made_builtin(project: Project, name: str) -> bool:
    owner, word = r"_{0,2}builtins?_{0,2}", re.escape(name)
    pattern = rf"""{owner}\.{word}\s*=[^=]|{owner}(\.__dict__)?(\[|,\s*)['"]{word}['"]"""
    return project.mentions(name, pattern) or (name == "_" and project.mentions("gettext", "inst"))


def may_be_generated(project: Project, name: str) -> bool:
    """Whether a module that git lacks may be written by a build, or by the project's own code."""
    commit, word = project.commit, re.escape(name)
    if project.mentions(
        name, rf"""['"/.]{word}\.(py|so|pyx)\b|Extension\(\s*['"][\w.]*\b{word}['"]"""
    ):
        return True
    # protoc and its like name their output after a source in another language.
    others = (path.rpartition("/")[2] for path in commit.entries if not path.endswith(".py"))
    stems = {file.partition(".")[0] for file in others if not file.endswith((".md", ".rst"))}
    if not stems.isdisjoint((name, name.strip("_"), name.partition("_pb2")[0])):
        return True
    paths = sorted(filter(_BUILD_FILE.fullmatch, commit.entries), key=len)[:_MAX_BUILD_FILES]
    named = re.compile(rf"(?<!\w){word}(?!\w)".encode())
    return any(text is TOO_LARGE or named.search(text) for text in commit.sources(paths).values())


def _uses_of_namespace(module: Module) -> list[tuple[ast.AST, ast.AST]]:
    """Each expression that is the module or its dictionary, with its parent."""
    found: list[ast.AST] = [
        call
        for call in module.all(ast.Call)
        if isinstance(call.func, ast.Name)
        if (call.func.id in _NAMESPACES and not call.args) or call.func.id in ("exec", "execfile")
        if call.func.id == "globals" or module.owner(call) is module.tree
    ]
    found += [
        node
        for node in module.all(ast.Subscript)
        if last_name(node.value) == "modules" and last_name(node.slice) == "__name__"
    ]
    return [(node, module.parent(node)) for node in found]


def _opens(use: tuple[ast.AST, ast.AST]) -> bool:
    match use[1]:
        case ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.BinOp() | ast.keyword(arg=None):
            return False
        case ast.Attribute(attr="get" | "items" | "keys" | "values" | "copy"):
            return False
        case ast.Call(func=ast.Name("getattr" | "hasattr" | "dir")):
            return False
    return True


def _is_standard(callee: object) -> bool:
    return isinstance(callee, External) and callee.name.partition(".")[0] in sys.stdlib_module_names


def _may_edit_its_caller(function: Function, caller: Module, call: ast.Call) -> bool:
    """A binding layer finds its caller by a frame, or by a module's name that it is given."""
    text = function.module.source.text
    if function.module is caller or not _REACHES_MODULES.search(text):
        return False
    is_named = any(isinstance(getattr(argument, "value", None), str) for argument in call.args)
    return "f_globals" in text or (is_named and bool(re.search(r"setattr\(|__dict__", text)))
