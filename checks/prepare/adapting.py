"""Finds the adaptation with which a tree loads on a wheel's library, and says what it costs."""

import re
from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE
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
        lacking = () if adaptation.stand_ins else _lacking_functions(launcher, problem)
        if lacking:
            adaptation = replace(adaptation, stand_ins=lacking)
        elif not adaptation.between_releases:
            adaptation = replace(adaptation, between_releases=True)
        else:
            return None
        launcher = replace(launcher, checkouts=launcher.checkouts.adapted(adaptation))
        problem = why_neither_loads(launcher)
    return launcher


def _lacking_functions(launcher: CellLauncher, problem: str) -> tuple[str, ...]:
    """Those that the tree declares and calls and the library lacks, if one is the problem."""
    scope, runtime = launcher.scope, launcher.interpreter.runtime
    if "undefined symbol" not in problem:
        return ()
    used = set[bytes]()
    for commit in scope.change.sides:
        sources = commit.sources(filter(scope.in_package, commit.python_files)).values()
        called = {
            n for source in sources if source is not TOO_LARGE for n in _CALLED.findall(source)
        }
        used |= called.intersection(_DECLARED.findall(commit.read(scope.c_api_header) or b""))
    present = symbol_names(runtime.root / runtime.library)
    names = sorted(name.decode() for name in used if name + b"\0" not in present)
    names = [name for name in names if name not in RENAMED_ENTRY_POINTS]
    return tuple(names) if any(name in problem for name in names) else ()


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
        for file in (file for file in files if scope.in_package(file.path)):
            source = scope.change.head.source(file.path)
            lines = [] if source is TOO_LARGE else source.split(b"\n")
            added = (lines[n - 1] for n in scope.change.added_lines(file.path) if n <= len(lines))
            called = {name.decode() for line in added for name in _CALLED.findall(line)}
            for name in sorted(called.intersection(names))[:1]:
                said = f"{code(file.path)} changes a call of {code(name)}, which the library lacks."
                yield Gap(Missing.UNLOADABLE, f"{said} Set `build.command`.", (file.path,))
