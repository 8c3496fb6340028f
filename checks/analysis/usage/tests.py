"""Tells which tests of a file reach a store, from the code that they run."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from checks.analysis.assertions import CHECK_NAME
from checks.analysis.closure import closure
from checks.analysis.python.comparison import fingerprint
from checks.analysis.python.import_graph import TEST_FOLDERS
from checks.analysis.python.module import FunctionNode, last_name
from checks.analysis.python.references import Code, Symbols
from checks.analysis.python.suite import is_fixture, main_block
from checks.analysis.usage.files import StoreUsers
from checks.analysis.usage.hints import Hints
from checks.analysis.usage.signs import Sign, signs_of

_DEFINITIONS = FunctionNode | ast.ClassDef
_SET_UP = re.compile(r"(?i)set_?up|tear_?down|__init__")
_TEST_HELPER = re.compile(r"test|common")
_PYTESTS_FIXTURES = re.compile(r"tmp\w+|cap\w+|monkeypatch|request|recwarn|pytestconfig")


@dataclass(frozen=True)
class StoreTests:
    """The tests of one file that reach a store.

    `digests` stands for the code that each runs in the file, by the test's name. `paths` are the
    files whose code they name. With `is_whole`, the file is run as it is. A file that
    `is_distributed` is a script that needs servers.
    """

    digests: Mapping[str, frozenset[str]]
    paths: frozenset[str]
    is_whole: bool
    is_distributed: bool = False


class SuiteReader:
    """The reader of one commit's test files."""

    def __init__(self, users: StoreUsers) -> None:
        self.references = users.references
        self._in_mxnet = users.in_mxnet
        self._hints = Hints(users.references.graph, users.in_mxnet)
        self._signs: dict[Code, Sign] = {}

    def read(self, path: str, imported: set[str]) -> StoreTests | None:
        """`imported` is the file with all that running it may import."""
        if self.references.graph.commit.too_large(imported):
            # Any of its tests may reach a store through what cannot be read.
            return StoreTests({}, frozenset(imported), is_whole=True)
        if (reduced := self._hints.reduced(path, imported)) is None:
            return None
        file = self.references.symbols(path, reduced)
        file = file if file.tree.body else self.references.symbols(path)
        loose = [Code(file, s) for s in file.tree.body if not isinstance(s, _DEFINITIONS)]
        tests = dict(self._tests(file)) if _is_named_as_a_test(path) else {}
        if main_block(file.tree) and (script := self._script(loose, tests)):
            return script
        reached = {name: self.references.reach(entries) for name, entries in tests.items()}
        kept = {name: code for name, code in reached.items() if self.reaches_a_store(code)}
        if not kept:
            return None
        digests = {name: _digest(file, (*code, *loose)) for name, code in kept.items()}
        paths = self._paths(code for own in kept.values() for code in own)
        return StoreTests(digests, paths, is_whole=2 * len(kept) > len(tests))

    def reaches_a_store(self, reached: Iterable[Code]) -> bool:
        signs = self._all_signs(reached)
        trains = Sign.TRAINER in signs or (Sign.MODULE | Sign.FITS) in signs
        if not self._in_mxnet:
            # Such a project's trainer or optimizer is often its store.
            return trains or bool(signs & (Sign.STORE | Sign.OPTIMIZER | Sign.BACKEND))
        return Sign.STORE in signs or (trains and Sign.SPREAD in signs)

    def extends_mxnet(self, code: Code) -> bool:
        """Whether it is a trainer, a module, an optimizer or a store of the project's own."""
        return bool(signs_of(self.references.bases(code).imported))

    def _script(self, loose: Sequence[Code], tests: Mapping[str, object]) -> StoreTests | None:
        """One that needs servers, or one that checks something without pytest's help."""
        reached, file = self.references.reach(loose), loose[0].file
        is_cell = is_distributed = Sign.DISTRIBUTED in self._all_signs(reached)
        if _is_named_as_a_test(file.path) and not tests:
            # A script that scores a model on its test data has such a name too.
            checks = any(_checks(code) for code in reached if code.file is file)
            is_cell = _is_among_tests(file.path) + is_distributed + checks >= 2
        if not (is_cell and self.reaches_a_store(reached)):
            return None
        return StoreTests({"": _digest(file, reached)}, self._paths(reached), True, is_distributed)

    def _tests(self, file: Symbols) -> Iterator[tuple[str, list[Code]]]:
        """Each by the name that pytest gives it, with what pytest runs for it."""
        homes = [file, *map(self.references.symbols, self.references.graph.conftests(file.path))]
        functions = [Code(h, n) for h in homes for nodes in h.defined.values() for n in nodes]
        always = [code for code in functions if _runs_unasked(code.node)]
        calls = (node for node in ast.walk(file.tree) if isinstance(node, ast.Call))
        called = {call.func.id for call in calls if isinstance(call.func, ast.Name)}
        for name, nodes in list(file.defined.items()):
            code = Code(file, nodes[-1])
            if isinstance(code.node, ast.ClassDef):
                for method, entries in self._methods(code):
                    yield f"{name}::{method}", self._with_fixtures([*entries, *always], homes)
            elif name.startswith("test") and not is_fixture(code.node):
                is_function = any(isinstance(node, FunctionNode) for node in nodes)
                if is_function and not (name in called and self._is_a_helper(code, homes)):
                    yield name, self._with_fixtures([code, *always], homes)

    def _is_a_helper(self, code: Code, homes: Sequence[Symbols]) -> bool:
        """Whether a function that its own file calls is a test only by its name."""
        if not isinstance(code.node, FunctionNode) or code.node.decorator_list:
            return False
        spec = code.node.args
        required = [each.arg for each in spec.args[: len(spec.args) - len(spec.defaults)]]
        for name in required:
            named = (c for home in homes for c in self.references.meaning(home, [(name,)]).code)
            if not (_PYTESTS_FIXTURES.fullmatch(name) or any(is_fixture(c.node) for c in named)):
                return True
        own = (
            other
            for other in self.references.reach([code])
            if other.file is code.file or _TEST_HELPER.search(other.file.path)
        )
        return not (_is_among_tests(code.file.path) or any(map(_checks, own)))

    def _methods(self, cls: Code) -> Iterator[tuple[str, list[Code]]]:
        family = closure([cls], lambda member: self.references.bases(member).code)
        bases = (name for member in family for name in self.references.bases(member).imported)
        is_named = getattr(cls.node, "name", "").startswith("Test")
        if not (is_named or any(name.endswith("TestCase") for name in bases)):
            return
        by_name: dict[str, list[Code]] = {}
        always = [Code(c.file, d) for c in family for d in _decorators(c.node)]
        for member in (Code(c.file, node) for c in family for node in getattr(c.node, "body", ())):
            by_name.setdefault(getattr(member.node, "name", ""), []).append(member)
            if not isinstance(member.node, FunctionNode) or _runs_unasked(member.node):
                always.append(member)

        def members_named(code: Code) -> Iterator[Code]:
            words = (getattr(n, "attr", None) or getattr(n, "arg", None) for n in code.nodes)
            return (member for word in words if word for member in by_name.get(word, ()))

        for name in (name for name in by_name if name.startswith("test")):
            yield name, closure([*by_name[name], *always], members_named)

    def _with_fixtures(self, entries: list[Code], homes: Sequence[Symbols]) -> list[Code]:
        def fixtures_of(entry: Code) -> Iterator[Code]:
            names = [(name,) for name in _fixture_names(entry.node)]
            named = (code for home in homes for code in self.references.meaning(home, names).code)
            return (code for code in named if is_fixture(code.node))

        return closure(entries, fixtures_of)

    def _paths(self, reached: Iterable[Code]) -> frozenset[str]:
        own = ({code.file.path, *self.references.mentions(code).paths} for code in set(reached))
        return frozenset().union(*own)

    def _all_signs(self, reached: Iterable[Code]) -> Sign:
        signs = Sign.NONE
        for code in reached:
            if code not in self._signs:
                self._signs[code] = signs_of(self.references.mentions(code).imported, code.nodes)
            signs |= self._signs[code]
        return signs


def _is_named_as_a_test(path: str) -> bool:
    stem = PurePosixPath(path).stem
    return stem.startswith("test") or stem.endswith("_test")


def _is_among_tests(path: str) -> bool:
    return not TEST_FOLDERS.isdisjoint(PurePosixPath(path).parent.parts)


def _checks(code: Code) -> bool:
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Raise) and node.exc and last_name(node.exc) == "AssertionError")
        or (isinstance(node, ast.Call) and CHECK_NAME.match(last_name(node)))
        for node in code.nodes
    )


def _decorators(node: ast.AST) -> list[ast.stmt]:
    return [ast.copy_location(ast.Expr(d), d) for d in getattr(node, "decorator_list", ())]


def _runs_unasked(node: ast.AST) -> bool:
    calls = (d for d in getattr(node, "decorator_list", ()) if isinstance(d, ast.Call))
    is_automatic = any(keyword.arg == "autouse" for call in calls for keyword in call.keywords)
    return is_automatic or (isinstance(node, FunctionNode) and bool(_SET_UP.match(node.name)))


def _fixture_names(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, FunctionNode):
        yield from (parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs))
    marks = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", ())
    for mark in marks:
        if isinstance(mark, ast.Call) and last_name(mark) == "usefixtures":
            yield from (str(name.value) for name in mark.args if isinstance(name, ast.Constant))


def _digest(file: Symbols, reached: Iterable[Code]) -> frozenset[str]:
    return frozenset(fingerprint(code.node) for code in set(reached) if code.file is file)
