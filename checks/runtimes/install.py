"""MXNet's own Python environments, built with uv on first use and then cached."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from checks.config import RunnerSection
from checks.model.errors import RunnerError
from checks.model.phrases import Progress, cause_in
from checks.mxnet.facts import LIBRARY_NAME
from checks.mxnet.versions import Flavour, MxnetVersion, choose_version
from checks.runtimes.elf import drop_executable_stack, why_unusable
from checks.runtimes.retention import mark_used

# MXNet's wheels need these from the system, and slim systems lack them. Other wheels bundle
# copies: numpy has libquadmath and this one has libgomp.
_SYSTEM_LIBRARIES = {"libgomp.so.1": "libgomp-*", "libquadmath.so.0": "libquadmath-*"}
_INSTALLED = "installed"
_INTERPRETER, SPARE_LIBRARIES = Path("bin", "python"), Path("spare-libraries")
_LIBGOMP_WHEEL = "scikit-learn==1.3.2"
# Importing also writes the bytecode that the read-only sandbox could not.
_SELF_TEST = """
import compileall, json, sys
import _pytest, mxnet, mxnet.test_utils, pytest, scipy.sparse, scipy.stats
compileall.compile_dir(_pytest.__path__[0], quiet=2)
mxnet.kv.create("local")
print(json.dumps(sys.base_prefix))
"""


def _package_of(version: MxnetVersion) -> Path:
    return Path("lib", f"python{version.python}", "site-packages", "mxnet")


@dataclass(frozen=True)
class Runtime:
    """A Python environment that cells run in: one of the bot's, with a wheel, or the user's own.

    Paths other than `interpreter_prefix` may be relative to the `root`. `identity` changes whenever
    what it holds does. The sandbox must also show its `folders`, and set its `variables`. One that
    `is_movable` may be shown at another path, which hides where the bot keeps its files.
    `python_path` and `library_path` are the folders that the user's shell adds to those searches.
    """

    version: str
    python: str
    root: Path
    interpreter_prefix: Path
    executable: Path
    package: Path
    library: Path
    import_path: tuple[Path, ...]
    identity: str
    folders: tuple[Path, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    is_movable: bool = True
    python_path: tuple[str, ...] = ()
    library_path: tuple[str, ...] = ()

    @property
    def host_folders(self) -> list[Path]:
        """The base interpreter may live anywhere, even in a home folder, so bind little of it."""
        interpreter = self.root / self.executable
        prefixes = {self.interpreter_prefix, interpreter.resolve().parents[1]}
        folders = {prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64")}
        if interpreter.is_symlink():
            folders.add(interpreter.parent / interpreter.readlink().parent)
        return sorted({*filter(Path.is_dir, folders), *self.folders})

    def has_package(self, name: str) -> bool:
        return any((self.root / folder / name).is_dir() for folder in self.import_path)


def library_folders(root: Path) -> list[Path]:
    """Where a runtime keeps the libraries that MXNet's links to, relative to its root."""
    cuda = root.glob("lib/*/site-packages/nvidia/*/lib")
    return [SPARE_LIBRARIES, *sorted(folder.relative_to(root) for folder in cuda)]


def ensure_runtime(
    cache: Path,
    version: str,
    progress: Progress,
    flavour: Flavour = Flavour.CPU,
    settings: RunnerSection | None = None,
) -> Runtime:
    settings, release = settings or RunnerSection(), choose_version(version).serving(flavour)
    with _installed(cache, release, progress, flavour, settings) as root:
        ready = root / "ready.json"
        if (prefix := _interpreter_prefix(ready)) is None:
            progress("Checking that MXNet loads")
            # If it does not, it is installed afresh, but only once: the cause may be the machine.
            if not (doubted := root.with_name(f"{root.name}.doubted")).exists():
                (root / _INSTALLED).unlink(missing_ok=True)
                doubted.touch()
            answer = _self_test(root, settings.libraries)
            doubted.unlink()
            ready.write_text(answer)
            prefix = Path(json.loads(answer))
    package = _package_of(release)
    return Runtime(
        release.number,
        release.python,
        root,
        prefix,
        _INTERPRETER,
        package,
        package / LIBRARY_NAME,
        import_path=(package.parent,),
        identity=root.name,
    )


def install_runtime(
    cache: Path,
    progress: Progress,
    flavour: Flavour,
    settings: RunnerSection,
    version: str,
) -> None:
    """For an image that is built without a GPU's driver, where MXNet cannot be loaded yet."""
    release = choose_version(version).serving(flavour)
    with _installed(cache, release, progress, flavour, settings) as root:
        progress(f"MXNet is installed in {root}")


@contextmanager
def _installed(
    cache: Path,
    version: MxnetVersion,
    progress: Progress,
    flavour: Flavour,
    settings: RunnerSection,
) -> Iterator[Path]:
    lock = Path(__file__).with_name("locks") / f"{version.lock(flavour)}.lock"
    added = b"".join(map(_package_identity, settings.packages))
    digest = hashlib.sha256(lock.read_bytes() + added).hexdigest()[:12]
    size = "400 MB" if flavour is Flavour.CPU else "3.5 GB"
    root = cache.resolve() / "runtimes" / f"{version.wheel(flavour)}-{version.number}-{digest}"
    with cache_errors(root):
        root.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(root.with_name(f"{root.name}.lock")):
            if not _is_installed(root, _package_of(version)):
                progress(f"Setting up MXNet {version.number} in {root} (once; about {size})")
                _install(root, version, lock, settings.packages, progress)
                (root / _INSTALLED).touch()
            for library in (root / _package_of(version)).glob("lib*.so*"):
                if not why_unusable(library):
                    drop_executable_stack(library)
            mark_used(root)
            yield root


def _is_installed(root: Path, package: Path) -> bool:
    """The markers are written last, so an installation that was interrupted starts again."""
    is_marked = (root / _INSTALLED).exists() or _interpreter_prefix(root / "ready.json")
    parts = (_INTERPRETER, package / LIBRARY_NAME, package / "__init__.py")
    return bool(is_marked) and all((root / part).exists() for part in parts)


def _interpreter_prefix(ready: Path) -> Path | None:
    try:
        return Path(json.loads(ready.read_text()))
    except (OSError, ValueError, TypeError):
        return None


def _package_identity(package: str) -> bytes:
    """A wheel that is rebuilt under the same name makes a new runtime."""
    if not package.endswith(".whl") or "://" in package:
        return package.encode()
    try:
        with Path(package).open("rb") as wheel:
            return hashlib.file_digest(wheel, "sha256").digest()
    except OSError as error:
        raise RunnerError(
            f"Cannot read {package} of `runner.packages`: {error.strerror}."
        ) from None


@contextmanager
def cache_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunnerError(
            f"Cannot set up MXNet in {folder}: {error.strerror}. "
            "Point KVBOT_CACHE_DIR at a writable folder with free space."
        ) from None


def _install(
    root: Path, version: MxnetVersion, lock: Path, packages: Sequence[str], progress: Progress
) -> None:
    if sys.platform != "linux" or platform.machine() != "x86_64":
        raise RunnerError(
            f"Running tests needs Linux on x86-64, and this is {sys.platform} on "
            f"{platform.machine()}. MXNet's Arm wheels link Arm Performance Libraries, which "
            "they do not ship. Use an x86-64 host, or `kvbot review --static`."
        )
    shutil.rmtree(root, ignore_errors=True)
    _make_environment(root, version, progress)
    install = ("pip", "install", "--no-deps", "--only-binary=:all:", "--python", str(root))
    run_uv(root, progress, *install, "-r", str(lock))
    if packages:
        # The lock keeps an added package from replacing MXNet or its numpy.
        options = ("--only-binary=:all:", "--python", str(root), "--constraint", str(lock))
        run_uv(root, progress, "pip", "install", *options, "--", *packages)
    missing = [
        name
        for name in _SYSTEM_LIBRARIES
        if _python(root, f"import ctypes; ctypes.CDLL({name!r})").returncode
    ]
    if missing:
        progress(f"This system lacks {' and '.join(missing)}; using copies from PyPI wheels")
        spare = root / SPARE_LIBRARIES
        run_uv(root, progress, *install, "--target", str(spare / "wheel"), _LIBGOMP_WHEEL)
        for name in missing:
            shutil.copy(min(root.rglob(_SYSTEM_LIBRARIES[name])), spare / name)
        shutil.rmtree(spare / "wheel")


def _make_environment(root: Path, version: MxnetVersion, progress: Progress) -> None:
    """uv looks on `PATH`, and else downloads. It does not know pyenv's inactive versions."""
    python = version.python
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    if python == f"{sys.version_info.major}.{sys.version_info.minor}":
        base = sys.executable
    else:
        base = str(max(pyenv.glob(f"versions/{python}.*/bin/python{python}"), default=python))
    try:
        run_uv(root, progress, "venv", "--quiet", "--no-project", "--python", base, str(root))
    except RunnerError:
        if base != python:
            raise
        raise RunnerError(
            f"MXNet {version.number} needs Python {python}, which uv could neither find nor "
            f"download. Run `pyenv install {python}`, or put a `python{python}` on PATH."
        ) from None


def _self_test(root: Path, libraries: Sequence[str]) -> str:
    result = _python(root, _SELF_TEST, libraries)
    if result.returncode:
        cause = cause_in(result.stderr) or f"exit status {result.returncode}"
        if "libcuda.so" in cause:
            cause += ". Install NVIDIA's driver, or name its folder in `runner.libraries`."
        raise RunnerError(f"MXNet's wheel does not load on this machine: {cause}")
    return result.stdout.splitlines()[-1]


def numeric_library_settings() -> dict[str, str]:
    """The wheels bundle an old OpenBLAS, which some processors need these settings for."""
    return {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}


def library_settings(root: Path, libraries: Sequence[str]) -> dict[str, str]:
    """The variables with which an environment's MXNet loads outside the sandbox."""
    search_path = ":".join((*libraries, *(str(root / folder) for folder in library_folders(root))))
    return {"LD_LIBRARY_PATH": search_path, **numeric_library_settings()}


def _python(
    root: Path, program: str, libraries: Sequence[str] = ()
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [root / _INTERPRETER, "-I", "-c", program],
        env=library_settings(root, libraries),
        cwd=root,
        capture_output=True,
        text=True,
        errors="replace",
    )


def run_uv(root: Path, progress: Progress, *arguments: str) -> None:
    environment = {name: v for name, v in os.environ.items() if not name.startswith("KVBOT_")}
    environment["UV_PYTHON"] = sys.executable
    environment.setdefault("UV_CACHE_DIR", str(root.parents[1] / "uv"))
    mark_used(root.parents[1] / "uv")
    lines = []
    # The working folder is ours, so that uv reads no configuration of the project under review.
    with subprocess.Popen(
        [find_uv_bin(), "--color=never", *arguments],
        cwd=root.parent,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        assert process.stdout
        for line in process.stdout:
            lines.append(line.strip())
            if line.startswith(("Downloading", "Installed")):
                progress(f"  {line.strip()}")
    if process.returncode:
        cause = re.sub(r"://[^/\s]*@", "://", " ".join(_from_the_error(lines)[:8]))
        raise RunnerError(f"Could not install the MXNet runtime, which needs PyPI: {cause}")


def _from_the_error(lines: list[str]) -> list[str]:
    """uv states the failure first, and its causes below."""
    starts = (
        n for n, line in enumerate(lines) if line.startswith(("error:", "\N{MULTIPLICATION SIGN}"))
    )
    return lines[next(starts, -4) :]
