"""Finds the runtime that a tree loads on."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.host.cache import digest
from checks.host.machine import Host
from checks.launch.launcher import CellLauncher
from checks.model.cells import LOAD, Cell
from checks.model.errors import RunnerError
from checks.model.phrases import code
from checks.mxnet.versions import DEFAULT_VERSION, VERSIONS, MxnetVersion, nearest_versions
from checks.outcomes.attempt import Attempt
from checks.runtimes.environment import open_environment
from checks.runtimes.install import Runtime, ensure_runtime
from checks.sandbox.bubblewrap import NoSandbox
from checks.sandbox.interpreter import Interpreter


class RuntimeChoice:
    """The runtimes that a tree may load on, likeliest first. Each is installed when it is reached.

    A release that needs an older Python is passed over when it cannot be installed.
    """

    def __init__(self, scope: Scope, host: Host, is_cancelled: Callable[[], bool]) -> None:
        self._scope = scope
        self._host = host
        self._is_cancelled = is_cancelled
        self._lacking: dict[str, RunnerError] = {}

    def __iter__(self) -> Iterator[tuple[Scope, Interpreter]]:
        scope, sandbox = self._scope, self._host.find_sandbox()
        if isinstance(sandbox, NoSandbox):
            self._host.progress(f"Running without a sandbox: {sandbox.reason}")
        for version, runtime in self._runtimes():
            interpreter = Interpreter(sandbox, runtime, scope.config.runner, self._is_cancelled)
            yield scope.on(replace(scope.library, wheel=version)), interpreter

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"A nearer release was not tried. {why}" for why in self._lacking.values())

    def remember(self, version: MxnetVersion) -> None:
        """Later reviews of this base then install none of those on which it failed to load."""
        with suppress(OSError):
            if not self._lacking and not self._scope.config.runtime.python:
                self._memory.parent.mkdir(parents=True, exist_ok=True)
                self._memory.write_text(version.number)

    def require_nearest(self) -> None:
        """When nothing loads, the likeliest cause is a nearest release that could not be tried."""
        if error := self._lacking.get(self._scope.library.wheel.python):
            raise error

    def _runtimes(self) -> Iterator[tuple[MxnetVersion, Runtime]]:
        config, library, host = self._scope.config, self._scope.library, self._host
        if python := config.runtime.python:
            libraries = config.runner.libraries
            yield (
                library.wheel,
                open_environment(python, host.cache, libraries, not library.is_built),
            )
            return
        versions, loaded = nearest_versions(config.runtime.mxnet, library.declared), ""
        with suppress(OSError, ValueError):
            loaded = "" if library.is_built else self._memory.read_text()
        for version in sorted(versions, key=lambda version: version.number != loaded):
            if version.python in self._lacking:
                continue
            try:
                runtime = ensure_runtime(
                    host.cache, version.number, host.progress, settings=config.runner
                )
            except RunnerError as error:
                if version.python == VERSIONS[DEFAULT_VERSION].python:
                    raise
                self._lacking[version.python] = error
            else:
                yield version, runtime

    @cached_property
    def _memory(self) -> Path:
        scope = self._scope
        files = [item for item in scope.change.base.entries.items() if scope.in_package(item[0])]
        return (
            self._host.cache / "loaded" / digest((files, scope.config.runtime.mxnet, [*VERSIONS]))
        )


def load(launcher: CellLauncher, commit: Commit, cell: Cell = LOAD) -> Attempt:
    # Even a rerun need not repeat a load that worked: every cell loads too.
    trusting = replace(launcher, host=replace(launcher.host, use_cached_results=True, logs=None))
    attempt = trusting.run_once_for_all(commit, cell)
    if attempt.outcome.is_failure and attempt.cached and not launcher.host.use_cached_results:
        return launcher.run(commit, cell)
    return attempt


def why_neither_loads(launcher: CellLauncher, cell: Cell = LOAD) -> str:
    for commit in (launcher.scope.change.base, launcher.scope.change.head):
        if not (attempt := load(launcher, commit, cell)).outcome.is_failure:
            return ""
    error = attempt.failures[0].error if attempt.failures else ""
    # The sandbox's paths would crowd the cause out.
    return code(re.sub(r"(?<!\S)/\S*/", "", error)) if error else attempt.reason
