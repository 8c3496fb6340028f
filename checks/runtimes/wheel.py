"""The Python of MXNet's wheel, for static review of a repository that does not hold MXNet."""

import re
import shutil
from pathlib import Path

from filelock import FileLock

from checks.analysis.cpp.native import LIBRARY_STRINGS
from checks.model.phrases import Progress
from checks.mxnet.versions import Flavour, choose_version
from checks.runtimes.install import cache_errors, run_uv
from checks.runtimes.retention import mark_used

_SHORT_STRING = re.compile(rb"\0([A-Za-z0-9_]{3,64})(?=\0)")


def ensure_wheel_sources(cache: Path, version: str, progress: Progress) -> Path:
    """Nothing of the wheel is run, so this works on any platform."""
    root = cache.resolve() / "wheels" / f"mxnet-{version}"
    strings = root / LIBRARY_STRINGS
    with cache_errors(root):
        root.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(root.with_name(f"{root.name}.lock")):
            if not (strings.exists() and (root / "mxnet/__init__.py").exists()):
                progress(f"Fetching MXNet {version} as the API reference (once)")
                shutil.rmtree(root, ignore_errors=True)
                release = choose_version(version)
                python = release.python
                platform = ("--python-platform=x86_64-manylinux2014", f"--python-version={python}")
                options = ("--no-deps", "--only-binary=:all:", "--target", str(root), *platform)
                run_uv(root, progress, "pip", "install", *options, release.requirement(Flavour.CPU))
                found = set(_SHORT_STRING.findall((root / "mxnet/libmxnet.so").read_bytes()))
                for library in root.glob("mxnet/lib*.so*"):
                    library.unlink()
                strings.with_suffix(".new").write_bytes(b"\n".join(sorted(found)))
                strings.with_suffix(".new").replace(strings)
            mark_used(root)
    return root / "mxnet"
