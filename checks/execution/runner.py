"""Runs a cell on a commit's own Python code and a wheel's library."""

import hashlib
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from checks.analysis.scope import Scope
from checks.change.checkout import write_checkout
from checks.change.commit import Commit
from checks.errors import Cancelled
from checks.execution.attempt import Attempt, Origin, read_attempt
from checks.execution.process import Finished, run_limited
from checks.execution.results import ResultCache
from checks.execution.runtime import Progress, Runtime, numeric_library_settings
from checks.execution.sandbox import Mount, Sandbox
from checks.model import Cell, Outcome
from checks.phrases import printable

_CHECKS = Path(__file__).resolve().parents[1]
_INSIDE = Path("/kvbot")
# The supervisor keeps the time limit. This much later, the bot stops waiting for the supervisor.
_SUPERVISOR_GRACE_SECONDS = 60
_COMPILE_SECONDS = 120


@dataclass(frozen=True)
class Host:
    """What the machine lends to a review."""

    cache: Path
    find_sandbox: Callable[[], Sandbox]
    progress: Progress = lambda message: None
    is_cancelled: Callable[[], bool] = lambda: False
    use_cached_results: bool = True
    logs: Path | None = None


class CellRunner:
    def __init__(
        self, scope: Scope, host: Host, sandbox: Sandbox, runtime: Runtime, work: Path
    ) -> None:
        self._scope = scope
        self._host = host
        self._sandbox = sandbox
        self._runtime = runtime
        self._work = work
        self._results = ResultCache(host.cache / "results")
        self._runtime_mount = Mount(runtime.root, _INSIDE / "runtime")
        self._paths: dict[str, list[str]] = {}

    def run(
        self, commit: Commit, cell: Cell, reuse: Sequence[Outcome] = (), repeat: int = 0
    ) -> Attempt:
        """Run the cell, unless the same inputs already ended in one of the `reuse` outcomes.

        Each `repeat` is cached on its own. With nothing to reuse, nothing is cached.
        """
        if self._host.is_cancelled():
            raise Cancelled
        inputs = (self._inputs(commit, cell), repeat)
        known = self._results.get(inputs) if self._host.use_cached_results else None
        if known and known.outcome in reuse:
            return known
        source = self._checkout(commit)
        started = time.monotonic()
        attempt, log = self._supervise(source, cell)
        attempt = replace(attempt, seconds=round(time.monotonic() - started, 1))
        if reuse:
            self._results.put(inputs, attempt)
        self._save_log(commit, cell, log)
        return attempt

    def _checkout_paths(self, commit: Commit) -> list[str]:
        if commit.sha not in self._paths:
            scope, patterns = self._scope, self._scope.config.paths.checkout
            self._paths[commit.sha] = [
                path
                for path in commit.entries
                if path in patterns
                or scope.in_package(path)
                or scope.is_cell_file(path)
                or (not scope.contains_mxnet and path.endswith(".py"))
            ]
        return self._paths[commit.sha]

    @cached_property
    def _own_code(self) -> str:
        files = sorted([*_CHECKS.glob("payload/*.py"), *_CHECKS.glob("execution/*.py")])
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()

    def _inputs(self, commit: Commit, cell: Cell) -> object:
        tests = self._scope.config.tests
        return (
            [(path, *commit.entries[path]) for path in self._checkout_paths(commit)],
            asdict(cell),
            (tests.timeout_seconds, tests.stall_seconds, tests.output_megabytes),
            (self._scope.config.paths.package, self._runtime.root.name, self._sandbox.confines),
            (self._own_code, numeric_library_settings()),
        )

    def _checkout(self, commit: Commit) -> Mount:
        source = Mount(self._work / commit.sha, _INSIDE / "source")
        if not source.host.exists():
            partial = Path(tempfile.mkdtemp(dir=self._work))
            write_checkout(commit, self._checkout_paths(commit), partial)
            partial.rename(source.host)
            if self._scope.has_package(commit):
                # Bytecode halves the import that every role of every cell pays for. Compiling
                # runs nothing of the checkout, so it alone may write there.
                package = self._sandbox.path(source) / self._scope.config.paths.package
                command = ["-I", "-m", "compileall", "-qq", str(package)]
                self._python(command, [replace(source, writable=True)], _COMPILE_SECONDS)
        return source

    def _supervise(self, source: Mount, cell: Cell) -> tuple[Attempt, str]:
        tests = self._scope.config.tests
        payload = Mount(_CHECKS / "payload", _INSIDE / "payload")
        runtime = self._sandbox.path(self._runtime_mount)
        with tempfile.TemporaryDirectory(dir=self._work, ignore_cleanup_errors=True) as spare:
            scratch = self._sandbox.scratch(Path(spare))
            checkout = scratch / "checkout"
            if self._scope.contains_mxnet:
                package = checkout / self._scope.config.paths.package
                import_path = [package.parent]
            else:
                package = runtime / Runtime.PACKAGE
                import_path = [checkout, checkout / "src", checkout / "python"]
            origin = Origin(str(package), str(runtime / Runtime.LIBRARY))
            job = {
                **asdict(cell),
                "source": str(self._sandbox.path(source)),
                "scratch": str(scratch),
                "timeout_seconds": tests.timeout_seconds,
                "stall_seconds": tests.stall_seconds,
                "output_bytes": tests.output_megabytes * 2**20,
                "environment": {
                    "PYTHONPATH": ":".join(map(str, import_path)),
                    "MXNET_LIBRARY_PATH": origin.library,
                    "HOME": str(scratch),
                    "TMPDIR": str(scratch),
                    # Otherwise each role starts a busy-waiting thread for every core.
                    "OMP_NUM_THREADS": "1",
                },
            }
            command = ["-I", str(self._sandbox.path(payload) / "supervisor.py"), json.dumps(job)]
            limit = tests.timeout_seconds + _SUPERVISOR_GRACE_SECONDS
            return read_attempt(cell, self._python(command, [source, payload], limit), origin)

    def _python(self, arguments: list[str], mounts: list[Mount], seconds: float) -> Finished:
        runtime = self._sandbox.path(self._runtime_mount)
        interpreter = self._runtime.root / Runtime.INTERPRETER
        # The base interpreter may live anywhere, a home folder included, so bind no more of its
        # prefix than it needs.
        prefixes = {self._runtime.interpreter_prefix, interpreter.resolve().parents[1]}
        folders = {prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64")}
        folders.add(interpreter.readlink().parent)
        base = [Mount(folder, folder) for folder in sorted(folders) if folder.is_dir()]
        command = [str(runtime / Runtime.INTERPRETER), *arguments]
        # This is all that the sandbox's first process shows in /proc/1/environ.
        environment = {
            "PATH": f"{runtime / 'bin'}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "LD_LIBRARY_PATH": str(runtime / Runtime.SPARE_LIBRARIES),
            **numeric_library_settings(),
        }
        wrapped = self._sandbox.wrap(command, [*base, self._runtime_mount, *mounts])
        return run_limited(wrapped, environment, seconds, self._host.is_cancelled)

    def _save_log(self, commit: Commit, cell: Cell, log: str) -> None:
        if self._host.logs:
            self._host.logs.mkdir(parents=True, exist_ok=True)
            name = f"{cell.id.replace('/', '-')[:200]}-{commit.sha[:10]}.log"
            with (self._host.logs / name).open("a", encoding="utf-8") as file:
                file.write(printable(log))
