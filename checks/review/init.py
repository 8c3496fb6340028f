"""What the bot finds in a repository, and which checks a team could require of it today."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.analysis.store_table import store_table
from checks.change.commit import Commit
from checks.config import PathsSection
from checks.config.library import Supplier
from checks.model.cells import Cell, Driver, needs_gpu
from checks.model.phrases import code, count, listing, shorten
from checks.mxnet.stores import BACKENDS, Source
from checks.plan.cells import all_cells, is_enabled
from checks.plan.unsupported import why_no_cards, why_too_old
from checks.review.build_steps import build_steps
from checks.review.trying import Tryout

_KVSTORE = re.compile(r"(?P<package>(?:.+/)?mxnet)/kvstore(?:/__init__)?\.py")
# A project may keep a copy of MXNet that it does not work on.
_OTHERS = {"3rdparty", "third_party", "vendor", "site-packages", "external"}
_MOST_STEPS, _COMMITS_READ, _MOST_PATHS = 3, 20, 500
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
    empty when they can be required. The static review lacks nothing. `build_steps` quotes the
    commands with which the repository builds MXNet.
    """

    found: dict[str, str]
    tests: str
    gpu: str
    build_steps: Sequence[str]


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
    root = PathsSection(package).mxnet_folder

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


def readiness(scope: Scope, gpus: int, tryout: Tryout) -> Readiness:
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
    if own := list(_own_kinds(scope)):
        found["Its own"] = listing(own, limit=16)
    found["Tried"] = tryout.said
    if native and (typical := _typical_change(scope, is_built)):
        found["Typical change"] = typical
    tests = ""
    if all(needs_gpu(cell.id) for cell in cells):
        tests = "no test reaches a store. Add one, or name yours under `[tests]`"
    elif too_old := why_too_old(scope.configured_library) if scope.contains_mxnet else "":
        tests = too_old.rstrip(".")
    elif tryout.works is False:
        tests = "the try above did not pass a test, and nor would a review"
    elif native and not is_built:
        tests = _WITHOUT_A_BUILD
    elif not tryout.works:
        tests = "no test was tried here, so it is not known whether one would pass"
    needed = max((cell.gpus for cell in cells), default=0)
    gpu = ""
    if not config.gpu.check:
        gpu = "`[gpu] check = false` switches it off"
    elif for_rocm := why_no_cards(scope):
        gpu = for_rocm.rstrip(".")
    elif needed > gpus:
        gpu = (
            f"it needs a runner with {count(needed, 'GPU')}, and this machine has {gpus}. "
            "Without one, set `check = false` under `[gpu]`"
        )
    steps = build_steps(head)[:_MOST_STEPS] if native and not is_built else []
    return Readiness(
        found, tests, gpu, [f"{s.path}:{s.line}: {shorten(s.text, 600)}" for s in steps]
    )


def _own_kinds(scope: Scope) -> Iterator[str]:
    table = store_table(scope)
    kinds = [("store", "stores", kind.name, kind.source) for kind in table.own]
    kinds += [("compression", "compressions", c.name, c.source) for c in table.compressions]
    for what, section, name, source in kinds:
        advice = f" (describe it under `[{section}.{name}]`)" if source is Source.FOUND else ""
        yield f"the {what} {code(name)}{advice}"


def _typical_change(scope: Scope, is_built: bool) -> str:
    """By the latest commits to kvstore."""
    head, paths = scope.change.head, scope.config.paths
    own = sorted({path for path in head.entries if path in paths.implementation})[:_MOST_PATHS]
    options = ("--no-merges", "--no-renames", "--format=%x00", "--name-only")
    log = head.git.text("log", f"--max-count={_COMMITS_READ}", *options, head.sha, "--", *own)
    commits = [entry.split("\n") for entry in log.split("\0") if entry.strip()]
    native = sum(any(p in paths.native and not p.endswith(".py") for p in c) for c in commits)
    if len(commits) < 2:
        return ""
    fate = "be tested on your build" if is_built else "be incomplete with no build"
    return (
        f"{native} of the last {len(commits)} commits to kvstore change its C++, and would {fate}"
    )


def _line(scope: Scope) -> str:
    library = scope.configured_library
    if scope.contains_mxnet:
        tree = f"{library.declared or 'a tree'} in {code(scope.config.paths.package)}"
        if library.supplier is not Supplier.WHEEL:
            return f"{tree}, tested on your own library"
        return f"{tree}; the nearest wheel is that of {library.wheel.number}"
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
