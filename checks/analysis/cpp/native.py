"""What MXNet's C++ accepts, read from the commit's sources or else from the wheel."""

import ast
import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

from checks.analysis.cpp.syntax import CppFile, Node, arguments, last_name, text
from checks.analysis.python.project import Project
from checks.analysis.scope import NATIVE_SUFFIXES
from checks.mxnet.facts import (
    C_API_HEADER,
    GPU_ONLY_PREFIX,
    SIZE_BOUNDS,
    VARIABLE_PREFIX,
    SizeBound,
)

# Beside the unpacked wheel: the short strings of its library, one a line.
LIBRARY_STRINGS = "library-strings.txt"
VARIABLE = re.compile(rf"{VARIABLE_PREFIX}[A-Z0-9_]+")
_QUOTED_NAME = re.compile(rb'"([A-Z][A-Z0-9_]+)"')


def without_comments(text: str) -> str:
    """C++ less its comments, with every line where it was."""
    return CppFile(text.encode(errors="replace")).without_comments


@dataclass(frozen=True)
class Variable:
    """An environment variable that kvstore reads.

    `default` is C++ text, from a call that raises if the value is not of the default's type. With
    `is_read_late`, some code reads it after a store has been created.
    """

    name: str
    default: str = ""
    path: str | None = None
    is_read_late: bool = False

    @property
    def integer_default(self) -> int | None:
        factors = [factor.strip() for factor in self.default.split("*")]
        valid = all(re.fullmatch(r"\d{1,12}", factor) for factor in factors)
        return math.prod(map(int, factors)) if valid else None

    @property
    def is_size_bound(self) -> bool:
        return self.name.endswith(("_BOUND", "_THRESHOLD"))


class NativeFacts:
    """What one commit's C++ accepts: store types, variables, compression and entry points."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def files(self) -> dict[str, CppFile]:
        """kvstore's C++; empty when the repository has none."""
        implementation = self.project.paths.implementation
        return self._read([p for p in self._native_files if "kv" in p and p in implementation])

    @cached_property
    def sources(self) -> dict[str, str]:
        """Its text without comments."""
        return {path: file.without_comments for path, file in self.files.items()}

    @cached_property
    def declared_entry_points(self) -> dict[str, set[int]] | None:
        """The argument counts that each function takes; None if the repository has no C API."""
        if not self.has_c_api:
            return None
        names = {f.name for file in self._c_api for f in file.functions if f.name.startswith("MX")}
        return {name: counts for name in names if (counts := self.argument_counts(name))}

    @property
    def has_c_api(self) -> bool:
        return any(file.path.endswith(C_API_HEADER) for file in self._c_api)

    def argument_counts(self, entry_point: str) -> set[int]:
        """How many arguments a function of the C API takes; empty if it has no such function."""
        counts: set[int] = set()
        for file in self._c_api:
            for node in file.named(entry_point):
                declarator = node.parent
                if declarator and (listed := declarator.child_by_field_name("parameters")):
                    written = [text(p) for p in listed.named_children if p.type != "comment"]
                    commas = sum(child.type == "," for child in listed.children)
                    total = 0 if written in ([], ["void"]) else commas + 1
                    counts.update(range(total - text(listed).count("DEFAULT("), total + 1))
            if counts and file.path.endswith(C_API_HEADER):
                break
        return counts

    def defines_anywhere(self, word: str) -> bool:
        """Whether any C++ of MXNet's own may have the word. Slow, so for confirming a finding."""
        pattern = re.compile(rf"\b{re.escape(word)}\b")
        return any(
            file is None
            or (word.encode() in file.content and pattern.search(file.without_comments))
            for file in self._all_files
        )

    @cached_property
    def variables(self) -> dict[str, Variable]:
        if not self.has_own_sources:
            return {name: Variable(name) for name in self._strings if VARIABLE.fullmatch(name)}
        found: dict[str, Variable] = {}
        for file, name, call in self._variable_names:
            default = _checked_default(file, call) if call else ""
            if name not in found or (default and not found[name].default):
                found[name] = Variable(name, default, file.path)
        for file, name, call in self._variable_names:
            function = call and file.function_at(call)
            if function and function.name not in (function.owner, "Create"):
                found[name] = replace(found[name], is_read_late=True)
        return found

    @cached_property
    def quoted_names(self) -> set[str]:
        """Every variable that kvstore's C++ reads is among these, which take no parsing."""
        found = (_QUOTED_NAME.findall(file.content) for file in self._with_transport)
        return {name.decode() for names in found for name in names}

    @cached_property
    def _with_transport(self) -> list[CppFile]:
        """kvstore's C++, and then that of a ps-lite that the repository holds itself."""
        implementation = self.project.paths.implementation
        paths = [p for p in self._native_files if "ps-lite/" in p and p in implementation]
        return list((self.files | self._read(paths)).values())

    def holders(self, variable: str) -> set[str]:
        """The names under which the C++ keeps what it read from a variable."""
        uses = (call.parent for _, name, call in self._variable_names if call and name == variable)
        return {
            last_name(use.child_by_field_name("left") or use.child_by_field_name("declarator"))
            for use in uses
            if use and use.type in ("assignment_expression", "init_declarator", "field_declaration")
        }

    @cached_property
    def _variable_names(self) -> list[tuple[CppFile, str, Node | None]]:
        """Each variable in a string, with the call that reads it if the string is for one."""
        found: list[tuple[CppFile, str, Node | None]] = []
        for file in self._with_transport:
            has_any = VARIABLE_PREFIX.encode() in file.content or _QUOTED_NAME.search(file.content)
            for value, node in file.strings() if has_any else ():
                call = _reading(file, node) if value.isidentifier() else None
                if call and arguments(call)[:1] == [node]:
                    found.append((file, value, call))
                else:
                    found += ((file, name, None) for name in VARIABLE.findall(value))
        return found

    def size_bound(self, kind: str) -> SizeBound:
        """One of `SIZE_BOUNDS`, with the name and the default that this commit gives it."""
        usual = SIZE_BOUNDS[kind]
        known = self.variables.values() if self.has_own_sources else ()
        for own in sorted(known, key=lambda variable: variable.name != usual.variable):
            if own.is_size_bound and usual.home in (own.path or ""):
                return SizeBound(own.name, own.integer_default or usual.default, usual.home)
        return usual

    def enforces(self, complaint: str) -> bool:
        """Whether the C++ has a check with these words. The wheels have all that matter."""
        return not self.has_own_sources or any(
            any(file.strings(complaint)) for file in self.files.values()
        )

    def may_read(self, variable: str) -> bool:
        if variable in self.variables:
            return True
        if self.has_own_sources:
            return self.defines_anywhere(variable)
        return variable.startswith(GPU_ONLY_PREFIX)

    @cached_property
    def documented_types(self) -> list[str]:
        """The store types that `create` lists, its default first."""
        docstring, default = self._python_facts("create")
        listed = re.search(r"name\s*:\s*\{(.*?)\}", docstring, re.DOTALL)
        names = re.findall(r"\w+", listed[1]) if listed else []
        return list(dict.fromkeys([*default, *names, *re.findall(r"``(\w+)``:", docstring)]))

    @cached_property
    def type_words(self) -> frozenset[str]:
        """The substrings by which the C++ chooses a store, and the default store's name."""
        default = self._python_facts("create")[1]
        if self.has_own_sources:
            factories = (file for path, file in self.files.items() if path.endswith("/kvstore.cc"))
            words = [
                value
                for file in factories
                for value, node in file.strings()
                if re.fullmatch(r"[a-z_][a-z0-9_]*", value) and not _is_about_a_variable(file, node)
            ]
        else:
            tokens = {token for name in self.documented_types for token in name.split("_")}
            words = [w for token in tokens for w in (token, f"_{token}") if w in self._strings]
        return frozenset([*default, *words]) if words else frozenset()

    def recognises(self, store_type: str) -> bool:
        """Whether a name selects a built-in store, rather than falling back to the default."""
        words = [
            word for word in self.type_words if not word.startswith("_") and "sync" not in word
        ]
        return not words or any(word in store_type.lower() for word in words)

    @cached_property
    def compression_types(self) -> frozenset[str]:
        if self.has_own_sources:
            return frozenset(self.compression_branches)
        docstring = self._python_facts("set_gradient_compression")[0]
        return frozenset(re.findall(r"`(\d\w+)`", docstring)) & self._strings

    @cached_property
    def compression_parameters(self) -> frozenset[str]:
        if self.has_own_sources:
            calls = (
                n.parent for f in self.compression_files for n in f.named("DMLC_DECLARE_FIELD")
            )
            return frozenset(text(name) for call in calls if call for name in arguments(call))
        return frozenset(re.findall(r"'(\w+)':", self._python_facts("set_gradient_compression")[0]))

    @cached_property
    def compression_branches(self) -> dict[str, Node]:
        return {k: v for f in self.compression_files for k, v in compression_branches(f).items()}

    @property
    def compression_files(self) -> list[CppFile]:
        return [file for path, file in self.files.items() if "compression" in path]

    @cached_property
    def _c_api(self) -> list[CppFile]:
        """With the main header first."""
        paths = [path for path in self._native_files if "c_api" in path and "3rdparty/" not in path]
        return sorted(self._read(paths).values(), key=lambda f: not f.path.endswith(C_API_HEADER))

    @cached_property
    def _all_files(self) -> list[CppFile | None]:
        """With None for one that is too large to parse."""
        paths = [path for path in self._native_files if path in self.project.paths.native]
        self.project.load(paths)
        return [self.project.cpp(path) for path in paths]

    @cached_property
    def has_own_sources(self) -> bool:
        return any(path.endswith("/kvstore.cc") for path in self.files)

    @cached_property
    def _native_files(self) -> list[str]:
        commit = self.project.commit
        paths = commit.entries if self.project.holds_mxnet else ()
        return [path for path in paths if path.endswith(NATIVE_SUFFIXES) and commit.has_file(path)]

    @cached_property
    def _strings(self) -> frozenset[str]:
        return frozenset((self.project.wheel().parent / LIBRARY_STRINGS).read_text().split())

    def _read(self, paths: list[str]) -> dict[str, CppFile]:
        self.project.load(paths)
        return {path: file for path in paths if (file := self.project.cpp(path))}

    def _python_facts(self, function: str) -> tuple[str, list[str]]:
        """The docstring and the string defaults of one of kvstore's Python functions."""
        prefix = f"{self.project.package}/kvstore"
        for path in sorted(self.project.package_files, key=lambda p: not p.endswith("/kvstore.py")):
            if path.startswith(prefix) and f"def {function}(".encode() in (
                self.project.content(path) or b""
            ):
                module = self.project.module(path)
                for node in module.all(ast.FunctionDef) if module else ():
                    if node.name == function:
                        defaults = [
                            getattr(default, "value", None) for default in node.args.defaults
                        ]
                        return ast.get_docstring(node) or "", [
                            d for d in defaults if isinstance(d, str)
                        ]
        return "", []


def compression_branches(file: CppFile) -> dict[str, Node]:
    """For each type of compression, the code that runs when it is asked for."""
    branches = {}
    for value, node in file.strings():
        test, *around = file.ancestors(node)
        is_equality = text(test.child_by_field_name("operator")) == "=="
        if is_equality and last_name(test.child_by_field_name("left")).endswith("type"):
            arms = (outer.child_by_field_name("consequence") for outer in around)
            branches[value] = next(filter(None, arms), test)
    return branches


def _reading(file: CppFile, argument: Node) -> Node | None:
    """The call that a node is in, if it reads a variable as dmlc, libc or ps-lite does."""
    for call in (node for node in file.ancestors(argument) if node.type == "call_expression"):
        callee = text(call.child_by_field_name("function"))
        if last_name(call) in ("GetEnv", "getenv") or callee.endswith("Environment::Get()->find"):
            return call
    return None


def _checked_default(file: CppFile, call: Node) -> str:
    """ps-lite has a `GetEnv` of its own, which accepts any text."""
    callee, given = text(call.child_by_field_name("function")), arguments(call)
    is_dmlcs = "dmlc::" in callee or not ("ps::" in callee or "ps-lite/" in file.path)
    return text(given[1]) if is_dmlcs and len(given) == 2 else ""


def _is_about_a_variable(file: CppFile, string: Node) -> bool:
    """A variable's default, or what its value is compared with, chooses no type of store."""
    test = string.parent
    other = test and test.type == "binary_expression" and test.child_by_field_name("left")
    uses = (node.parent for node in file.named(text(other))) if other else ()
    is_read = any(use and use.type == "init_declarator" and "GetEnv" in text(use) for use in uses)
    return is_read or _reading(file, string) is not None
