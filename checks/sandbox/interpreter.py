"""Runs the Python of an MXNet runtime, or any other command beside it, in the sandbox."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from checks.config import RunnerSection
from checks.model.errors import RunnerError
from checks.model.phrases import code
from checks.runtimes.install import Runtime, library_folders, numeric_library_settings
from checks.sandbox.bubblewrap import Mount, Sandbox
from checks.sandbox.process import Finished, RunningCommand, run_limited

INSIDE = Path("/kvbot")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True)
class Interpreter:
    """An MXNet runtime in a sandbox, ready to run its Python or any other command."""

    sandbox: Sandbox
    runtime: Runtime
    settings: RunnerSection
    is_cancelled: Callable[[], bool]

    def __post_init__(self) -> None:
        for folder in self._lent_folders:
            if not folder.exists():
                raise RunnerError(f"`[runner]` names {code(str(folder))}, which does not exist.")

    @property
    def root(self) -> Path:
        """The runtime, as a command finds it."""
        return self.sandbox.path(self._mount) if self.runtime.is_movable else self.runtime.root

    def has_program(self, name: str) -> bool:
        return shutil.which(name, path=self._search_path(self.runtime.root)) is not None

    def python(
        self,
        arguments: Sequence[str],
        mounts: Sequence[Mount],
        seconds: float,
        libraries: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,
    ) -> Finished:
        command, variables = self._python(arguments, libraries)
        return self.run(command, mounts, seconds, {**variables, **(environment or {})})

    def start_python(
        self, arguments: Sequence[str], mounts: Sequence[Mount], libraries: Sequence[str] = ()
    ) -> RunningCommand:
        return RunningCommand(*self._confined(*self._python(arguments, libraries), mounts))

    def run(
        self,
        command: Sequence[str],
        mounts: Sequence[Mount],
        seconds: float,
        environment: Mapping[str, str],
        on_output: Callable[[bytes], object] = len,
    ) -> Finished:
        confined = self._confined(command, environment, mounts)
        return run_limited(*confined, seconds, self.is_cancelled, on_output)

    def _python(
        self, arguments: Sequence[str], libraries: Sequence[str]
    ) -> tuple[list[str], dict[str, str]]:
        search_path = ":".join((*libraries, *self._libraries))
        command = [str(self.root / self.runtime.executable), *arguments]
        return command, {"LD_LIBRARY_PATH": search_path}

    def _confined(
        self, command: Sequence[str], environment: Mapping[str, str], mounts: Sequence[Mount]
    ) -> tuple[list[str], dict[str, str]]:
        # This is all that the sandbox's first process shows in /proc/1/environ.
        variables = {
            "PATH": self._search_path(self.root),
            "LANG": "C.UTF-8",
            "LD_LIBRARY_PATH": ":".join(self._libraries),
            **numeric_library_settings(),
            **dict(self.runtime.variables),
            **environment,
        }
        lent = [Mount(path, path) for path in (*self.runtime.host_folders, *self._lent_folders)]
        own = [self._mount] if self.runtime.is_movable else []
        return self.sandbox.wrap(command, [*lent, *own, *mounts]), variables

    def _search_path(self, runtime: Path) -> str:
        lent = (f"{folder}/bin" for folder in self.settings.mounts)
        return ":".join((str(runtime / "bin"), *lent, *_SYSTEM_PATH))

    @property
    def _libraries(self) -> list[str]:
        own = (str(self.root / folder) for folder in library_folders(self.runtime.root))
        return [*self.settings.libraries, *self.runtime.library_path, *own]

    @property
    def _mount(self) -> Mount:
        return Mount(self.runtime.root, INSIDE / "runtime")

    @property
    def _lent_folders(self) -> list[Path]:
        return [Path(folder) for folder in (*self.settings.mounts, *self.settings.libraries)]
