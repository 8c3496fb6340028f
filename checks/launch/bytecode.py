"""Gives a checkout its bytecode, which halves the import that every cell pays for.

The bytecode also leaves the marks that a cell's trace is made of.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from checks.runtimes.retention import mark_used
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.card_proof import PAYLOAD
from checks.sandbox.interpreter import INSIDE, Interpreter

_COMPILE_SECONDS = 120
# For each file, the numbers of the places that are spots, each with its mark.
Marking = Mapping[str, Sequence[tuple[int, int]]]


def add_bytecode(root: Path, paths: Marking, cache: Path, interpreter: Interpreter) -> None:
    """Each file is compiled once, and then found in the cache by its path, spots and content."""
    tag = f"cpython-{interpreter.runtime.python.replace('.', '')}"
    compiler = (PAYLOAD.host / "marks.py").read_bytes()

    def name(path: str) -> str:
        parts = (compiler, json.dumps([path, paths[path]]).encode(), (root / path).read_bytes())
        return hashlib.sha256(b"\0".join(parts)).hexdigest()

    # A committed `__pycache__` may be a link, so nothing is written through one.
    cached = {
        file: cache / f"{name(path)}-{tag}.pyc"
        for path in paths
        if (file := root / path).is_file() and not file.is_symlink()
        if not os.path.lexists(file.with_name("__pycache__"))
    }
    # Without bytecode a cell is slower, and no less right.
    with suppress(OSError):
        if missing := {file: entry for file, entry in cached.items() if not entry.exists()}:
            _compile(root, paths, missing, cache, interpreter)
    for file, entry in cached.items():
        with suppress(OSError):
            file.with_name("__pycache__").mkdir(exist_ok=True)
            shutil.copyfile(entry, file.with_name("__pycache__") / f"{file.stem}.{tag}.pyc")
            mark_used(entry)


def _compile(
    root: Path, spots: Marking, entries: dict[Path, Path], cache: Path, interpreter: Interpreter
) -> None:
    """In a folder that holds nothing else, so that no commit can plant what others will load."""
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        mount = Mount(Path(folder).resolve(), INSIDE / "bytecode", writable=True)
        for file, entry in entries.items():
            shutil.copyfile(file, mount.host / f"{entry.stem}.py")
        paths = {entry.stem: str(file.relative_to(root)) for file, entry in entries.items()}
        listed = {name: (path, spots[path]) for name, path in paths.items()}
        (mount.host / "paths.json").write_text(json.dumps(listed))
        inside = interpreter.sandbox.path
        command = ["-I", str(inside(PAYLOAD) / "start.py"), "marks", str(inside(mount))]
        interpreter.python(command, [mount, PAYLOAD], _COMPILE_SECONDS)
        for compiled in mount.host.glob("*.pyc"):
            compiled.replace(cache / compiled.name)
