"""A Python environment that the user already has, in place of a runtime that the bot installs."""

import hashlib
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from checks.config.library import declared_version
from checks.model.errors import RunnerError
from checks.model.phrases import cause_in, code
from checks.mxnet.versions import release_of
from checks.runtimes.contents import contents_of
from checks.runtimes.elf import why_unusable
from checks.runtimes.install import Runtime, library_settings

LEAST_PYTHON, LEAST_PYTEST = (3, 7), (6, 2)
_SECONDS = 300
# Python 2 can run both, so that it gets the right answer.
_WHO = """
import sys
del sys.path[0]
import json
print(json.dumps([sys.executable, sys.version.split()[0]]))
"""
# A source-tree install puts a branch's files on the path, and this runs outside the sandbox. So it
# imports no MXNet and no `sitecustomize`, and nothing from beyond the environment's own folders.
_WHAT = """
import sys
del sys.path[0]
import importlib, importlib.util, json, os, re, site, subprocess
site.execsitecustomize = site.execusercustomize = lambda: None
site.main()
found = {"prefix": sys.prefix, "base": sys.base_prefix, "path": list(sys.path)}
found["user"] = site.getuserbase() if site.getusersitepackages() in sys.path else ""
own = tuple(found[key] + os.sep for key in ("prefix", "base", "user") if found[key])
sys.path[:] = [folder for folder in sys.path if folder.startswith(own)]
for name in filter(importlib.util.find_spec, ("pytest", "numpy")):
    found[name] = importlib.import_module(name).__version__
sys.path[:] = list(filter(None, os.environ["PYTHONPATH"].split(":"))) + found["path"]
for name in filter(importlib.util.find_spec, ("pytest", "numpy")):
    found.setdefault(name, "")
spec = importlib.util.find_spec("mxnet") if "mxnet" in sys.argv else None
if spec and spec.origin:
    found["mxnet"] = found["package"] = package = os.path.dirname(spec.origin)
    folders = [package, package + "/../../lib", package + "/../../build"]
    folders[:0] = filter(None, os.environ["LD_LIBRARY_PATH"].split(":"))
    paths = [os.environ.get("MXNET_LIBRARY_PATH", ""), *(f + "/libmxnet.so" for f in folders)]
    found["library"] = next(filter(os.path.isfile, paths), "")
    if found["library"]:
        listed = subprocess.run(["ldd", found["library"]], stdout=subprocess.PIPE).stdout
        found["linked"] = re.findall(r"=> (/.*) \\(", os.fsdecode(listed))
with open("/proc/self/maps") as maps:
    found["mapped"] = sorted({line[line.find("/"):-1] for line in maps if ".so" in line})
print(json.dumps(found))
"""


def open_environment(
    python: str, cache: Path, libraries: Sequence[str], needs_mxnet: bool
) -> Runtime:
    """The environment is the operator's own, so it is asked about itself outside the sandbox.

    The sandbox shows it read-only at its real paths, with the folders that this process's
    `PYTHONPATH` and `LD_LIBRARY_PATH` add. Without `needs_mxnet`, it has no version.
    """
    name = code(python)
    own_name, version = _ask(name, python, [_WHO])
    if release_of(version) < LEAST_PYTHON:
        raise RunnerError(f"{name} is Python {version}, and the cells need 3.7 or newer.")
    # A link to the interpreter is what makes a virtual environment, so only its folder is resolved.
    executable = Path(own_name).parent.resolve() / Path(own_name).name
    wanted = ["mxnet", "numpy", "pytest"] if needs_mxnet else ["numpy", "pytest"]
    python_path, library_path = map(_folders_in, ("PYTHONPATH", "LD_LIBRARY_PATH"))
    variables = {
        **library_settings(executable.parents[1], (*libraries, *library_path)),
        **{"HOME": str(Path.home()), "PATH": "/usr/bin:/bin", "PYTHONPATH": ":".join(python_path)},
    }
    if given := os.environ.get("MXNET_LIBRARY_PATH"):
        variables["MXNET_LIBRARY_PATH"] = str(Path(given).absolute())
    said = _ask(name, str(executable), [_WHAT, *wanted], variables)
    for module in wanted:
        if module not in said:
            missing = "MXNet" if module == "mxnet" else module
            raise RunnerError(f"The environment of {name} has no {missing}. Install it there.")
    if needs_mxnet and not said["library"]:
        raise RunnerError(
            f"The MXNet of {name} has no library. Build it, or set MXNET_LIBRARY_PATH."
        )
    if needs_mxnet and (why := why_unusable(Path(said["library"]))):
        raise RunnerError(f"The library of {name}, {code(said['library'])}, {why}.")
    if said["pytest"] and release_of(said["pytest"]) < LEAST_PYTEST:
        raise RunnerError(f"{name} has pytest {said['pytest']}, and the cells need 6.2 or newer.")
    root, import_path = Path(said["prefix"]), [Path(p) for p in said["path"] if Path(p).exists()]
    import_path += map(Path, python_path)
    package, library = (Path(said.get(key, root / key)).resolve() for key in ("package", "library"))
    needed = (
        *(root / part for part in ("bin", "lib", "lib64", "pyvenv.cfg")),
        *(*import_path, package, library),
        *(
            Path(file).parent
            for file in (*said["mapped"], *said.get("linked", ()))
            if file.startswith("/")
        ),
    )
    held = (
        (
            str(executable),
            version,
            library_path,
            [sorted(f.name for f in p.glob("*-info")) for p in import_path],
        ),
        [contents_of(part, cache) for part in (package, library, *map(Path, python_path))],
    )
    return Runtime(
        _version_in(package) if needs_mxnet else "",
        ".".join(version.split(".")[:2]),
        root,
        Path(said["base"]),
        executable,
        package,
        library,
        import_path=tuple(import_path),
        identity=hashlib.sha256(json.dumps(held).encode()).hexdigest(),
        folders=tuple({at for path in needed if path.exists() for at in (path, path.resolve())}),
        variables=(("PYTHONUSERBASE", said["user"]),) if said["user"] else (),
        is_movable=False,
        python_path=python_path,
        library_path=library_path,
    )


def _folders_in(variable: str) -> tuple[str, ...]:
    """The sandbox will show them, so none may be the working folder by accident, or hold a home."""
    folders = (Path(entry) for entry in os.environ.get(variable, "").split(":"))
    whole = (folder for folder in folders if folder.is_absolute() and folder.is_dir())
    return tuple(str(f) for f in whole if not Path.home().resolve().is_relative_to(f.resolve()))


def _version_in(package: Path) -> str:
    libinfo = package / "libinfo.py"
    return (declared_version(libinfo.read_bytes()) if libinfo.is_file() else None) or ""


def _ask(
    name: str, python: str, program: list[str], variables: dict[str, str] | None = None
) -> Any:
    try:
        done = subprocess.run(
            [python, "-E", "-S", "-c", *program],
            # A version manager's shim needs the caller's variables to find the real interpreter.
            env=variables,
            cwd="/" if variables else None,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
        )
        if done.returncode == 0:
            return json.loads(done.stdout.splitlines()[-1])
        cause = code(cause_in(done.stderr) or f"exit status {done.returncode}", 400)
    except OSError as error:
        cause = str(error.strerror)
    except subprocess.TimeoutExpired:
        cause = f"no answer in {_SECONDS} s"
    except (ValueError, IndexError):
        cause = "it is not a Python interpreter"
    raise RunnerError(f"Cannot run {name}: {cause}.")
