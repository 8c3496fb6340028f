"""The folders that cells run on. Safe to use from several threads."""

import shutil
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path

from checks.analysis.scope import Scope
from checks.analysis.spots import changed_python
from checks.change.checkout import write_checkout
from checks.change.commit import Commit
from checks.launch.adaptations import Adaptation
from checks.launch.bytecode import Marking, add_bytecode
from checks.model.cells import Cell
from checks.plan.impact import Impacts, is_marked
from checks.runtimes.builds import Build, add_outputs
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.interpreter import INSIDE, Interpreter

_NOT_PYTHON = shutil.ignore_patterns("lib*.so*", "include", "__pycache__")


class Checkouts:
    """The checkouts of a change's base and head, each written when it is first needed.

    `bytecode` is where compiled files are kept for later checkouts.
    """

    def __init__(
        self,
        scope: Scope,
        interpreter: Interpreter,
        work: Path,
        bytecode: Path | None = None,
        adaptation: Adaptation | None = None,
    ) -> None:
        self._scope = scope
        self._interpreter = interpreter
        self._work = Path(tempfile.mkdtemp(dir=work))
        self._bytecode = bytecode or work / "bytecode"
        self._package = scope.config.paths.package
        self._lock = threading.Lock()
        self.adaptation = adaptation or Adaptation()
        self._paths = {
            commit.sha: [path for path in commit.entries if self._is_wanted(path)]
            for commit in (scope.change.base, scope.change.head)
        }
        self._marking = changed_python(scope).marking
        self.impacts = Impacts(scope)
        self._extensions: Mapping[str, Build] = {}

    def with_extensions(self, builds: Mapping[str, Build]) -> "Checkouts":
        """Each commit's checkout then also holds what its build made."""
        extended = Checkouts(self._scope, self._interpreter, self._work, self._bytecode)
        extended._extensions = builds
        return extended

    def adapted(self, adaptation: Adaptation) -> "Checkouts":
        return Checkouts(self._scope, self._interpreter, self._work, self._bytecode, adaptation)

    def inputs(self, commit: Commit, cell: Cell) -> object:
        """The files that can affect the cell."""
        paths = (p for p in self._paths[commit.sha] if self.impacts.is_input(commit, cell, p))
        return self.making(commit), [(path, *commit.entries[path]) for path in paths]

    def making(self, commit: Commit) -> object:
        """What a checkout holds beside the commit's files."""
        built = self._extensions.get(commit.sha)
        library = built and built.record and built.record.library
        return astuple(self.adaptation), library, self._spots(commit)

    def _spots(self, commit: Commit) -> Marking:
        return self._marking if commit.sha == self._scope.change.head.sha else {}

    def mount(self, commit: Commit) -> Mount:
        source = Mount(self._work / commit.sha, INSIDE / "source")
        with self._lock:
            if not source.host.exists():
                partial = Path(tempfile.mkdtemp(dir=self._work))
                self._write(commit, partial)
                partial.rename(source.host)
        return source

    def _is_wanted(self, path: str) -> bool:
        scope = self._scope
        if self.adaptation.overlaid and scope.in_package(path):
            return path.startswith(f"{self._package}/kvstore/")
        return scope.is_checked_out(path)

    def _write(self, commit: Commit, target: Path) -> None:
        if self.adaptation.overlaid:
            package = target / self._package
            wheel = self._interpreter.runtime.root / self._interpreter.runtime.package
            shutil.copytree(wheel, package, ignore=_NOT_PYTHON)
            shutil.rmtree(package / "kvstore")
        write_checkout(commit, self._paths[commit.sha], target)
        if built := self._extensions.get(commit.sha):
            add_outputs(built, target)
        for name in self.adaptation.files:
            if commit.has_file(path := f"{self._package}/{name}"):
                file = target / path
                file.write_bytes(self.adaptation.edited(name, file.read_bytes()))
        found = (str(file.relative_to(target)) for file in target.rglob("*.py"))
        spots = self._spots(commit)
        marked = {path: spots.get(path, ()) for path in found if is_marked(self._scope, path)}
        add_bytecode(target, marked, self._bytecode, self._interpreter)
