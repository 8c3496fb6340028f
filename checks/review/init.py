"""What the bot finds in a repository, and which checks a team could require of it today."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.change.commit import Commit
from checks.config import PathsSection
from checks.model.cells import Cell, Driver, needs_gpu
from checks.model.phrases import code, count, listing
from checks.mxnet.facts import BACKENDS
from checks.plan.cells import all_cells, is_enabled

_KVSTORE = re.compile(r"(?P<package>(?:.+/)?mxnet)/kvstore(?:/__init__)?\.py")
# A project may keep a copy of MXNet that it does not work on.
_OTHERS = {"3rdparty", "third_party", "vendor", "site-packages", "external"}
_WITHOUT_A_BUILD = (
    "a change to kvstore's C++, or to the C++ that it calls, is incomplete until you set "
    "`build.command` or `build.prebuilt`. With no build, you can still require the check and have "
    "a maintainer override it for such changes. `foundation = []` under `[paths]` lets changes "
    "outside kvstore through untested, and `build.check` at least finds what does not compile"
)


@dataclass(frozen=True)
class Readiness:
    """One commit, as a first look finds it.

    `found` has a sentence for each subject. `tests` and `gpu` say what those checks lack, and are
    empty when they can be required. The static review lacks nothing.
    """

    found: dict[str, str]
    tests: str
    gpu: str


def needed_settings(scope: Scope) -> str:
    """The text of a `.kvbot.toml`, or nothing if the defaults fit."""
    head = scope.change.head
    matches = (_KVSTORE.fullmatch(path) for path in sorted(head.python_files, key=len))
    packages = [
        found["package"]
        for found in matches
        if found and _OTHERS.isdisjoint(PurePosixPath(found["package"]).parts)
        if head.has_file(f"{found['package']}/libinfo.py")
    ]
    if scope.contains_mxnet or not packages:
        return ""
    package, usual = packages[0], PathsSection()
    root = package.removesuffix(usual.package) if package.endswith(usual.package) else ""

    def moved(patterns: Sequence[str]) -> list[str]:
        own = (p.replace(f"/{usual.package}", f"/{package}") for p in patterns)
        return [p if p.startswith(f"/{package}") else f"/{root}{p[1:]}" for p in own]

    settings: dict[str, object] = {
        "package": package,
        "implementation": moved(usual.implementation.patterns),
    }
    if root:
        names = ("native", "checkout", "foundation")
        settings |= {name: moved(getattr(usual, name).patterns) for name in names}
    lines = (
        f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()
    )
    return "\n".join(("[paths]", *lines, ""))


def readiness(scope: Scope, gpus: int) -> Readiness:
    head, config = scope.change.head, scope.config
    cells = [cell for cell in all_cells(scope, head) if is_enabled(scope, cell)]
    cells = [cell for cell in cells if cell.driver is not Driver.BENCH]
    native = [
        path
        for path in (head.entries if scope.contains_mxnet else ())
        if path.endswith(NATIVE_SUFFIXES) and path in config.paths.implementation
    ]
    is_built = scope.configured_library.is_built
    found = {
        "MXNet": _line(scope),
        "Tests": _tests(cells),
        "C++": f"{count(len(native), 'file')} of kvstore" if native else "none of kvstore",
        "Backends": listing(list(_backends(scope, head))) or "none",
    }
    tests = ""
    if all(needs_gpu(cell.id) for cell in cells):
        tests = "no test reaches a store. Add one, or name yours under `[tests]`"
    elif native and not is_built:
        tests = _WITHOUT_A_BUILD
    needed = max((cell.gpus for cell in cells), default=0)
    gpu = ""
    if not config.gpu.check:
        gpu = "`[gpu] check = false` switches it off"
    elif needed > gpus:
        gpu = (
            f"it needs a runner with {count(needed, 'GPU')}, and this machine has {gpus}. "
            "Without one, set `check = false` under `[gpu]`"
        )
    return Readiness(found, tests, gpu)


def _line(scope: Scope) -> str:
    library = scope.configured_library
    if scope.contains_mxnet:
        tree = f"{library.declared or 'a tree'} in {code(scope.config.paths.package)}"
        return f"{tree}, tested on the wheel of {library.wheel.number}"
    source = scope.requirements.source
    why = f"by {code(source)}" if source else "since no requirement names a version"
    return f"not in this repository; its tests run on {library.wheel.number}, {why}"


def _tests(cells: Sequence[Cell]) -> str:
    groups = Counter(cell.id.partition("/")[0] for cell in cells if cell.file)
    own = listing([f"{number} {group}" for group, number in groups.items()])
    suite = sum(cell.driver is Driver.CONFORMANCE for cell in cells)
    said = f"{count(groups.total(), 'cell')} of its own ({own})" if own else "none of its own"
    return f"{said}, and {suite} of the bot's conformance suite" if suite else said


def _backends(scope: Scope, head: Commit) -> Iterator[str]:
    for name in BACKENDS:
        if head.has_file(f"{scope.config.paths.package}/kvstore/{name}.py"):
            is_named = any(name in package for package in scope.config.runner.packages)
            yield name if is_named else f"{name} (its cells need it in `runner.packages`)"
