"""Replays the attempts that a test's cells made on real MXNet, so that only the decisions run.

A recording is used only while the code that makes and reads attempts is as it was. Otherwise,
and for any attempt that it lacks, the cell really runs. `./dev record` adds what is lacking.
"""

import hashlib
import itertools
import json
import lzma
import os
import re
import uuid
import warnings
from dataclasses import asdict
from functools import cache
from pathlib import Path

import pytest

from checks.host.cache import ResultCache, digest
from checks.launch.launcher import CellLauncher
from checks.mxnet.versions import DEFAULT_VERSION
from checks.outcomes.attempt import Attempt

ROOT = Path(__file__).parents[2]
IS_RECORDING = bool(os.environ.get("RECORD_ATTEMPTS"))


@cache
def _makers():
    folders = (ROOT / "checks" / name for name in ("payload", "launch", "outcomes"))
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    files.append(ROOT / f"checks/runtimes/locks/cpu-{DEFAULT_VERSION}.lock")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _read(path):
    stored = json.loads(lzma.decompress(path.read_bytes())) if path.exists() else {}
    return stored["attempts"] if stored.get("makers") == _makers() else {}


@pytest.fixture(autouse=True)
def replay_if_marked(request, monkeypatch, tmp_path):
    if not request.node.get_closest_marker("recorded"):
        yield
        return
    name = re.sub(r"\W+", "_", request.node.name).strip("_")
    path = ROOT / "tests/recordings" / request.path.stem / f"{name}.json.xz"
    known, used, really_run, start = _read(path), {}, CellLauncher.run, ResultCache.__init__

    def run(launcher, commit, cell, repeat=0):
        files = launcher.checkouts.inputs(commit, cell)
        key = digest((files, asdict(cell), launcher.scope.config.tests.seed, repeat))
        if key not in known:
            used[key] = asdict(attempt := really_run(launcher, commit, cell, repeat))
            return attempt
        used[key] = known[key]
        launcher._save_log(commit, cell, attempt := Attempt.from_json(known[key]), ())
        return attempt

    monkeypatch.setattr(CellLauncher, "run", run)
    # What another test had cached would be missing from this one's recording.
    monkeypatch.setattr(ResultCache, "__init__", lambda self, _: start(self, tmp_path / "cache"))
    # With a cache of its own, the test needs no text that is new each time.
    numbers = itertools.count()
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=next(numbers)))
    failures = request.session.testsfailed
    yield
    if IS_RECORDING and used != known and request.session.testsfailed == failures:
        path.parent.mkdir(parents=True, exist_ok=True)
        stored = {"makers": _makers(), "attempts": dict(sorted(used.items()))}
        path.write_bytes(lzma.compress(json.dumps(stored).encode()))
    elif live := used.keys() - known.keys():
        warnings.warn(f"{len(live)} attempts were not recorded. Run `./dev record`.", stacklevel=1)
