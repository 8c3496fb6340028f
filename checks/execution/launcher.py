"""Runs a cell once, on a commit's own Python code and a wheel's or a built library."""

import json
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path

from checks.change.commit import Commit
from checks.change.scope import Scope
from checks.errors import Cancelled
from checks.execution.card_proof import PAYLOAD, CardError, CardProof
from checks.execution.checkouts import Checkouts
from checks.execution.host import Host
from checks.execution.native.elf import needed_libraries
from checks.execution.native.record import GCOV_NOTES, TEST_PROGRAM
from checks.execution.results import ResultCache, digest
from checks.matrix.discovery import uses_p3
from checks.model import MAX_GPUS, Cell, Driver, Outcome
from checks.mxnet_facts import LIBRARY_NAME, SIZE_BOUNDS, SizeBound
from checks.outcomes.attempt import Attempt, Origin, read_attempt
from checks.outcomes.logs import CellLog, RoleLog, as_text
from checks.outcomes.stops import Ending
from checks.phrases import printable
from checks.runtimes.install import numeric_library_settings
from checks.runtimes.simulator import LINKS_VARIABLE, SIMULATOR, links
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.gpus import Card, device_mounts
from checks.sandbox.interpreter import INSIDE, Interpreter
from checks.sandbox.pool import cuda_megabytes

_TRIES_AFTER_A_STALL = 3
# The supervisor keeps the time limit. This much later, the bot stops waiting for the supervisor.
_SUPERVISOR_GRACE_SECONDS = 60
_SPARE_EMULATED_GPUS = 4
_SANITIZERS = ("libasan.", "libtsan.", "libclang_rt.asan", "libclang_rt.tsan")


def _library_may_have_stalled(cell: Cell, attempt: Attempt) -> bool:
    """Harmless changes stall like this now and then, too rarely for the base to show it too."""
    return attempt.outcome is Outcome.HUNG and (uses_p3(cell) or attempt.ending is Ending.LINGERED)


@dataclass(frozen=True)
class CellLauncher:
    """The launcher, which starts one cell in the sandbox and reads how it ended.

    `builds` holds the folder of each commit's own library. Without one, the wheel's is used.
    `bounds` holds each commit's size bounds. `simulator` is the folder of the stand-in for CUDA.
    """

    scope: Scope
    host: Host
    interpreter: Interpreter
    checkouts: Checkouts
    work: Path
    builds: Mapping[str, Path] = field(default_factory=dict)
    cards: Sequence[Card] = ()
    lent: Sequence[Mount] = ()
    # Shared by all the launchers of one review.
    _made: dict[tuple[str, int], Attempt] = field(default_factory=dict)
    _making: dict[tuple[str, int], threading.Lock] = field(default_factory=dict)
    bounds: Mapping[str, Mapping[str, SizeBound]] = field(default_factory=dict)
    simulator: Path | None = None
    card_proof: CardProof | None = None

    def inputs(self, commit: Commit, cell: Cell) -> str:
        config, build = self.scope.config, self.builds.get(commit.sha)
        return digest(
            (
                self.checkouts.inputs(commit, cell),
                (asdict(self._with_bounds(commit, cell)), config.tests.seed, config.paths.package),
                (self.interpreter.runtime.identity, build and _identity(build)),
                (config.runner.mounts, config.runner.libraries, self.interpreter.sandbox.confines),
                ([card.name for card in self.cards], numeric_library_settings()),
                self.simulator and self.simulator.name,
            )
        )

    def run_once_for_all(self, commit: Commit, cell: Cell, repeat: int = 0) -> Attempt:
        """Like `run`, unless any review has already run this `repeat` on the same inputs."""
        key = (self.inputs(commit, cell), repeat)
        with self._making.setdefault(key, threading.Lock()):
            if key not in self._made:
                results = ResultCache(self.host.cache / "results")
                attempt = results.get(key, Attempt.from_json)
                if not (attempt and self.host.use_cached_results):
                    attempt = self.run(commit, cell, repeat)
                    if attempt.is_cacheable:
                        results.put(key, attempt)
                self._made[key] = attempt
            return self._made[key]

    def run(self, commit: Commit, cell: Cell, repeat: int = 0) -> Attempt:
        """Each `repeat` of the repository's own tests has another seed, as it would upstream."""
        if self.interpreter.is_cancelled():
            raise Cancelled
        seed = self.scope.config.tests.seed + (0 if cell.driver is Driver.CONFORMANCE else repeat)
        source, cell = self.checkouts.mount(commit), self._with_bounds(commit, cell)
        started = time.monotonic()
        for _ in range(_TRIES_AFTER_A_STALL):
            attempt, roles = self._supervise(source, self.builds.get(commit.sha), cell, seed)
            self._save_log(commit, cell, attempt, roles)
            # Without its cards a test may fail, or skip itself, or loop over none and pass.
            self.prove_cards()
            if not _library_may_have_stalled(cell, attempt):
                break
        failures = tuple(replace(failure, seed=seed) for failure in attempt.failures)
        return replace(attempt, failures=failures, seconds=round(time.monotonic() - started, 1))

    def prove_cards(self) -> None:
        try:
            if self.card_proof:
                self.card_proof.run()
        except CardError as error:
            assert self.card_proof
            self.host.on_card_fault(error, self.card_proof)
            raise

    def logs_of(self, commit: Commit, cell: Cell) -> tuple[RoleLog, ...]:
        """Runs the cell for what it prints."""
        source, build = self.checkouts.mount(commit), self.builds.get(commit.sha)
        seed = self.scope.config.tests.seed
        attempt, roles = self._supervise(source, build, self._with_bounds(commit, cell), seed)
        self._save_log(commit, cell, attempt, roles)
        return roles

    def lacks_program(self, commit: Commit, cell: Cell) -> bool:
        build = self.builds.get(commit.sha)
        return cell.driver is Driver.PROGRAM and not (build and (build / TEST_PROGRAM).exists())

    def _with_bounds(self, commit: Commit, cell: Cell) -> Cell:
        """A wheel knows nothing of the commit's bounds, so it gets them by its own variables."""
        bounds, variables = {**SIZE_BOUNDS, **self.bounds.get(commit.sha, {})}, {}
        if commit.sha not in self.builds:
            for kind, usual in SIZE_BOUNDS.items():
                bounds[kind] = replace(usual, default=bounds[kind].default)
                if bounds[kind] != usual and cell.file:
                    variables[usual.variable] = str(bounds[kind].default)
        given = tuple((kind, bound.variable, bound.default) for kind, bound in bounds.items())
        environment = tuple((variables | dict(cell.environment)).items())
        return replace(cell, environment=environment, trial=replace(cell.trial, bounds=given))

    def _supervise(
        self, source: Mount, build: Path | None, cell: Cell, seed: int
    ) -> tuple[Attempt, tuple[RoleLog, ...]]:
        sandbox, runtime = self.interpreter.sandbox, self.interpreter.root
        # The plan was made before the wheel was chosen.
        cell = replace(cell, forked=cell.forked and self.scope.library.wheel.forks)
        mounts = [source, PAYLOAD, *device_mounts(self.cards), *self.lent]
        package = runtime / self.interpreter.runtime.package
        library = runtime / self.interpreter.runtime.library
        if build:
            mounts.append(Mount(build, INSIDE / "library"))
            library = sandbox.path(mounts[-1]) / LIBRARY_NAME
        with tempfile.TemporaryDirectory(dir=self.work, ignore_cleanup_errors=True) as spare:
            scratch = sandbox.scratch(Path(spare))
            checkout = scratch / "checkout"
            if self.scope.contains_mxnet:
                package = checkout / self.scope.config.paths.package
                import_path = [package.parent]
            else:
                import_path = [checkout, checkout / "src", checkout / "python"]
            job = {
                **_job(cell, seed),
                "memory_bytes": (cell.limits.memory_megabytes + cuda_megabytes(cell)) * 2**20,
                "source": str(sandbox.path(source)),
                "scratch": str(scratch),
                "program": str(library.with_name(TEST_PROGRAM)),
                "gcov_notes": str(library.with_name(GCOV_NOTES)) if build else "",
                "environment": {
                    # Otherwise each role starts a busy-waiting thread for every core.
                    "OMP_NUM_THREADS": "1",
                    "MXNET_TEST_SEED": str(seed),
                    "MXNET_MODULE_SEED": str(seed),
                    "PYTHONHASHSEED": str(seed),
                    **(_sanitizer_settings(build) if build else {}),
                    **self._simulation_settings(cell),
                    **dict(cell.environment),
                    "PYTHONPATH": ":".join(map(str, import_path)),
                    "MXNET_LIBRARY_PATH": str(library),
                    "CUDA_VISIBLE_DEVICES": ",".join(card.uuid for card in self.cards),
                    "HOME": str(scratch),
                    "TMPDIR": str(scratch),
                },
            }
            start = sandbox.path(PAYLOAD) / "start.py"
            finished = self.interpreter.python(
                [str(start), "supervisor", json.dumps(job)],
                mounts,
                cell.limits.timeout_seconds + _SUPERVISOR_GRACE_SECONDS,
                libraries=[str(library.parent)] if build else [],
            )
        return read_attempt(cell, finished, Origin(str(package), str(library)), str(checkout))

    def _simulation_settings(self, cell: Cell) -> dict[str, str]:
        if not self.simulator:
            return {}
        return {"LD_PRELOAD": str(self.simulator / SIMULATOR), LINKS_VARIABLE: links(cell.topology)}

    def lacking_backend(self, cell: Cell) -> str | None:
        if cell.backend and not self.interpreter.runtime.has_package(cell.backend):
            return f"{cell.backend} is not installed; add its wheel to `runner.packages`"
        if cell.uses_mpi and not self.interpreter.has_program("mpirun"):
            return f"{cell.backend or 'it'} needs `mpirun`, which is not installed"
        return None

    def _save_log(
        self, commit: Commit, cell: Cell, attempt: Attempt, roles: tuple[RoleLog, ...]
    ) -> None:
        """A merge's log is filed under the head that it tested."""
        change = self.scope.change
        sha = change.origin.head.sha if commit.sha == change.head.sha else commit.sha
        ranks = {failure.rank for failure in attempt.failures} - {None}
        roles = tuple(replace(role, has_failed=role.rank in ranks) for role in roles)
        log = CellLog(cell.id, sha, attempt.outcome, roles)
        if self.host.logs:
            self.host.on_log(log)
            self.host.logs.mkdir(parents=True, exist_ok=True)
            name = f"{log.cell.replace('/', '-')[:200]}-{log.commit[:10]}.log"
            with (self.host.logs / name).open("a", encoding="utf-8") as file:
                file.write(printable(as_text(log.roles)))


def _identity(build: Path) -> tuple[str, int]:
    """A build can be made again under its name."""
    return build.name, (build / LIBRARY_NAME).stat().st_mtime_ns


def _sanitizer_settings(build: Path) -> dict[str, str]:
    """A sanitizer must be loaded first, and Python was not built with it."""
    needed = needed_libraries(build / LIBRARY_NAME)
    if not (first := [name for name in needed if name.startswith(_SANITIZERS)]):
        return {}
    # It must find `__cxa_throw` at once. Python itself leaks on purpose.
    return {"LD_PRELOAD": " ".join((*first, "libstdc++.so.6")), "ASAN_OPTIONS": "detect_leaks=0"}


def _job(cell: Cell, seed: int) -> dict[str, object]:
    spare = MAX_GPUS if cell.topology else _SPARE_EMULATED_GPUS
    emulated_gpus = max(cell.gpus, spare * cell.takes_spare_gpus)
    return {
        "driver": cell.driver,
        "launch": "mpi" if cell.uses_mpi else "fork" if cell.forked else "fresh",
        "file": cell.file,
        "args": cell.args,
        "workers": cell.workers,
        "servers": cell.servers,
        "seed": seed,
        "emulated_gpus": emulated_gpus if cell.emulated else 0,
        "timeout_seconds": cell.limits.timeout_seconds,
        "stall_seconds": cell.limits.stall_seconds,
        "output_bytes": cell.limits.output_megabytes * 2**20,
        "simulated": bool(cell.topology),
        "found_tests": cell.tests,
        **asdict(cell.trial),
        "corrupted": [astuple(behaviour) for behaviour in cell.trial.corrupted],
    }
