"""The folders that cells run on. Safe to use from several threads."""

import shutil
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

from checks.analysis.scope import Scope
from checks.change.checkout import write_checkout
from checks.change.commit import Commit
from checks.execution.interpreter import INSIDE, Interpreter
from checks.execution.runtime import Runtime
from checks.execution.sandbox import Mount
from checks.model import Cell

_COMPILE_SECONDS = 120
_NOT_PYTHON = shutil.ignore_patterns("lib*.so*", "include", "__pycache__")


class Checkouts:
    """With `overlaid`, only the commit's `kvstore` package replaces the wheel's Python."""

    def __init__(
        self, scope: Scope, interpreter: Interpreter, work: Path, overlaid: bool = False
    ) -> None:
        self._scope = scope
        self._interpreter = interpreter
        self._work = Path(tempfile.mkdtemp(dir=work))
        self._package = scope.config.paths.package
        self._lock = threading.Lock()
        self._paths = {
            commit.sha: [path for path in commit.entries if self._is_wanted(path, overlaid)]
            for commit in (scope.change.base, scope.change.head)
        }
        self.overlaid = overlaid

    def inputs(self, commit: Commit, cell: Cell) -> object:
        """The files that can affect the cell."""
        importable = self._package[: self._package.rfind("/") + 1]
        prefix = "" if cell.file else importable
        paths = (path for path in self._paths[commit.sha] if path.startswith(prefix))
        return self.overlaid, [(path, *commit.entries[path]) for path in paths]

    def mount(self, commit: Commit) -> Mount:
        source = Mount(self._work / commit.sha, INSIDE / "source")
        with self._lock:
            if not source.host.exists():
                partial = Mount(Path(tempfile.mkdtemp(dir=self._work)), source.inside)
                self._write(commit, partial)
                partial.host.rename(source.host)
        return source

    def _is_wanted(self, path: str, overlaid: bool) -> bool:
        scope = self._scope
        if scope.in_package(path):
            return not overlaid or path.startswith(f"{self._package}/kvstore/")
        is_users_code = not scope.contains_mxnet and path.endswith(".py")
        return is_users_code or path in scope.config.paths.checkout or scope.is_cell_file(path)

    def _write(self, commit: Commit, target: Mount) -> None:
        if self.overlaid:
            package = target.host / self._package
            wheel = self._interpreter.runtime.root / Runtime.PACKAGE
            shutil.copytree(wheel, package, ignore=_NOT_PYTHON)
            shutil.rmtree(package / "kvstore")
        write_checkout(commit, self._paths[commit.sha], target.host)
        if self._scope.has_package(commit):
            # Bytecode halves the import that every cell pays for. Compiling runs nothing of the
            # checkout, so it alone may write there.
            inside = self._interpreter.sandbox.path(target) / self._package
            command = ["-I", "-m", "compileall", "-qq", str(inside)]
            self._interpreter.python(command, [replace(target, writable=True)], _COMPILE_SECONDS)
