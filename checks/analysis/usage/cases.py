"""Which cases the tests that a change adds or edits may run. What is unclear counts as run."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from checks.analysis.assertions import concerns_kvstore
from checks.analysis.cpp.cases import StoreCase
from checks.analysis.exercise import changed_exercises
from checks.analysis.file import PythonFile
from checks.analysis.python.module import last_name
from checks.analysis.python.values import Function, constants
from checks.analysis.subject import Subject
from checks.analysis.usage.signs import CLIENT
from checks.model.behaviours import Data
from checks.mxnet.facts import OPERATIONS, USE_TREE
from checks.mxnet.stores import BUILT_IN, USUAL_WORDS

_COMPRESSING = {"set_gradient_compression", "compression_params"}


@dataclass(frozen=True)
class Extent:
    """What one changed test may do. None stands for anything."""

    stores: frozenset[str] | None = None
    operations: frozenset[str] | None = None
    compressions: frozenset[str] | None = None
    data: frozenset[Data] | None = None

    def may_run(self, case: StoreCase) -> bool:
        return (
            (self.stores is None or case.store in self.stores)
            and (self.operations is None or case.operation in self.operations)
            and (self.compressions is None or case.compression in self.compressions)
            and (self.data is None or case.data in self.data)
        )


def changed_extents(subject: Subject) -> Iterator[Extent]:
    sparse = {test.entry for test in changed_exercises(subject) if test.is_sparse_only}
    types = subject.head.resolver.native.compression_types
    for path in filter(subject.scope.is_test, subject.changed_paths):
        file, changed = subject.head.file(path), subject.change.file_at(path)
        if file is None or changed is None:
            yield Extent()
            continue
        edited = {line for edit in subject.edits(changed) for line in edit.lines}
        by_line = _nodes_by_line(file)
        for entry, lines in _touched(file, edited):
            nodes = [node for line in lines for node in by_line.get(line, ())]
            if extent := _extent(file, nodes, types, entry in sparse):
                yield extent


def _touched(file: PythonFile, edited: set[int]) -> Iterator[tuple[ast.AST, set[int]]]:
    """Each test that the edits are part of, and the whole file for edits that are part of none."""
    rest = set(edited)
    for test in file.suite.tests:
        if not edited.isdisjoint(lines := file.suite.lines(test)):
            rest -= lines
            if concerns_kvstore(file, test):
                yield test, lines
    # A new test is often followed by its call.
    main = file.suite.main_block
    if main and rest != edited:
        rest -= set(range(main.lineno, (main.end_lineno or 0) + 1))
    if rest:
        yield file.module.tree, set(range(1, len(file.module.source.lines) + 1))


def _nodes_by_line(file: PythonFile) -> dict[int, list[ast.AST]]:
    by_line: dict[int, list[ast.AST]] = defaultdict(list)
    module = file.module
    for node in (*module.all(ast.Call), *module.all(ast.Attribute), *module.all(ast.Constant)):
        by_line[node.lineno].append(node)
    return by_line


def _extent(
    file: PythonFile, nodes: list[ast.AST], types: frozenset[str], sparse_only: bool
) -> Extent | None:
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    names = {last_name(node) for node in nodes} | {k.arg for call in calls for k in call.keywords}
    if any(_is_another_files_helper(file, call) for call in calls):
        return Extent()
    strings = {node.value for node in nodes if isinstance(node, ast.Constant)}
    named = frozenset(types & strings)
    compressions = (named | {""} if named else None) if names & _COMPRESSING else frozenset({""})
    if any(CLIENT.fullmatch(name or "") for name in names):
        return Extent(compressions=compressions)
    creations = [call for call in calls if _creates_a_store(file, call)]
    operations = frozenset(name for name in OPERATIONS if name in names)
    if not creations and not operations:
        return None
    data = frozenset({Data.SPARSE}) if sparse_only else None
    return Extent(_stores(file, creations), operations or None, compressions, data)


def _creates_a_store(file: PythonFile, call: ast.Call) -> bool:
    return any(map(file.resolver.stores.is_create, file.values(call.func)))


def _is_another_files_helper(file: PythonFile, call: ast.Call) -> bool:
    project = file.resolver.project
    modules = (value.module for value in file.values(call.func) if isinstance(value, Function))
    return any(
        module is not file.module and not project.in_package(module.path)
        for module in modules
        if project.is_user(module.path)
    )


def _stores(file: PythonFile, creations: list[ast.Call]) -> frozenset[str] | None:
    stores: set[str] = set()
    for call in creations:
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        names = constants(file.values(given[0])) if given else ["local"]
        # A word that upstream does not have may choose a store of the fork's own.
        if names is None or not all(USUAL_WORDS.issuperset(_words(name)) for name in names):
            return None
        stores.update(BUILT_IN.chosen_by(str(name)).name for name in names)
    # A script's launcher may switch such a store to p3.
    if stores & {"dist_sync", "dist_device_sync"}:
        stores.add("p3")
    if "device" in stores and USE_TREE in file.module.source.text:
        stores.add("device+tree")
    return frozenset(stores) or None


def _words(name: object) -> list[str]:
    return str(name).lower().split("_")
