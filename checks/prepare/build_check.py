"""Builds and loads one commit as a review would, for an operator who is setting that up."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.host.machine import Host
from checks.launch.debugger import with_native_stack
from checks.model.cells import FIRST_USE
from checks.model.phrases import code, count, listing
from checks.mxnet.facts import LIBRARY_NAME
from checks.prepare.build import Builder
from checks.prepare.compile_check import CompileChecker
from checks.prepare.extension import ExtensionBuilder
from checks.prepare.native.proof import compiled_files
from checks.prepare.preparation import on_runtime, why_not_built
from checks.prepare.runtime_choice import RuntimeChoice, load
from checks.runtimes.builds import TEST_PROGRAM, Build, outputs_of
from checks.sandbox.workspace import workspace


@dataclass(frozen=True)
class BuildCheck:
    """Whether a commit builds and loads, and what to tell the operator about it."""

    works: bool
    sentences: tuple[str, ...]


def check_build(scope: Scope, host: Host, show: Callable[[bytes], object]) -> BuildCheck:
    """`show` is given the whole log, even that of a build that was kept."""
    head, choice, shown = scope.change.head, RuntimeChoice(scope, host, host.is_cancelled), []

    def on_output(chunk: bytes) -> None:
        shown.append(show(chunk))

    with workspace(host.cache / "work") as work:
        for settled, interpreter in choice:
            kind = ExtensionBuilder if scope.builds_extension else Builder
            builder = kind(settled, host, interpreter, work, on_output)
            built = builder.build(head, afresh=not host.use_cached_results)
            if not shown:
                show(built.log.encode())
            if scope.builds_extension:
                return _of_extension(head.sha, built)
            if not built.folder:
                return BuildCheck(False, (why_not_built(built),))
            launcher = on_runtime(settled, host, interpreter, work).launcher
            launcher = replace(launcher, builds={head.sha: built.folder})
            if not (attempt := load(launcher, head, FIRST_USE)).passed:
                failures = [with_native_stack(f, launcher, FIRST_USE) for f in attempt.failures[:1]]
                cause = code(failures[0].error if failures else attempt.reason, 400)
                said = f"The library does not load, or fails its first push: {cause}."
                return BuildCheck(False, (*(failure.detail for failure in failures), said))
            where = f"Commit {head.sha[:10]} builds and loads: {built.folder / LIBRARY_NAME}"
            sentences = (where, *choice.notes, *_findings(scope, built))
            if not scope.config.build.check:
                return BuildCheck(True, sentences)
            checker = CompileChecker(settled, host, interpreter, work, on_output)
            if (checked := checker.build(head, afresh=not host.use_cached_results)).folder:
                return BuildCheck(True, (*sentences, "`build.check` passes."))
            return BuildCheck(False, (*sentences, why_not_built(checked, what=checker.product)))
    choice.require_nearest()
    return BuildCheck(False, ())


def _of_extension(sha: str, built: Build) -> BuildCheck:
    if not built.folder:
        return BuildCheck(False, (why_not_built(built, what=ExtensionBuilder.product),))
    files = listing([code(path) for path in outputs_of(built)], limit=10)
    return BuildCheck(True, (f"Commit {sha[:10]} builds. Its cells are given {files}.",))


def _findings(scope: Scope, built: Build) -> Iterator[str]:
    """What would keep a later review from a verdict."""
    head, settings = scope.change.head, scope.config.build
    yield from (f"The submodule {code(path)} is missing: {why}." for path, why in built.absent)
    if settings.tests and built.folder and not (built.folder / TEST_PROGRAM).exists():
        yield f"The build made no {code(settings.tests)}."
    if built.record and built.record.copy_of:
        yield f"The library is only a copy of {built.record.copy_of}, so it tests no C++."
    elif compiled := compiled_files(built, head):
        yield f"The build shows that it compiled {count(len(compiled), 'file')} of the commit."
        own = (p for p in head.entries if p in scope.config.paths.implementation)
        sources = (path for path in own if path.endswith(NATIVE_SUFFIXES))
        if rest := [code(p) for p in sources if p not in compiled and p not in settings.covers]:
            yield f"A change to {listing(rest, limit=20, last='or')} will be incomplete."
    elif not settings.covers.patterns:
        yield "Nothing shows which files it compiled. Compile with `-g`, or set `build.covers`."
