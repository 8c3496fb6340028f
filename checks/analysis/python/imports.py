"""What a module offers to those who import it."""

from __future__ import annotations

import ast
import posixpath
import re
import sys
from collections.abc import Callable, Iterator

from checks.analysis.python.dynamic import receives_names
from checks.analysis.python.module import STAR, Module, is_star
from checks.analysis.python.project import Project
from checks.analysis.python.values import UNKNOWN, External, Importable, Values, union

# MXNet adds its operators to these namespaces while it is being imported.
_GENERATED = frozenset(
    {"ndarray", "symbol", "numpy", "numpy_extension", "_ndarray_internal", "_symbol_internal"}
    | {"_api_internal", "_ffi", "_ctypes", "_cy2", "_cy3", "runtime", "torch"}
)
_EDITS_ITSELF = (b"globals()", b"sys.modules[", b"\ndef __getattr__")
_EXEC = re.compile(rb"^[ \t]*exec\b", re.MULTILINE)
_STAR_IMPORT = re.compile(rb"import[\s\\]*\*")


class Imports:
    """The part of the resolver that follows imports and looks up names in modules.

    `evaluate` gives the values of a binding. An empty result means that a name is absent.
    """

    def __init__(self, project: Project, evaluate: Callable[[Module, ast.AST], Values]) -> None:
        self._project = project
        self._evaluate = evaluate
        self._members: dict[tuple[str, str], Values] = {}
        self._texts: dict[Importable, bytes | None] = {}
        self._open: dict[str, bool] = {}
        self._receives: dict[Module, bool] = {}

    def module_of(self, importable: Importable) -> Module | None:
        path = self._project.locate(importable.stem)
        return self._project.module(path) if path else None

    def submodule(self, parent: Importable, name: str) -> Values:
        stem = posixpath.normpath(f"{parent.stem}/{name}")
        return (Importable(stem),) if self._project.locate(stem) else ()

    def resolve(self, importer: Module, dotted: str, level: int = 0) -> Values:
        """The module that an import statement names."""
        parts = dotted.split(".") if dotted else []
        if level:
            folder = posixpath.normpath(posixpath.join(importer.path, *[".."] * level))
            found: Values = UNKNOWN if folder.startswith("..") else (Importable(folder),)
        else:
            top = parts.pop(0)
            stems = self._project.find_top_level(top, importer)
            if not stems or top in sys.stdlib_module_names:
                return (External(dotted),)
            found = tuple(map(Importable, stems))
        for part in parts:
            found = union(
                self.submodule(value, part) or self._unless_closed(value)
                if isinstance(value, Importable)
                else UNKNOWN
                for value in found
            )
        return found

    def imported(self, importer: Module, alias: ast.alias, name: str | None = None) -> Values:
        """What an import binds; for a star import, what it binds to `name`."""
        statement = importer.parent(alias)
        if not isinstance(statement, ast.ImportFrom):
            return self.resolve(importer, alias.name if alias.asname else alias.name.split(".")[0])
        groups = []
        for source in self.resolve(importer, statement.module or "", statement.level) or UNKNOWN:
            if isinstance(source, Importable) and name:
                groups.append(self.member(source, name) if self._exports(source, name) else ())
            elif isinstance(source, Importable):
                inside = self.module_of(source) is importer
                own = self.submodule(source, alias.name) if inside else ()
                groups.append(own or self.member(source, alias.name, skip=alias))
            elif isinstance(source, External) and not name:
                groups.append((External(f"{source.name}.{alias.name}"),))
            else:
                groups.append(() if name and name.startswith("_") else UNKNOWN)
        return union(groups)

    def member(self, importable: Importable, name: str, skip: ast.AST | None = None) -> Values:
        if self._surely_lacks(importable, name):
            if found := self.submodule(importable, name):
                return found
            # A file that does not parse may have been meant to have anything.
            may_appear = self._may_appear(importable, name) or self.module_of(importable) is None
            return UNKNOWN if may_appear else ()
        module = self.module_of(importable)
        if module is None:
            return self.submodule(importable, name) or UNKNOWN
        bindings = module.final_bindings(module.tree, name)
        if skip in bindings:
            # `from . import x` in a package's own `__init__` cannot be what provides `x`.
            earlier = [binding for binding in bindings if binding is not skip]
            return UNKNOWN if any(not is_star(binding) for binding in earlier) else ()
        key = (importable.stem, name)
        if key not in self._members:
            self._members[key] = ()
            self._members[key] = (
                self.lookup(module, bindings, name)
                or self.submodule(importable, name)
                or (UNKNOWN if self._may_appear(importable, name) else ())
            )
        return self._members[key]

    def lookup(self, module: Module, bindings: list[ast.AST], name: str) -> Values:
        """The values of a name's bindings, where a later star import overrides what came before."""
        groups = []
        for binding in reversed(bindings):
            if not isinstance(binding, ast.alias) or not is_star(binding):
                groups.append(self._evaluate(module, binding) or UNKNOWN)
                continue
            values = self.imported(module, binding, name)
            groups.append(values)
            unconditional = module.parent(module.parent(binding)) is module.tree
            if values and values != UNKNOWN and unconditional:
                break
        found = union(groups)
        # A generated operator may have any name, but MXNet does not let one hide a function.
        if self._project.in_package(module.path) and set(found) - set(UNKNOWN):
            explicit = any(not is_star(binding) for binding in bindings)
            if not explicit or groups[0] != UNKNOWN:
                return union(group for group in groups if group != UNKNOWN or explicit)
        return found

    def names(self, importable: Importable, seen: frozenset[str] = frozenset()) -> Iterator[str]:
        """The names in a module, to suggest one from."""
        module = self.module_of(importable)
        if module is None or importable.stem in seen:
            return
        yield from (name for name in module.top.bindings if name != STAR)
        for alias in module.top.bindings.get(STAR, []):
            statement = module.parent(alias)
            assert isinstance(statement, ast.ImportFrom)
            for source in self.resolve(module, statement.module or "", statement.level):
                if isinstance(source, Importable):
                    offered = self.names(source, seen | {importable.stem})
                    yield from (name for name in offered if self._exports(source, name))

    def receives_names(self, module: Module) -> bool:
        """Whether other code may put names in the module while it is imported."""
        if module not in self._receives:
            self._receives[module] = False
            self._receives[module] = receives_names(module, self._named)
        return self._receives[module]

    def _named(self, module: Module, node: ast.expr) -> Values:
        """What a dotted name means, as far as imports and definitions decide it."""
        if isinstance(node, ast.Name):
            found = self.lookup(module, module.bindings_of(node), node.id)
            return found or (External(f"builtins.{node.id}"),)
        if not isinstance(node, ast.Attribute):
            return UNKNOWN
        return union(
            self.member(owner, node.attr) if isinstance(owner, Importable) else (owner,)
            for owner in self._named(module, node.value)
        )

    def _surely_lacks(self, importable: Importable, name: str) -> bool:
        """Whether a module's text shows that it binds no such name, which spares parsing it."""
        if importable not in self._texts:
            content = self._content(importable)
            self._texts[importable] = None if _STAR_IMPORT.search(content or b"") else content
        content = self._texts[importable]
        return content is not None and name.isascii() and name.encode() not in content

    def _content(self, importable: Importable) -> bytes | None:
        path = self._project.locate(importable.stem)
        return self._project.content(path) if path else None

    def _exports(self, importable: Importable, name: str) -> bool:
        if self._surely_lacks(importable, name):
            return not name.startswith("_") and self._is_open(importable)
        module = self.module_of(importable)
        declared = module.top.bindings.get("__all__", []) if module else []
        if module is None or not declared:
            return not name.startswith("_")
        if name.startswith("_"):
            return any(repr(name) in ast.unparse(module.statement(binding)) for binding in declared)
        statement = module.statement(declared[0])
        is_literal = module.source.text.count("__all__") == 1
        if is_literal and isinstance(statement, ast.Assign) and not self._is_open(importable):
            listed = statement.value
            if isinstance(listed, ast.List | ast.Tuple):
                return any(getattr(item, "value", name) == name for item in listed.elts)
        return True

    def _may_appear(self, importable: Importable, name: str) -> bool:
        # MXNet puts the operators whose names start with an underscore in modules of their own.
        inner = importable.stem.removeprefix(f"{self._project.package}/")
        if name.startswith("_") and inner in ("ndarray", "ndarray/ndarray"):
            return name.startswith(("__", "_internal"))
        return name.startswith("__") or self._is_open(importable)

    def _unless_closed(self, importable: Importable) -> Values:
        return UNKNOWN if self._is_open(importable) else ()

    def _is_open(self, importable: Importable) -> bool:
        """Whether names reach the module in ways that its text does not show."""
        stem = importable.stem
        if stem not in self._open:
            content = self._content(importable)
            inner = stem.removeprefix(f"{self._project.package}/")
            generated = inner != stem and not _GENERATED.isdisjoint(inner.split("/"))
            self._open[stem] = generated or content is None or _edits_itself(content)
            if not self._open[stem] and not self._project.in_package(f"{stem}/"):
                module = self.module_of(importable)
                self._open[stem] = module is None or self.receives_names(module)
        return self._open[stem]


def _edits_itself(content: bytes) -> bool:
    runs_text = b"exec" in content and _EXEC.search(content)
    return bool(runs_text) or any(sign in b"\n" + content for sign in _EDITS_ITSELF)
