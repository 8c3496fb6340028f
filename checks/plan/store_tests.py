"""Tells which tests of a file reach a store, from the code that they run."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import PurePosixPath

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.mxnet.facts import BACKENDS
from checks.plan.modules import Modules
from checks.plan.references import FUNCTIONS, Code, Outline, References

_DEVICES = ("cpu", "gpu", "cpu_pinned", "Context", "Device")
_DEFINITIONS = FUNCTIONS | ast.ClassDef
_DISTRIBUTED = re.compile(r"dist(_device)?_a?sync(_device)?")
_SET_UP = re.compile(r"(?i)set_?up|tear_?down|__init__")


class Trait(Flag):
    """What a piece of code does that bears on whether it reaches a store."""

    STORE = auto()
    TRAINER = auto()
    MODULE = auto()
    # A module makes its store only when it gets an optimizer.
    FITS = auto()
    OPTIMIZER = auto()
    # Several devices, sparse data or a named store. Without one, MXNet trains with no store.
    SPREAD = auto()
    DISTRIBUTED = auto()


@dataclass(frozen=True)
class StoreTests:
    """The tests of one file that reach a store.

    `digests` stands for the code that each runs in the file, by the test's name. `paths` are the
    files whose code they name. With `is_whole`, the file is run as it is. A file that
    `is_distributed` is a script that needs servers.
    """

    digests: Mapping[str, str]
    paths: frozenset[str]
    is_whole: bool
    is_distributed: bool = False


class SuiteReader:
    """The reader of one commit's test files."""

    def __init__(
        self, scope: Scope, commit: Commit, outlines: dict[tuple[str, bytes], Outline]
    ) -> None:
        self.modules = Modules(scope, commit)
        self.references = References(self.modules, outlines)
        self._in_mxnet = scope.contains_mxnet
        self._traits: dict[Code, Trait] = {}

    def read(self, path: str, reduced: bytes) -> StoreTests | None:
        """`reduced` is the file without some tests that are known to reach no store."""
        file = self.references.outline(path, reduced)
        file = file if file.tree.body else self.references.outline(path)
        loose = [Code(file, s) for s in file.tree.body if not isinstance(s, _DEFINITIONS)]
        tests = dict(self._tests(file)) if _is_named_as_a_test(path) else {}
        if _is_script(loose) and (script := self._script(loose, tests)):
            return script
        reached = {name: self.references.reach(entries) for name, entries in tests.items()}
        kept = {name: code for name, code in reached.items() if self.reaches_a_store(code)}
        if not kept:
            return None
        digests = {name: _digest(file, (*code, *loose)) for name, code in kept.items()}
        paths = self._paths(code for own in kept.values() for code in own)
        return StoreTests(digests, paths, is_whole=2 * len(kept) > len(tests))

    def reaches_a_store(self, reached: Iterable[Code]) -> bool:
        traits = self._all_traits(reached)
        trains = Trait.TRAINER in traits or (Trait.MODULE | Trait.FITS) in traits
        if not self._in_mxnet:
            # Such a project's trainer or optimizer is often its store.
            return trains or bool(traits & (Trait.STORE | Trait.OPTIMIZER))
        return Trait.STORE in traits or (trains and Trait.SPREAD in traits)

    def extends_mxnet(self, code: Code) -> bool:
        """Whether it is a trainer, a module, an optimizer or a store of the project's own."""
        return any(map(self._trait_of_name, self.references.bases(code).imported))

    def _script(self, loose: Sequence[Code], tests: Mapping[str, object]) -> StoreTests | None:
        """One that needs servers, or a test file in which pytest would find nothing to run."""
        reached, file = self.references.reach(loose), loose[0].file
        is_distributed = Trait.DISTRIBUTED in self._all_traits(reached)
        is_own_test = _is_named_as_a_test(file.path) and not tests
        if not (self.reaches_a_store(reached) and (is_distributed or is_own_test)):
            return None
        return StoreTests({"": _digest(file, reached)}, self._paths(reached), True, is_distributed)

    def _tests(self, file: Outline) -> Iterator[tuple[str, list[Code]]]:
        """Each by the name that pytest gives it, with what pytest runs for it."""
        homes = [file, *map(self.references.outline, self.modules.conftests(file.path))]
        functions = [Code(h, n) for h in homes for nodes in h.defined.values() for n in nodes]
        always = [code for code in functions if _runs_unasked(code.node)]
        for name, nodes in list(file.defined.items()):
            code = Code(file, nodes[-1])
            if isinstance(code.node, ast.ClassDef):
                for method, entries in self._methods(code):
                    yield f"{name}::{method}", self._with_fixtures([*entries, *always], homes)
            elif name.startswith("test") and not _is_fixture(code.node):
                if any(isinstance(node, FUNCTIONS) for node in nodes):
                    yield name, self._with_fixtures([code, *always], homes)

    def _methods(self, cls: Code) -> Iterator[tuple[str, list[Code]]]:
        family, is_collected = [cls], getattr(cls.node, "name", "").startswith("Test")
        for member in family:
            bases = self.references.bases(member)
            family += [base for base in bases.code if base not in family]
            is_collected |= any(name.endswith("TestCase") for name in bases.imported)
        members = [Code(c.file, node) for c in family for node in getattr(c.node, "body", ())]
        by_name: dict[str, list[Code]] = {}
        for member in members:
            by_name.setdefault(getattr(member.node, "name", ""), []).append(member)
        always = [m for m in members if not isinstance(m.node, FUNCTIONS) or _runs_unasked(m.node)]
        always += [Code(c.file, d) for c in family for d in _decorators(c.node)]
        for name in (name for name in by_name if is_collected and name.startswith("test")):
            entries = [*by_name[name], *always]
            for entry in entries:
                words = (getattr(n, "attr", None) or getattr(n, "arg", None) for n in entry.nodes)
                named = (m for word in set(words) if word for m in by_name.get(word, ()))
                entries += [member for member in named if member not in entries]
            yield name, entries

    def _with_fixtures(self, entries: list[Code], homes: Sequence[Outline]) -> list[Code]:
        for entry in entries:
            for name in _fixture_names(entry.node):
                found = (code for home in homes for code in self.references.named(home, name))
                entries += [c for c in found if _is_fixture(c.node) and c not in entries]
        return entries

    def _paths(self, reached: Iterable[Code]) -> frozenset[str]:
        own = ({code.file.path, *self.references.mentions(code).paths} for code in set(reached))
        return frozenset().union(*own)

    def _all_traits(self, reached: Iterable[Code]) -> Trait:
        traits = Trait(0)
        for code in reached:
            if code not in self._traits:
                names = self.references.mentions(code).imported
                own = {*map(self._trait_of_name, names), *map(_trait_of_node, code.nodes)}
                self._traits[code] = Trait(sum(trait.value for trait in own if trait))
            traits |= self._traits[code]
        return traits

    def _trait_of_name(self, name: str) -> Trait | None:
        top, *parts = name.split(".")
        if top in BACKENDS and parts[:1] == ["mxnet"] and not self._in_mxnet:
            return Trait.STORE
        if top != "mxnet":
            return None
        if any(part == "kv" or "kvstore" in part.lower() for part in parts):
            return Trait.STORE
        if "Trainer" in parts:
            return Trait.TRAINER
        if any(part.endswith(("Module", "FeedForward", "Estimator")) for part in parts):
            return Trait.MODULE
        return Trait.OPTIMIZER if "optimizer" in parts[:1] else None


def _trait_of_node(node: ast.AST) -> Trait | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        if _DISTRIBUTED.fullmatch(node.value):
            return Trait.DISTRIBUTED
        return Trait.SPREAD if node.value == "row_sparse" else None
    if isinstance(node, ast.Attribute):
        return Trait.FITS if node.attr in ("init_optimizer", "fit") else None
    if isinstance(node, ast.keyword) and node.arg in ("kvstore", "sparse_grad"):
        is_off = isinstance(node.value, ast.Constant) and not node.value.value
        return None if is_off else Trait.SPREAD
    if isinstance(node, ast.List | ast.Tuple):
        return Trait.SPREAD if sum(map(_is_device, node.elts)) > 1 else None
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        return Trait.SPREAD if _is_device(node.elt) else None
    return None


def _is_device(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and _last_name(node) in _DEVICES


def _last_name(node: ast.expr) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _is_named_as_a_test(path: str) -> bool:
    stem = PurePosixPath(path).stem
    return stem.startswith("test") or stem.endswith("_test")


def _is_script(loose: Iterable[Code]) -> bool:
    tests = (code.node.test for code in loose if isinstance(code.node, ast.If))
    return any(getattr(n, "value", "") == "__main__" for test in tests for n in ast.walk(test))


def _decorators(node: ast.AST) -> list[ast.stmt]:
    return [ast.Expr(decorator) for decorator in getattr(node, "decorator_list", ())]


def _is_fixture(node: ast.AST) -> bool:
    return any(_last_name(d) == "fixture" for d in getattr(node, "decorator_list", ()))


def _runs_unasked(node: ast.AST) -> bool:
    calls = (d for d in getattr(node, "decorator_list", ()) if isinstance(d, ast.Call))
    is_automatic = any(keyword.arg == "autouse" for call in calls for keyword in call.keywords)
    return is_automatic or (isinstance(node, FUNCTIONS) and bool(_SET_UP.match(node.name)))


def _fixture_names(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, FUNCTIONS):
        yield from (parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs))
    marks = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", ())
    for mark in marks:
        if isinstance(mark, ast.Call) and _last_name(mark) == "usefixtures":
            yield from (str(name.value) for name in mark.args if isinstance(name, ast.Constant))


def _digest(file: Outline, reached: Iterable[Code]) -> str:
    own = sorted({code.digest for code in reached if code.file is file})
    return hashlib.sha256(" ".join(own).encode()).hexdigest()
