"""The test files that no pattern names as cells, but that are found to reach a store."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from checks.analysis.scope import Scope
from checks.analysis.usage.tests import StoreTests, SuiteReader
from checks.change.commit import Commit
from checks.change.diff import Change

_TRAINING_CODE = (
    *("gluon/trainer.py", "gluon/parameter.py", "model.py", "module/"),
    *("optimizer.py", "optimizer/", "lr_scheduler.py"),
)


@dataclass(frozen=True)
class FoundFile:
    """A test file that reaches a store at the base or at the head.

    Both commits run the same `tests`, so one that stops reaching a store is still accounted for.
    None are named when the whole file runs. `paths` are the files whose code they name, and
    `is_edited` says that the change edits what they run in their own file.
    """

    tests: tuple[str, ...]
    paths: frozenset[str]
    is_edited: bool
    is_distributed: bool


_Found = Mapping[str, Mapping[str, FoundFile]]
# One review asks many times, through several scopes.
_KNOWN: WeakKeyDictionary[Change, list[tuple[object, _Found]]] = WeakKeyDictionary()


def found_files(scope: Scope, commit: Commit) -> Mapping[str, FoundFile]:
    """By their paths at the commit, which is the change's base or head."""
    config, known = scope.config, _KNOWN.setdefault(scope.change, [])
    settings = (config.paths, config.tests, config.cells)
    found = next((found for other, found in known if other == settings), None)
    if found is None:
        known.append((settings, found := _search(scope)))
    return found.get(commit.sha, {})


def is_training_code(scope: Scope, path: str) -> bool:
    """Whether it is one of MXNet's trainers, modules or optimizers."""
    inner = path.removeprefix(f"{scope.config.paths.package}/")
    return scope.in_package(path) and path.endswith(".py") and inner.startswith(_TRAINING_CODE)


def is_searched(scope: Scope, path: str) -> bool:
    is_named = path in scope.config.tests.search and path not in scope.config.paths.ignore
    is_other = scope.in_package(path) or scope.is_cell_file(path)
    return path.endswith(".py") and is_named and not is_other and scope.is_checked_out(path)


def _search(scope: Scope) -> _Found:
    change, read = scope.change, dict[object, StoreTests | None]()

    def tests_at(commit: Commit) -> Iterator[tuple[str, StoreTests]]:
        reader, graph = SuiteReader(scope.users(commit)), scope.imports(commit)
        paths = [path for path in commit.python_files if is_searched(scope, path)]
        # All at once, so that the files are read in a few batches.
        graph.closure(paths, graph.likely_imported_by)
        for path in paths:
            imported = graph.closure([path, *graph.conftests(path)], graph.likely_imported_by)
            inputs = (path, frozenset((other, commit.entries[other]) for other in imported))
            if inputs not in read:
                read[inputs] = reader.read(path, imported)
            if tests := read[inputs]:
                yield path, tests

    before, after = dict(tests_at(change.base)), dict(tests_at(change.head))
    moved = {file.old_path: file.new_path for file in change.files}
    pairs: list[tuple[str | None, str | None]] = [(path, moved.get(path, path)) for path in before]
    pairs += [(change.base_path(path), path) for path in after]
    at_base, at_head = {}, {}
    for old, new in dict.fromkeys(pairs):
        file = _joined(before.get(old or ""), after.get(new or ""), is_moved=old != new)
        if old and is_searched(scope, old):
            at_base[old] = file
        if new and is_searched(scope, new) and change.head.has_file(new):
            at_head[new] = file
    return {change.base.sha: at_base, change.head.sha: at_head}


def _joined(before: StoreTests | None, after: StoreTests | None, is_moved: bool) -> FoundFile:
    sides = [side for side in (before, after) if side]
    names = {name for side in sides for name in side.digests}
    return FoundFile(
        () if any(side.is_whole for side in sides) else tuple(sorted(names)),
        frozenset(path for side in sides for path in side.paths),
        is_moved or not (before and after) or before.digests != after.digests,
        sides[-1].is_distributed,
    )
