"""Names and modules that come into being when a project is built or imported."""

import ast
import re
import sys
from collections.abc import Callable
from weakref import WeakKeyDictionary

from checks.analysis.python.module import Module, last_name
from checks.analysis.python.project import Project, lines_with
from checks.analysis.python.values import External, Function, Values
from checks.change.commit import TOO_LARGE, Commit

_REACHES_MODULES = re.compile(r"sys\.modules\b|_getframe\(|f_globals|import_module\(|__import__\(")
_NAMESPACES = ("globals", "locals", "vars")
_HINTS = re.compile(r"\b(?:globals|locals|vars)\(\)|sys\.modules|\bexec(?:file)?\b")
_BUILD_FILE = re.compile(
    r"(.*/)?(\.gitignore|Makefile|CMakeLists\.txt|BUILD(\.bazel)?|meson\.build"
    r"|[^/]*\.(sh|toml|cfg|cmake|mk))"
)
_MAX_BUILD_FILES = 500
_BUILT: WeakKeyDictionary[Commit, tuple[set[str], set[str] | None]] = WeakKeyDictionary()
_MADE_BUILTIN: WeakKeyDictionary[Project, set[str]] = WeakKeyDictionary()
_SETS_BUILTIN = re.compile(
    r"""builtins?_{0,2}(?:\.(\w+)\s*=[^=]|(?:\.__dict__)?(?:\[|,\s*)['"](\w+)['"])"""
)


def receives_names(module: Module, values: Callable[[Module, ast.expr], Values]) -> bool:
    """Whether the module hands itself to code that may put names in it, as bindings do."""
    uses = _uses_of_namespace(module) if _HINTS.search(module.source.text) else ()
    if any(_opens(module, use) for use in uses):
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
    if project not in _MADE_BUILTIN:
        texts = map(project.text, project.files_with("builtin"))
        lines = (f"{line}\n" for text in texts for line in lines_with(text, "builtin"))
        _MADE_BUILTIN[project] = {"".join(n) for line in lines for n in _SETS_BUILTIN.findall(line)}
    return name in _MADE_BUILTIN[project] or (name == "_" and project.mentions("gettext", "inst"))


def may_be_generated(project: Project, name: str) -> bool:
    """Whether a module that git lacks may be written by a build, or by the project's own code."""
    word = re.escape(name)
    is_written = project.has_line(name, rf"""['"/.]{word}\.(py|so|pyx)\b""")
    if is_written or project.mentions("Extension", rf"""Extension\(\s*['"][\w.]*\b{word}['"]"""):
        return True
    stems, words = _built_names(project.commit)
    is_named = words is None or name in words
    return is_named or not stems.isdisjoint((name, name.strip("_"), name.partition("_pb2")[0]))


def _built_names(commit: Commit) -> tuple[set[str], set[str] | None]:
    """The stems of sources in other languages, and the build files' words if all can be read."""
    if commit not in _BUILT:
        # protoc and its like name their output after a source in another language.
        others = (path.rpartition("/")[2] for path in commit.entries if not path.endswith(".py"))
        stems = {file.partition(".")[0] for file in others if not file.endswith((".md", ".rst"))}
        paths = sorted(filter(_BUILD_FILE.fullmatch, commit.entries), key=len)[:_MAX_BUILD_FILES]
        texts = [text for text in commit.sources(paths).values() if text is not TOO_LARGE]
        words = set(re.findall(r"\w+", b" ".join(texts).decode(errors="replace")))
        _BUILT[commit] = stems, words if len(texts) == len(paths) else None
    return _BUILT[commit]


def _uses_of_namespace(module: Module) -> list[ast.AST]:
    """Each expression that is the module or its dictionary."""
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
    return found


def _opens(module: Module, namespace: ast.AST) -> bool:
    match parent := module.parent(namespace):
        case ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.BinOp() | ast.keyword(arg=None):
            return False
        case ast.Attribute(attr="get" | "items" | "keys" | "values" | "copy"):
            return False
        case ast.Call(func=ast.Name("getattr" | "hasattr" | "dir")):
            return False
        case ast.Call() | ast.keyword() if last_name(namespace) in ("locals", "vars"):
            # A call that is made for its result, such as a callback's parameters, only reads them.
            call = parent if isinstance(parent, ast.Call) else module.parent(parent)
            return isinstance(module.parent(call), ast.Expr) and last_name(call) != "print"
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
