"""MXNet's own Python environments, built with uv on first use and then cached."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from checks.config import RunnerSection
from checks.config.versions import DEFAULT_VERSION, VERSIONS, Flavour, MxnetVersion, choose_version
from checks.errors import RunnerError
from checks.mxnet_facts import LIBRARY_NAME
from checks.runtimes.retention import mark_used

Progress = Callable[[str], None]

# MXNet's wheels need these from the system, and slim systems lack them. Other wheels bundle
# copies: numpy has libquadmath and this one has libgomp.
_SYSTEM_LIBRARIES = {"libgomp.so.1": "libgomp-*", "libquadmath.so.0": "libquadmath-*"}
_INSTALLED = "installed"
_LIBGOMP_WHEEL = "scikit-learn==1.3.2"
# Importing also writes the bytecode that the read-only sandbox could not.
_SELF_TEST = """
import json, sys
import mxnet, mxnet.test_utils, pytest, scipy.sparse, scipy.stats
mxnet.kv.create("local")
print(json.dumps(sys.base_prefix))
"""


def _package_of(version: MxnetVersion) -> Path:
    return Path("lib", f"python{version.python}", "site-packages", "mxnet")


@dataclass(frozen=True)
class Runtime:
    """An installed Python environment that holds one of MXNet's wheels.

    Paths other than `root` and `interpreter_prefix` are relative to the root. `PACKAGE` and
    `LIBRARY` are those of the default version.
    """

    version: str
    root: Path
    interpreter_prefix: Path

    INTERPRETER = Path("bin", "python")
    PACKAGE = _package_of(VERSIONS[DEFAULT_VERSION])
    LIBRARY = PACKAGE / LIBRARY_NAME
    SPARE_LIBRARIES = Path("spare-libraries")

    @property
    def package(self) -> Path:
        return _package_of(VERSIONS[self.version])

    def has_package(self, name: str) -> bool:
        return (self.root / self.package.parent / name).is_dir()


def library_folders(root: Path) -> list[Path]:
    """Where a runtime keeps the libraries that MXNet's links to, relative to its root."""
    cuda = root.glob("lib/*/site-packages/nvidia/*/lib")
    return [Runtime.SPARE_LIBRARIES, *sorted(folder.relative_to(root) for folder in cuda)]


def ensure_runtime(
    cache: Path,
    version: str,
    progress: Progress,
    flavour: Flavour = Flavour.CPU,
    settings: RunnerSection | None = None,
) -> Runtime:
    settings = settings or RunnerSection()
    with _installed(cache, choose_version(version), progress, flavour, settings) as root:
        ready = root / "ready.json"
        if (prefix := _interpreter_prefix(ready)) is None:
            progress("Checking that MXNet loads")
            # If it does not, the next try installs afresh.
            (root / _INSTALLED).unlink(missing_ok=True)
            answer = _self_test(root, settings.libraries)
            ready.write_text(answer)
            prefix = Path(json.loads(answer))
        return Runtime(version, root, prefix)


def install_runtime(
    cache: Path,
    progress: Progress,
    flavour: Flavour,
    settings: RunnerSection,
    version: str = DEFAULT_VERSION,
) -> None:
    """For an image that is built without a GPU's driver, where MXNet cannot be loaded yet."""
    with _installed(cache, choose_version(version), progress, flavour, settings) as root:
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
                _install(root, version.python, lock, settings.packages, progress)
                (root / _INSTALLED).touch()
            mark_used(root)
            yield root


def _is_installed(root: Path, package: Path) -> bool:
    """The markers are written last, so an installation that was interrupted starts again."""
    is_marked = (root / _INSTALLED).exists() or _interpreter_prefix(root / "ready.json")
    parts = (Runtime.INTERPRETER, package / LIBRARY_NAME, package / "__init__.py")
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
    root: Path, python: str, lock: Path, packages: Sequence[str], progress: Progress
) -> None:
    if sys.platform != "linux" or platform.machine() != "x86_64":
        raise RunnerError(
            f"Running tests needs Linux on x86-64, and this is {sys.platform} on "
            f"{platform.machine()}. MXNet's Arm wheels link Arm Performance Libraries, which "
            "they do not ship. Use an x86-64 host, or `kvbot review --static`."
        )
    shutil.rmtree(root, ignore_errors=True)
    own_version = f"{sys.version_info.major}.{sys.version_info.minor}"
    base = sys.executable if own_version == python else python
    run_uv(root, progress, "venv", "--quiet", "--no-project", "--python", base, str(root))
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
        spare = root / Runtime.SPARE_LIBRARIES
        run_uv(root, progress, *install, "--target", str(spare / "wheel"), _LIBGOMP_WHEEL)
        for name in missing:
            shutil.copy(min(root.rglob(_SYSTEM_LIBRARIES[name])), spare / name)
        shutil.rmtree(spare / "wheel")


def _self_test(root: Path, libraries: Sequence[str]) -> str:
    result = _python(root, _SELF_TEST, libraries)
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or [f"exit status {result.returncode}"])[-1]
        if "libcuda.so" in cause:
            cause += ". Install NVIDIA's driver, or name its folder in `runner.libraries`."
        raise RunnerError(f"MXNet's wheel does not load on this machine: {cause}")
    return result.stdout.splitlines()[-1]


def numeric_library_settings() -> dict[str, str]:
    """The wheels bundle an old OpenBLAS, which some processors need these settings for."""
    return {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}


def _python(
    root: Path, program: str, libraries: Sequence[str] = ()
) -> subprocess.CompletedProcess[str]:
    search_path = ":".join((*libraries, *(str(root / folder) for folder in library_folders(root))))
    return subprocess.run(
        [root / Runtime.INTERPRETER, "-I", "-c", program],
        env={"LD_LIBRARY_PATH": search_path, **numeric_library_settings()},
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
        cause = re.sub(r"://[^/\s]*@", "://", " ".join(lines[-4:]))
        raise RunnerError(
            f"Could not install the MXNet runtime, which needs access to PyPI and Python "
            f"{' or '.join(sorted({v.python for v in VERSIONS.values()}))}: {cause}"
        )
