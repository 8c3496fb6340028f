"""What both benchmarks need before they can run by hand: a runtime, room, and perhaps GPUs."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from checks.analysis.cpp.native import NativeFacts
from checks.analysis.subject import Subject
from checks.host.subjects import subject_of
from checks.model.cells import Cell, Driver, Limits
from checks.model.errors import BenchmarkFailed, InputError, RunnerError
from checks.model.phrases import code, count, did_you_mean, listing
from checks.model.results import Outcome
from checks.mxnet.facts import MAX_ELEMENTS
from checks.outcomes.attempt import Attempt
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.gpus import find_cards
from checks.sandbox.interpreter import INSIDE
from checks.sandbox.pool import free_megabytes

MEGABYTE = 10**6
ELEMENT_BYTES = 4
_DAY_SECONDS = 86_400
Spec = Mapping[str, Any]
Lend = Callable[[Path], str]


def elements_in(megabytes: float) -> int:
    elements = round(megabytes * MEGABYTE / ELEMENT_BYTES)
    if elements < 1:
        raise InputError(f"--size {megabytes:g} is less than one element. Sizes are in MB.")
    return elements


def bench_cell(cell_id: str, spec: Spec, **fields: Any) -> Cell:
    return Cell(cell_id, "", (json.dumps(spec),), driver=Driver.BENCH, **fields)


class Session:
    """The machine and the MXNet that a `kvbot bench` command measures on."""

    def __init__(self, rig: TestRig) -> None:
        self._rig = rig
        self._scope = rig.scope
        self.progress = rig.host.progress
        self.version = rig.scope.library.wheel.number

    @cached_property
    def subject(self) -> Subject:
        return subject_of(self._scope, self._rig.host)

    @property
    def native(self) -> NativeFacts:
        return self.subject.head.resolver.native

    @property
    def has_own_packages(self) -> bool:
        return bool(self._scope.config.runner.packages)

    def require_gpus(self, wanted: int) -> None:
        cards = find_cards(self._scope.config, self._scope.library) if wanted else None
        if cards and wanted > len(cards.usable):
            reason = ": ".join(filter(None, ("this machine has no usable GPU", cards.cause)))
            has = f"this machine has {count(len(cards.usable), 'GPU')}" if cards.usable else reason
            raise InputError(f"--gpus {wanted}: {has}. Leave it out to use the CPU.")

    def require_memory(self, elements: int, copies: float, processes: int = 1) -> None:
        """`copies` is how many arrays of that size are alive at once."""
        megabytes = elements * ELEMENT_BYTES / MEGABYTE
        needed, free = megabytes * copies + 400 * processes, self._megabytes * 2**20 / MEGABYTE
        if needed > free:
            raise InputError(
                f"A size of {megabytes:,g} MB does not fit in memory: this run needs about "
                f"{needed:,.0f} MB, and {free:,.0f} MB are free. Choose a smaller size."
            )
        if elements > MAX_ELEMENTS:
            raise InputError(f"{megabytes:,g} MB is more than one MXNet array can hold.")

    def describe(self) -> dict[str, object]:
        prepared = self._rig.prepared()
        head = self._scope.change.head.sha if self._scope.contains_mxnet else None
        version = prepared.launcher.interpreter.runtime.version or self.version
        return {
            "mxnet": version,
            "head": head,
            "notes": [*prepared.notes, *(gap.text for gap in prepared.gaps)],
        }

    def run(self, what: str, make_spec: Callable[[Lend], Spec], **fields: Any) -> dict[str, Any]:
        """The measurements by name. `make_spec` may lend paths, and learns where they appear."""
        prepared = self._rig.prepared()
        if prepared.obstacle:
            raise RunnerError(prepared.why_unusable)
        limits = Limits(_DAY_SECONDS, memory_megabytes=2 * self._megabytes)
        cell = bench_cell("bench/by-hand", {}, limits=limits, **fields)
        with self._rig.lease(cell) as launcher:
            if reason := launcher.lacking_backend(cell):
                raise InputError(f"{reason}.")
            mounts: list[Mount] = []

            def lend(path: Path) -> str:
                mounts.append(Mount(path.resolve(), INSIDE / f"lent/{len(mounts)}{path.suffix}"))
                return str(launcher.interpreter.sandbox.path(mounts[-1]))

            cell = replace(cell, args=(json.dumps(make_spec(lend)),))
            attempt = replace(launcher, lent=mounts).run(self._scope.change.head, cell)
        return _measurements(what, attempt)

    @cached_property
    def _megabytes(self) -> int:
        return self._scope.config.runner.memory_megabytes or free_megabytes()


def _measurements(what: str, attempt: Attempt) -> dict[str, Any]:
    if attempt.outcome.is_failure:
        raise BenchmarkFailed(f"{what} failed, so no time is given: {attempt.failures[0].error}")
    if attempt.outcome is not Outcome.PASSED:
        raise RunnerError(f"{what} did not run: {attempt.reason}")
    return {measurement.name: measurement for measurement in attempt.measurements}


def unknown(kind: str, name: str, known: Sequence[str]) -> InputError:
    choices = listing([code(choice) for choice in known], limit=20, last="or")
    return InputError(f"Unknown {kind} {code(name)}.{did_you_mean(name, known)} Choose {choices}.")
