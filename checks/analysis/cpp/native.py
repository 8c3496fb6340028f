"""What MXNet's C++ accepts, read from the commit's sources or else from the wheel."""

import ast
import math
import re
from dataclasses import dataclass
from functools import cached_property

from checks.analysis.python.project import Project
from checks.change.scope import MAX_SOURCE_BYTES, NATIVE_SUFFIXES
from checks.mxnet_facts import GPU_ONLY_PREFIX, SIZE_BOUNDS, VARIABLE_PREFIX, SizeBound

# Beside the unpacked wheel: the short strings of its library, one a line.
LIBRARY_STRINGS = "library-strings.txt"
VARIABLE = re.compile(rf"{VARIABLE_PREFIX}[A-Z0-9_]+")
_READ_WITH_DEFAULT = re.compile(rf'GetEnv\(\s*"({VARIABLE.pattern})"\s*,\s*([^()]*)\)')
_DECLARATION = re.compile(r"\b(?:int|char\s*\*|void)\s*(MX\w+)\s*\(([^;{}]*)\)\s*[;{]")
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)


def without_comments(text: str) -> str:
    """C++ less its comments, with every line where it was."""
    return _COMMENT_OR_STRING.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


@dataclass(frozen=True)
class Variable:
    """An environment variable that kvstore reads.

    `default` is C++ text.
    """

    name: str
    default: str = ""
    path: str | None = None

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
    def sources(self) -> dict[str, str]:
        """kvstore's C++ without its comments; empty when the repository has none."""
        implementation = self.project.paths.implementation
        return self._read([p for p in self._native_files if "kv" in p and p in implementation])

    @cached_property
    def declared_entry_points(self) -> dict[str, set[int]] | None:
        """The argument counts that each function takes; None if the repository has no C API."""
        texts = self._read(
            [path for path in self._native_files if "c_api" in path and "3rdparty/" not in path]
        )
        if not any(path.endswith("include/mxnet/c_api.h") for path in texts):
            return None
        declared: dict[str, set[int]] = {}
        for name, listed in _DECLARATION.findall("\n".join(texts.values())):
            plain = re.sub(r"\([^()]*\)", "", listed).strip()
            total = 0 if plain in ("", "void") else plain.count(",") + 1
            declared.setdefault(name, set()).update(
                range(total - plain.count("DEFAULT"), total + 1)
            )
        return declared

    def defines_anywhere(self, word: str) -> bool:
        """Whether any C++ of MXNet's own has the word. Slow, so for confirming a finding."""
        paths = [path for path in self._native_files if path in self.project.paths.native]
        return any(
            re.search(rf"\b{re.escape(word)}\b", text) for text in self._read(paths, word).values()
        )

    @cached_property
    def variables(self) -> dict[str, Variable]:
        if not self.has_own_sources:
            return {name: Variable(name) for name in self._strings if VARIABLE.fullmatch(name)}
        found: dict[str, Variable] = {}
        for path, text in self.sources.items():
            for name in VARIABLE.findall(text):
                found.setdefault(name, Variable(name, path=path))
        for path, text in reversed(self.sources.items()):
            for name, default in _READ_WITH_DEFAULT.findall(text):
                found[name] = Variable(name, default.strip(), path)
        return found

    def size_bound(self, kind: str) -> SizeBound:
        """One of `SIZE_BOUNDS`, with the name and the default that this commit gives it."""
        usual = SIZE_BOUNDS[kind]
        known = self.variables.values() if self.has_own_sources else ()
        for own in known:
            if own.is_size_bound and usual.home in (own.path or ""):
                return SizeBound(own.name, own.integer_default or usual.default, usual.home)
        return usual

    def enforces(self, complaint: str) -> bool:
        """Whether the C++ has a check with these words. The wheels have all that matter."""
        return not self.has_own_sources or any(complaint in text for text in self.sources.values())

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
            factory = "".join(t for path, t in self.sources.items() if path.endswith("/kvstore.cc"))
            # Variables and the transport they name choose no store type.
            choices = re.sub(r'GetEnv\([^;]*|ps_type\s*[=!]=\s*"\w*"', "", factory)
            words = re.findall(r'"([a-z_][a-z0-9_]*)"', choices)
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
            return frozenset(re.findall(r'type\s*==\s*"(\w+)"', self._compression_source))
        docstring = self._python_facts("set_gradient_compression")[0]
        return frozenset(re.findall(r"`(\d\w+)`", docstring)) & self._strings

    @cached_property
    def compression_parameters(self) -> frozenset[str]:
        if self.has_own_sources:
            return frozenset(re.findall(r"DMLC_DECLARE_FIELD\((\w+)\)", self._compression_source))
        return frozenset(re.findall(r"'(\w+)':", self._python_facts("set_gradient_compression")[0]))

    @property
    def _compression_source(self) -> str:
        return "".join(text for path, text in self.sources.items() if "compression" in path)

    @cached_property
    def has_own_sources(self) -> bool:
        return any(path.endswith("/kvstore.cc") for path in self.sources)

    @cached_property
    def _native_files(self) -> list[str]:
        commit = self.project.commit
        paths = commit.entries if self.project.holds_mxnet else ()
        return [path for path in paths if path.endswith(NATIVE_SUFFIXES) and commit.has_file(path)]

    @cached_property
    def _strings(self) -> frozenset[str]:
        return frozenset((self.project.wheel().parent / LIBRARY_STRINGS).read_text().split())

    def _read(self, paths: list[str], word: str = "") -> dict[str, str]:
        contents = self.project.commit.read_many(paths, MAX_SOURCE_BYTES)
        return {
            path: without_comments(content.decode(errors="replace"))
            for path, content in contents.items()
            if word.encode() in content
        }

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
