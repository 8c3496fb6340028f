"""The store classes of a commit, and which of them a piece of code is holding."""

from __future__ import annotations

import ast
import re
from functools import cached_property
from typing import TYPE_CHECKING

from checks.analysis.python.module import Module, last_name
from checks.analysis.python.signatures import Arguments, Signature
from checks.analysis.python.values import (
    UNKNOWN,
    Class,
    Constant,
    Function,
    Instance,
    Opaque,
    Value,
    Values,
    constants,
)
from checks.analysis.usage.signs import with_line_feeds
from checks.mxnet.facts import BASE_CLASS, NATIVE_CLASS

if TYPE_CHECKING:
    from checks.analysis.resolver import Resolver

_STORE_NAME = re.compile(r"_?(kv|kv_?store)")
_DEFINES_STORE = re.compile(rb"^class \w+\(.*KVStore|^class KVStore", re.MULTILINE)


def is_registered(node: ast.ClassDef) -> bool:
    return any(last_name(decorator) == "register" for decorator in node.decorator_list)


class Stores:
    """The part of the resolver that knows the store classes, and which one `create` gives."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._project = resolver.project

    def is_store_file(self, path: str) -> bool:
        inner = path.removeprefix(f"{self._project.package}/")
        return inner != path and inner.startswith("kvstore")

    @cached_property
    def _package_classes(self) -> list[Class]:
        paths = [
            path
            for path in self._project.package_files
            if self.is_store_file(path)
            and _DEFINES_STORE.search(with_line_feeds(self._project.content(path) or b""))
        ]
        modules = filter(None, map(self._project.module, paths))
        return [cls for module in modules for cls in self.classes_in(module)]

    def classes_in(self, module: Module) -> list[Class]:
        return [
            Class(node, module)
            for node in module.classes
            if (node.name == NATIVE_CLASS and self.is_store_file(module.path))
            or any(last_name(base) in (NATIVE_CLASS, BASE_CLASS) for base in node.bases)
        ]

    @cached_property
    def native(self) -> Class | None:
        return next((c for c in self._package_classes if c.node.name == NATIVE_CLASS), None)

    def backends(self, module: Module | None = None) -> dict[str, Class]:
        """Registered Python stores by the name that `create` knows them by."""
        return {
            cls.node.name.lower(): cls
            for cls in (*self._package_classes, *(self.classes_in(module) if module else ()))
            if is_registered(cls.node)
        }

    def is_store(self, value: Value) -> bool:
        if not isinstance(value, Instance):
            return False
        lineage = self._resolver.classes.lineage(value.of).classes
        return any(
            cls.node.name in (NATIVE_CLASS, BASE_CLASS) and self.is_store_file(cls.module.path)
            for cls in lineage
        )

    def is_create(self, value: Value) -> bool:
        named_so = isinstance(value, Function) and value.node.name == "create"
        return named_so and isinstance(value, Function) and self.is_store_file(value.module.path)

    def any_store(self, module: Module | None = None, origin: Opaque | None = None) -> Values:
        classes = (self.native, *self.backends(module).values()) if self.native else ()
        return tuple(Instance(cls, origin=origin) for cls in classes) or UNKNOWN

    def type_argument(self, module: Module, call: ast.Call, create: Function) -> Values:
        signature, arguments = Signature(create), Arguments.of(call)
        name = next(iter(signature.positional), "")
        if given := signature.bind(arguments).get(name):
            return self._resolver.values(module, given)
        default = None if arguments.is_unpacked else signature.defaults.get(name)
        return self._resolver.values(create.module, default) if default else UNKNOWN

    def created_by(self, module: Module, call: ast.Call, create: Function) -> Values:
        origin = Opaque(call, module)
        names = constants(self.type_argument(module, call, create))
        if names is None or self.native is None:
            return self.any_store(module, origin)
        backends = self.backends(module)
        usual = (*backends, *self._resolver.native.documented_types)
        if any(self.is_registered_elsewhere(str(n)) for n in names if str(n).lower() not in usual):
            return (origin,)
        classes = dict.fromkeys(backends.get(str(name).lower(), self.native) for name in names)
        return tuple(Instance(cls, exact=True, origin=origin) for cls in classes)

    def is_registered_elsewhere(self, name: str) -> bool:
        """Whether some other file of the repository may register a store of this name."""
        if not name.isidentifier():
            return False
        pattern = rf"\.register\s+class\s+(?i:{name})\b|\.register\((?i:{name})\)"
        return self._project.mentions("KVStoreBase", pattern)

    def by_convention(self, module: Module, node: ast.arg | ast.Attribute, known: Values) -> Values:
        """Something called `kvstore` or `kv` that is used like a store is taken to be one."""
        name = node.arg if isinstance(node, ast.arg) else node.attr
        if not _STORE_NAME.fullmatch(name):
            return known
        if not all(isinstance(v, Opaque | Constant) or self.is_store(v) for v in known):
            return known
        in_package = self._project.in_package(module.path)
        if not (in_package or "mxnet" in module.source.text) or self.native is None:
            return known
        used = {use.attr for use in module.all(ast.Attribute) if last_name(use.value) == name}
        distinctive = used & self._resolver.classes.names(self.native) - {"type", "handle"}
        return self.any_store(module) if distinctive or (in_package and "store" in name) else known
