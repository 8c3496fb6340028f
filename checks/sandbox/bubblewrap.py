"""Confines the code under test with bubblewrap."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from checks.model.errors import RunnerError

SCRATCH_BYTES = 2 * 2**30
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives"),
    # glibc reads here whether it may ask for huge pages.
    "/sys/kernel/mm/transparent_hugepage",
)
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--uid", "65534", "--gid", "65534", "--hostname", "sandbox"),
    *("--die-with-parent", "--new-session"),
)


@dataclass(frozen=True)
class Mount:
    """A file or folder of the host, and where it appears inside the sandbox."""

    host: Path
    inside: Path
    writable: bool = False
    is_device: bool = False


class Sandbox(Protocol):
    """The interface for running a command with its mounts, whether confined or not."""

    @property
    def confines(self) -> bool: ...

    def path(self, mount: Mount) -> Path:
        """Where a command finds the mounted folder."""

    def scratch(self, spare: Path) -> Path:
        """An empty folder for a command to write in; `spare` is one on the host."""

    def wrap(self, command: Sequence[str], mounts: Sequence[Mount]) -> list[str]: ...


@dataclass(frozen=True)
class Bubblewrap:
    """The sandbox that confines a command with bubblewrap.

    `hidden` paths are masked even when they lie inside a system folder.
    """

    program: str
    hidden: tuple[Path, ...] = ()
    confines: bool = True

    def path(self, mount: Mount) -> Path:
        return mount.inside

    def scratch(self, spare: Path) -> Path:
        return Path("/tmp")

    def wrap(self, command: Sequence[str], mounts: Sequence[Mount]) -> list[str]:
        system = [Mount(Path(path), Path(path)) for path in _SYSTEM if Path(path).exists()]
        arguments = [self.program, *_ISOLATION, "--proc", "/proc", "--dev", "/dev"]
        for folder in ("/tmp", "/dev/shm"):
            arguments += ["--size", str(SCRATCH_BYTES), "--tmpfs", folder]
        for mount in (*system, *mounts):
            option = (
                "--dev-bind" if mount.is_device else "--bind" if mount.writable else "--ro-bind"
            )
            arguments += [option, str(mount.host), str(mount.inside)]
        arguments += self._masks((*system, *mounts))
        arguments += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]
        return [*arguments, "--", *command]

    def _masks(self, mounts: Sequence[Mount]) -> Iterator[str]:
        secrets = {path.resolve() for path in self.hidden if path.exists()}
        for secret in sorted(s for s in secrets if secrets.isdisjoint(s.parents)):
            for mount in mounts:
                if mount.host.resolve() in secret.parents:
                    inside = str(mount.inside / secret.relative_to(mount.host.resolve()))
                    if secret.is_dir():
                        yield from ("--tmpfs", inside, "--remount-ro", inside)
                    else:
                        yield from ("--ro-bind", os.devnull, inside)


@dataclass(frozen=True)
class NoSandbox:
    """The stand-in for a sandbox, which runs code with the bot's own rights.

    `reason` says why there is no real one.
    """

    reason: str
    confines: bool = False

    def path(self, mount: Mount) -> Path:
        return mount.host

    def scratch(self, spare: Path) -> Path:
        return spare

    def wrap(self, command: Sequence[str], mounts: Sequence[Mount]) -> list[str]:
        return list(command)


def is_too_old() -> bool:
    """Whether bubblewrap is installed, and lacks an option that the sandbox needs."""
    if not (program := shutil.which("bwrap")):
        return False
    usage = subprocess.run([program, "--help"], env={}, capture_output=True).stdout
    return b"--disable-userns" not in usage


def find_sandbox(hidden: Sequence[Path], required: bool) -> Bubblewrap | NoSandbox:
    program = shutil.which("bwrap")
    if program is None:
        reason = "bubblewrap is not installed (`apt-get install bubblewrap`)"
    else:
        sandbox = Bubblewrap(program, tuple(hidden))
        started = subprocess.run(
            sandbox.wrap(["/bin/true"], []), env={}, capture_output=True, text=True
        )
        if started.returncode == 0:
            return sandbox
        cause = " ".join(started.stderr.split()) or f"exit status {started.returncode}"
        reason = f"bubblewrap cannot start; it must be 0.8 or newer, with user namespaces ({cause})"
    if required:
        raise RunnerError(f"Refusing to run the change's code without a sandbox: {reason}.")
    return NoSandbox(reason)
