"""Finds the adaptation with which a tree loads on a wheel's library, and says what it costs."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE, Commit
from checks.launch.adaptations import Adaptation
from checks.launch.launcher import CellLauncher
from checks.model.judgements import Gap, Missing
from checks.model.phrases import code, listing
from checks.mxnet.facts import NUMPY_REGISTRIES, RENAMED_ENTRY_POINTS
from checks.prepare.runtime_choice import why_neither_loads
from checks.runtimes.elf import symbol_names

_DECLARED = re.compile(rb"\bMXNET_DLL\s[^;(]*?(\w+)\s*\(")
_CALLED = re.compile(rb"_LIB\.(\w+)")


def adapted(launcher: CellLauncher, problem: str) -> CellLauncher | None:
    """With the least that makes either commit load. `problem` is why neither does as it is."""
    adaptation = Adaptation()
    while problem:
        lacking = {} if adaptation.stand_ins else _lacking_functions(launcher, problem)
        if lacking:
            adaptation = replace(adaptation, stand_ins=tuple(lacking), callers=_callers(lacking))
        elif not adaptation.between_releases:
            adaptation = replace(adaptation, between_releases=True)
        else:
            return None
        launcher = replace(launcher, checkouts=launcher.checkouts.adapted(adaptation))
        problem = why_neither_loads(launcher)
    return launcher


def _lacking_functions(launcher: CellLauncher, problem: str) -> dict[str, set[str]]:
    """If one is the problem, those that the tree declares and the library lacks, with callers."""
    scope, runtime = launcher.scope, launcher.interpreter.runtime
    if "undefined symbol" not in problem:
        return {}
    present, lacking = symbol_names(runtime.root / runtime.library), defaultdict[str, set[str]](set)
    for commit in scope.change.sides:
        declared = _DECLARED.findall(commit.read(scope.c_api_header) or b"")
        absent = {name for name in declared if name + b"\0" not in present}
        for path, source in commit.sources(filter(scope.in_package, commit.python_files)).items():
            for name in absent.intersection(() if source is TOO_LARGE else _CALLED.findall(source)):
                lacking[name.decode()].add(path)
    names = sorted(lacking.keys() - set(RENAMED_ENTRY_POINTS))
    return {name: lacking[name] for name in names} if any(n in problem for n in names) else {}


def _callers(lacking: dict[str, set[str]]) -> tuple[str, ...]:
    return tuple(sorted({path for paths in lacking.values() for path in paths}))


def _statements_calling(scope: Scope, commit: Commit, path: str, name: str) -> list[str]:
    source = commit.source(path)
    tree = None if source is TOO_LARGE or name.encode() not in source else scope.parse(source).tree
    simple = (n for n in ast.walk(tree) if isinstance(n, ast.stmt)) if tree else ()
    dumps = (ast.dump(node) for node in simple if not hasattr(node, "body"))
    return sorted(dump for dump in dumps if repr(name) in dump)


def consequences(scope: Scope, adaptation: Adaptation) -> Iterator[str | Gap]:
    """A remark for each adaptation, or a gap if the change edits what it leaves out."""
    files = scope.substantive.files
    if adaptation.between_releases:
        said = (
            "The checkout lies between two releases, so it ran without "
            f"{listing(list(map(code, NUMPY_REGISTRIES)))}, and with renamed C functions mapped."
        )
        emptied = [f"{scope.config.paths.package}/{name}" for name in NUMPY_REGISTRIES]
        yield Gap(Missing.UNLOADABLE, said) if any(f.path in emptied for f in files) else said
    if names := adaptation.stand_ins:
        yield (
            f"The library lacks {listing(list(map(code, names)), limit=12)}, which this tree's C++ "
            "has. Such a function did nothing while MXNet was imported, and a test that needs one "
            "is incomplete."
        )
        for path in (file.path for file in files if file.path in adaptation.callers):
            for name in names:
                before, after = (
                    _statements_calling(scope, c, path, name) for c in scope.change.sides
                )
                if before != after:
                    said = f"{code(path)} changes a call of {code(name)}, which the library lacks."
                    yield Gap(Missing.UNLOADABLE, f"{said} Set `build.command`.", (path,))
