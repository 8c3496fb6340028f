"""A Python environment that the user already has, in place of a runtime that the bot installs."""

import hashlib
import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from checks.model.errors import RunnerError
from checks.model.phrases import cause_in, code
from checks.mxnet.versions import release_of
from checks.runtimes.contents import contents_of
from checks.runtimes.install import Runtime, library_settings

LEAST_PYTHON, LEAST_PYTEST = (3, 7), (6, 2)
_SECONDS = 300
# Python 2 can run both, so that it gets the right answer.
_WHO = "import json, sys; print(json.dumps([sys.executable, sys.version.split()[0]]))"
_WHAT = """
import importlib, importlib.util, json, site, sys
del sys.path[0]
found = {"prefix": sys.prefix, "base": sys.base_prefix, "path": list(sys.path)}
found["user"] = site.getuserbase() if site.getusersitepackages() in sys.path else ""
for name in ("pytest", "numpy", "mxnet"):
    if importlib.util.find_spec(name) and name in sys.argv:
        found[name] = importlib.import_module(name).__version__
if "mxnet" in found:
    found["package"] = sys.modules["mxnet"].__path__[0]
    found["library"] = sys.modules["mxnet.base"]._LIB._name
with open("/proc/self/maps") as maps:
    found["mapped"] = sorted({line[line.find("/"):-1] for line in maps if ".so" in line})
print(json.dumps(found))
"""


def open_environment(
    python: str, cache: Path, libraries: Sequence[str], needs_mxnet: bool
) -> Runtime:
    """The environment is the operator's own, so it is asked about itself outside the sandbox.

    The sandbox shows it read-only at its real paths. Without `needs_mxnet`, it has no version.
    """
    name = code(python)
    own_name, version = _ask(name, python, [_WHO], ())
    if release_of(version) < LEAST_PYTHON:
        raise RunnerError(f"{name} is Python {version}, and the cells need 3.7 or newer.")
    # A link to the interpreter is what makes a virtual environment, so only its folder is resolved.
    executable = Path(own_name).parent.resolve() / Path(own_name).name
    wanted = ["mxnet", "numpy", "pytest"] if needs_mxnet else ["numpy", "pytest"]
    said = _ask(name, str(executable), [_WHAT, *wanted], libraries, executable.parents[1])
    for module in wanted:
        if module not in said:
            missing = "MXNet" if module == "mxnet" else module
            raise RunnerError(f"The environment of {name} has no {missing}. Install it there.")
    if release_of(said["pytest"]) < LEAST_PYTEST:
        raise RunnerError(f"{name} has pytest {said['pytest']}, and the cells need 6.2 or newer.")
    root, import_path = Path(said["prefix"]), [Path(p) for p in said["path"] if Path(p).exists()]
    package, library = (Path(said.get(key, root / key)).resolve() for key in ("package", "library"))
    needed = (
        *(root / part for part in ("bin", "lib", "lib64", "pyvenv.cfg")),
        *(*import_path, package, library),
        *(Path(file).parent for file in said["mapped"] if file.startswith("/")),
    )
    held = (
        (str(executable), version, [sorted(f.name for f in p.glob("*-info")) for p in import_path]),
        [contents_of(part, cache) for part in (package, library)],
    )
    return Runtime(
        said.get("mxnet", ""),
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
    )


def _ask(
    name: str, python: str, program: list[str], libraries: Sequence[str], root: Path | None = None
) -> Any:
    home = {"HOME": str(Path.home()), "PATH": "/usr/bin:/bin"}
    try:
        done = subprocess.run(
            [python, "-E", "-c", *program],
            # A version manager's shim needs the caller's variables to find the real interpreter.
            env=home | library_settings(root, libraries) if root else None,
            cwd="/" if root else None,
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
    raise RunnerError(f"{'MXNet does not load in' if root else 'Cannot run'} {name}: {cause}.")
