"""Takes the libraries that someone else has built, and waits for them if they are late."""

import time
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.config import SHA
from checks.host.cache import digest
from checks.host.machine import Host
from checks.model.errors import Cancelled, RunnerError
from checks.model.phrases import code, duration
from checks.mxnet.facts import LIBRARY_NAME
from checks.runtimes.builds import TEST_PROGRAM, Build, BuildRecord
from checks.runtimes.contents import file_digest
from checks.runtimes.elf import needed_libraries, why_unusable
from checks.runtimes.retention import mark_used
from checks.sandbox.interpreter import Interpreter

_POLL_SECONDS = 0.5
# The base is older than the head, so its library should be there first.
_BASE_GRACE_SECONDS = 30


def prebuilt_libraries(scope: Scope, host: Host, interpreter: Interpreter) -> tuple[Build, Build]:
    """The base's and the head's. The base's has no folder when none was given."""
    settings, base, head = scope.config.build, scope.change.base, scope.change.head
    shared = settings.prebuilt if SHA in settings.prebuilt else ""
    at_head, at_base = (
        _paths(settings.prebuilt, head),
        _paths(settings.prebuilt_base or shared, base),
    )
    is_same = not scope.changes_the_build

    def wait_for(paths: Sequence[Path], seconds: float) -> Path | None:
        deadline, is_first = time.monotonic() + seconds, True
        # A file that is still being copied reads as one that is cut short.
        while not (found := [p for p in paths if p.is_file() and not _is_arriving(p)]):
            if not paths or time.monotonic() >= deadline:
                return next((path for path in paths if path.is_file()), None)
            if is_first:
                host.progress(f"Waiting up to {duration(seconds)} for {paths[0].name}")
            if interpreter.is_cancelled():
                raise Cancelled
            is_first = False
            time.sleep(_POLL_SECONDS)
        return found[0]

    if not (library := wait_for(at_head + at_base if is_same else at_head, settings.wait_seconds)):
        raise RunnerError(
            f"No library for commit {head.sha[:10]} reached `build.prebuilt` within "
            f"{duration(settings.wait_seconds)}. Run the review again once it is built."
        )
    built = _taken(library, head, scope, host, interpreter)
    grace = 0 if is_same else min(settings.wait_seconds, _BASE_GRACE_SECONDS)
    if library := wait_for(at_base, grace):
        return _taken(library, base, scope, host, interpreter), built
    return built if is_same else Build(None), built


def _paths(pattern: str, commit: Commit) -> list[Path]:
    return [Path(pattern.replace(SHA, commit.sha))] if pattern else []


def _is_arriving(path: Path) -> bool:
    return bool(why_unusable(path)) and time.time() - path.stat().st_ctime < 60


def _taken(
    library: Path, commit: Commit, scope: Scope, host: Host, interpreter: Interpreter
) -> Build:
    """A copy, so that the cells see none of the other files beside it, and none can change."""
    if why := why_unusable(library):
        raise RunnerError(f"The library {code(library.name)} for commit {commit.sha[:10]} {why}.")
    files = {LIBRARY_NAME: library}
    if (program := library.parent / Path(scope.config.build.tests).name).is_file():
        files[TEST_PROGRAM] = program
    for file in (found := list(files.values())):
        for name in needed_libraries(file):
            beside = library.parent / name
            if "/" not in name and name not in files and beside.is_file():
                if not why_unusable(beside):
                    files[name] = beside
                    found.append(beside)
    digests = {name: file_digest(file) for name, file in files.items()}
    wheels = interpreter.runtime.root / interpreter.runtime.library
    is_copy = wheels.is_file() and file_digest(wheels) == digests[LIBRARY_NAME]
    is_copy &= interpreter.runtime.is_movable
    record = BuildRecord(digests[LIBRARY_NAME], copy_of="the wheel's library" if is_copy else "")
    folder = host.cache.resolve() / "builds" / digest(digests)[:32]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not BuildRecord.read(folder):
            record.keep(files, folder)
        mark_used(folder)
    return Build(folder, record=record)
