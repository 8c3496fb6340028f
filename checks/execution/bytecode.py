"""Gives a checkout its bytecode, which halves the import that every cell pays for."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from checks.runtimes.retention import mark_used
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.interpreter import INSIDE, Interpreter

_COMPILE_SECONDS = 120


def add_bytecode(package: Path, cache: Path, interpreter: Interpreter) -> None:
    """Each file is compiled once, and then found in the cache by its content."""
    tag = f"cpython-{interpreter.runtime.python.replace('.', '')}"
    # A committed `__pycache__` may be a link, so nothing is written through one.
    cached = {
        file: cache / f"{hashlib.sha256(file.read_bytes()).hexdigest()}-{tag}.pyc"
        for file in package.rglob("*.py")
        if not file.is_symlink() and file.is_file()
        if not os.path.lexists(file.with_name("__pycache__"))
    }
    # Without bytecode a cell is slower, and no less right.
    with suppress(OSError):
        if missing := {file: entry for file, entry in cached.items() if not entry.exists()}:
            _compile(missing, cache, interpreter)
    for file, entry in cached.items():
        with suppress(OSError):
            file.with_name("__pycache__").mkdir(exist_ok=True)
            shutil.copyfile(entry, file.with_name("__pycache__") / f"{file.stem}.{tag}.pyc")
            mark_used(entry)


def _compile(entries: dict[Path, Path], cache: Path, interpreter: Interpreter) -> None:
    """In a folder that holds nothing else, so that no commit can plant what others will load."""
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        mount = Mount(Path(folder).resolve(), INSIDE / "bytecode", writable=True)
        for file, entry in entries.items():
            shutil.copyfile(file, mount.host / f"{entry.stem}.py")
        options = ("-qq", "-b", "--invalidation-mode=checked-hash")
        command = ["-I", "-m", "compileall", *options, str(interpreter.sandbox.path(mount))]
        interpreter.python(command, [mount], _COMPILE_SECONDS)
        for compiled in mount.host.glob("*.pyc"):
            compiled.replace(cache / compiled.name)
