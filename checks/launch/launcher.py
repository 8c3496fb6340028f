"""Runs a cell once, on a commit's own Python code and a wheel's or a built library."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from checks.analysis.scope import Scope
from checks.analysis.store_table import store_table
from checks.change.commit import Commit
from checks.config.library import Supplier
from checks.host.cache import ResultCache, digest
from checks.host.machine import Host
from checks.launch.checkouts import Checkouts
from checks.launch.jobs import HASH_SEED, early_variables, job_for, sanitizer_settings
from checks.launch.shared_imports import SharedImports, Supervisor
from checks.model.cells import FIRST_USE, Cell, Driver, Limits, Trial
from checks.model.errors import Cancelled
from checks.model.phrases import printable
from checks.model.results import Outcome
from checks.mxnet.facts import LIBRARY_NAME, SIZE_BOUNDS, SizeBound
from checks.outcomes.attempt import Attempt, Origin, read_attempt
from checks.outcomes.logs import CellLog, Purpose, RoleLog, as_text
from checks.runtimes.builds import TEST_PROGRAM
from checks.runtimes.elf import has_no_servers
from checks.runtimes.install import numeric_library_settings
from checks.runtimes.simulator import LINKS_VARIABLE, SIMULATOR, links
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.card_proof import PAYLOAD, CardError, CardProof
from checks.sandbox.gpus import Card, device_mounts
from checks.sandbox.interpreter import INSIDE, Interpreter

# The supervisor keeps the time limit. This much later, the bot stops waiting for the supervisor.
_SUPERVISOR_GRACE_SECONDS = 60


@dataclass(frozen=True)
class CellLauncher:
    """The launcher, which starts one cell in the sandbox and reads how it ended.

    `builds` holds the folder of each commit's own library. Without one, the wheel's is used.
    `marked` holds the head's library with marks on its changed lines, for all but timings.
    `bounds` holds each commit's size bounds. `simulator` is the folder of the stand-in for CUDA.
    `take_turn` is called before each attempt, and waits while other reviews have theirs.
    """

    scope: Scope
    host: Host
    interpreter: Interpreter
    checkouts: Checkouts
    work: Path
    builds: Mapping[str, Path] = field(default_factory=dict)
    marked: Path | None = None
    cards: Sequence[Card] = ()
    lent: Sequence[Mount] = ()
    # Shared by all the launchers of one review.
    _made: dict[tuple[str, int], Attempt] = field(default_factory=dict)
    _making: dict[tuple[str, int], threading.Lock] = field(default_factory=dict)
    bounds: Mapping[str, Mapping[str, SizeBound]] = field(default_factory=dict)
    simulator: Path | None = None
    card_proof: CardProof | None = None
    imports: SharedImports = field(default_factory=SharedImports)
    take_turn: Callable[[], None] = lambda: None

    def inputs(self, commit: Commit, cell: Cell) -> str:
        config, build = self.scope.config, self._build(commit, cell)
        return digest(
            (
                (self.checkouts.inputs(commit, cell), self.checkouts.making(commit)),
                (asdict(self._with_bounds(commit, cell)), config.tests.seed, config.paths.package),
                (self.interpreter.runtime.identity, build and _identity(build)),
                (config.runner.mounts, config.runner.libraries, self.interpreter.sandbox.confines),
                ([card.name for card in self.cards], numeric_library_settings()),
                self.simulator and self.simulator.name,
                [asdict(kind) for kind in store_table(self.scope, commit).own],
            )
        )

    def known(self, commit: Commit, cell: Cell, repeat: int = 0) -> Attempt | None:
        """What `run_once_for_all` would give without running anything."""
        key = (self.inputs(commit, cell), repeat)
        if key in self._made or not self.host.use_cached_results:
            return self._made.get(key)
        attempt = ResultCache(self.host.cache).get(key, Attempt)
        return attempt and replace(attempt, cached=True)

    def adopt(self, commit: Commit, cell: Cell, attempt: Attempt) -> None:
        """Lets it stand for the cell's first attempt, in this review alone."""
        self._made[self.inputs(commit, cell), 0] = attempt

    def run_once_for_all(self, commit: Commit, cell: Cell, repeat: int = 0) -> Attempt:
        """Like `run`, unless any review has already run this `repeat` on the same inputs."""
        key = (self.inputs(commit, cell), repeat)
        with self._making.setdefault(key, threading.Lock()):
            if (attempt := self.known(commit, cell, repeat)) is None:
                attempt = self.run(commit, cell, repeat)
                if attempt.is_cacheable:
                    ResultCache(self.host.cache).put(key, attempt)
            return self._made.setdefault(key, attempt)

    def run(self, commit: Commit, cell: Cell, repeat: int = 0) -> Attempt:
        """Each `repeat` of the repository's own tests has another seed, as it would upstream."""
        self.take_turn()
        if self.interpreter.is_cancelled():
            raise Cancelled
        seed = self.scope.config.tests.seed + (0 if cell.driver is Driver.CONFORMANCE else repeat)
        if repeat and self._is_red_script_of_base(commit, cell):
            # Another order of sets takes another import, and matters where a test may be blamed.
            first = (HASH_SEED, str(self.scope.config.tests.seed))
            cell = replace(cell, environment=(first, *cell.environment))
        self.checkouts.mount(commit)
        started = time.monotonic()
        attempt, roles = self._supervise(commit, self._with_bounds(commit, cell), seed)
        self._save_log(commit, cell, attempt, roles)
        # Without its cards a test may fail, or skip itself, or loop over none and pass.
        self.prove_cards()
        failures = tuple(replace(failure, seed=seed) for failure in attempt.failures)
        return replace(attempt, failures=failures, seconds=round(time.monotonic() - started, 1))

    def _is_red_script_of_base(self, commit: Commit, cell: Cell) -> bool:
        is_script = cell.driver is Driver.SCRIPT and commit.sha == self.scope.change.base.sha
        return bool(is_script and (first := self.known(commit, cell)) and first.outcome.is_failure)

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
        seed = self.scope.config.tests.seed
        attempt, roles = self._supervise(commit, self._with_bounds(commit, cell), seed)
        self._save_log(commit, cell, attempt, roles)
        return roles

    def lacks_program(self, commit: Commit, cell: Cell) -> bool:
        build = self.builds.get(commit.sha)
        return cell.driver is Driver.PROGRAM and not (build and (build / TEST_PROGRAM).exists())

    def _build(self, commit: Commit, cell: Cell) -> Path | None:
        is_marked = commit.sha == self.scope.change.head.sha and cell.driver is not Driver.BENCH
        return self.marked if self.marked and is_marked else self.builds.get(commit.sha)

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
        self, commit: Commit, cell: Cell, seed: int
    ) -> tuple[Attempt, tuple[RoleLog, ...]]:
        source, build = self.checkouts.mount(commit), self._build(commit, cell)
        on_wheel = not build and self.scope.library.supplier is not Supplier.ENVIRONMENT
        sandbox, runtime = self.interpreter.sandbox, self.interpreter.root
        key = self._import_key(source, build, cell, seed) if cell.forked else ""
        # The plan was made before the wheel was chosen.
        may_fork = cell.forked and self.scope.library.wheel.forks and key not in self.imports.failed
        cell = replace(cell, forked=may_fork and (on_wheel or self._bears_forking(commit, cell)))
        mounts = [source, PAYLOAD, *device_mounts(self.cards), *self.lent]
        package = runtime / self.interpreter.runtime.package
        library = runtime / self.interpreter.runtime.library
        if build:
            mounts.append(Mount(build, INSIDE / "library"))
            library = sandbox.path(mounts[-1]) / LIBRARY_NAME
        supervisor = (cell.forked and self.imports.take(key)) or Supervisor(
            self.interpreter, self.work, mounts, [str(library.parent)] if build else []
        )
        with ExitStack() as closing:
            closing.callback(supervisor.close)
            checkout = supervisor.scratch / "checkout"
            if self.scope.contains_mxnet:
                package = checkout / self.scope.config.paths.package
                import_path = [package.parent]
            else:
                import_path = [checkout, checkout / "src", checkout / "python"]
            job = {
                **job_for(cell, seed, store_table(self.scope, commit), on_wheel),
                "source": str(sandbox.path(source)),
                "scratch": str(supervisor.scratch),
                "program": str(library.with_name(TEST_PROGRAM)),
                "environment": {
                    **(sanitizer_settings(build) if build else {}),
                    **self._simulation_settings(cell),
                    **early_variables(cell, seed),
                    "PYTHONPATH": ":".join(
                        map(str, (*import_path, *self.interpreter.runtime.python_path))
                    ),
                    "MXNET_LIBRARY_PATH": str(library),
                    "CUDA_VISIBLE_DEVICES": ",".join(card.uuid for card in self.cards),
                    "HOME": str(supervisor.scratch),
                    "TMPDIR": str(supervisor.scratch),
                },
            }
            finished = supervisor.run(job, cell.limits.timeout_seconds + _SUPERVISOR_GRACE_SECONDS)
            if cell.forked and supervisor.is_ready and not self.library_splices(cell):
                closing.pop_all()
                self.imports.keep(key, supervisor)
        if cell.forked and b"started\n" not in finished.output:
            # Fresh processes will meet the same fault, if it is one, and can say what it is.
            self.imports.failed.add(key)
            return self._supervise(commit, cell, seed)
        origin, is_changed = Origin(str(package), str(library)), partial(self._is_changed, commit)
        return read_attempt(cell, finished, origin, str(checkout), is_changed)

    def _bears_forking(self, commit: Commit, cell: Cell) -> bool:
        """Nothing is known of a library that is no wheel's, so a small cluster tries it first."""
        if (build := self._build(commit, cell)) and sanitizer_settings(build):
            return False
        ranks = 0 if self.lacks_servers else 1
        limits = Limits(timeout_seconds=60, stall_seconds=5)
        trial = replace(FIRST_USE, workers=ranks, servers=ranks, limits=limits, forked=True)
        if cell.args == trial.args:
            return True
        host = replace(self.host, use_cached_results=True, logs=None)
        # It keeps its turn, since other cells wait for it while they hold theirs.
        trusting = replace(self, host=host, take_turn=lambda: None)
        return trusting.run_once_for_all(commit, trial).outcome is Outcome.PASSED

    def _is_changed(self, commit: Commit, path: str, line: int) -> bool:
        change = self.scope.change
        return commit.sha == change.head.sha and line in change.added_lines(path)

    def _import_key(self, source: Mount, build: Path | None, cell: Cell, seed: int) -> str:
        """A cell could tamper with the next, so they must run the same files of the change."""
        edited = self.checkouts.impacts.of(cell).paths
        mounts = repr((source, build, *self.lent))
        return digest((mounts, edited, self.library_splices(cell), early_variables(cell, seed)))

    def library_splices(self, cell: Cell) -> list[str]:
        """Those of the code under test, which an import then holds."""
        return [repr(s) for s in cell.trial.splices if not self.scope.is_test(s.path)]

    def _simulation_settings(self, cell: Cell) -> dict[str, str]:
        if not self.simulator:
            return {}
        return {"LD_PRELOAD": str(self.simulator / SIMULATOR), LINKS_VARIABLE: links(cell.topology)}

    @property
    def lacks_servers(self) -> bool:
        """Every wheel has them."""
        runtime, build = self.interpreter.runtime, self.builds.get(self.scope.change.head.sha)
        library = build / LIBRARY_NAME if build else runtime.root / runtime.library
        return bool(build or not runtime.is_movable) and has_no_servers(library)

    def lacking_backend(self, cell: Cell) -> str | None:
        if cell.backend and not self.interpreter.runtime.has_package(cell.backend):
            return f"{cell.backend} is not installed; add its wheel to `runner.packages`"
        if cell.servers and not cell.launch and self.lacks_servers:
            return "the library has no distributed store"
        if cell.uses_mpi and not self.interpreter.has_program("mpirun"):
            return f"{cell.backend or 'it'} needs `mpirun`, which is not installed"
        return None

    def _save_log(
        self, commit: Commit, cell: Cell, attempt: Attempt, roles: tuple[RoleLog, ...]
    ) -> None:
        """A merge's log is filed under the head that it tested."""
        change = self.scope.change
        sha = change.origin.head.sha if commit.sha == change.head.sha else commit.sha
        log = CellLog(cell.id, sha, attempt.outcome, roles, _purpose(cell.trial))
        if self.host.logs:
            self.host.on_log(log)
            self.host.logs.mkdir(parents=True, exist_ok=True)
            kind = "" if log.purpose is Purpose.TEST else f"-{log.purpose}"
            name = f"{log.cell.replace('/', '-')[:200]}-{log.commit[:10]}{kind}.log"
            with (self.host.logs / name).open("a", encoding="utf-8") as file:
                file.write(printable(as_text(log.roles)))


def _purpose(trial: Trial) -> Purpose:
    if trial.debugged:
        return Purpose.DEBUGGER
    return Purpose.EXPERIMENT if trial.splices or trial.corrupted or trial.tests else Purpose.TEST


def _identity(build: Path) -> tuple[str, int]:
    """A build can be made again under its name."""
    return build.name, (build / LIBRARY_NAME).stat().st_mtime_ns
