"""Reviews edits to a clone of apache/mxnet, for the benchmarks that run cells."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faults import Edit

from bot.demo.remote import Remote
from bot.settings.local import read_local_settings
from checks.analysis.scope import Scope
from checks.change.diff import open_change
from checks.config.loading import ConfigFile
from checks.host.machine import Host
from checks.review.request import configure
from checks.review.running import run_cells
from checks.review.testing import plan
from checks.sandbox.bubblewrap import find_sandbox
from checks.verdict.report import Report


@dataclass(frozen=True)
class Fork:
    """A scratch copy of the clone, which is itself never written to."""

    remote: Remote
    revision: str

    def scope(self, edit: Edit, settings: str = "") -> Scope:
        text = edit.applied_to(self.remote.read(self.revision, edit.path))
        head = self.remote.commit("edited", {edit.path: text}, self.revision)
        change = open_change(self.remote.path, self.revision, head)
        return configure(change, ConfigFile("the benchmark's settings", settings))

    def review(
        self, edit: Edit, *only: str, settings: str = "", cached: bool = True, measure: bool = False
    ) -> Report:
        scope = self.scope(edit, f"{settings}\n[coverage]\nenabled = {str(measure).lower()}")
        report = Report(scope.change.base.sha, scope.change.head.sha, applicable=True)
        return run_cells(scope, report, plan(scope, report, only), host(cached), {})


def host(cached: bool = True) -> Host:
    cache = read_local_settings().cache_dir
    return Host(cache, partial(find_sandbox, [], required=False), use_cached_results=cached)


def compare(name: str, cost: float, reference: float, target: float) -> bool:
    ratio = cost / reference
    print(f"{name}: {cost:.1f} s / {reference:.1f} s = {ratio:.2f} (target {target})", flush=True)
    return ratio <= target


@contextmanager
def fork_from_arguments(description: str | None) -> Iterator[Fork]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--revision", default="1.9.1")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mxnet.git")
        subprocess.run(
            ["git", "clone", "-q", "--bare", "--shared", options.clone, path], check=True
        )
        yield Fork(Remote(path), options.revision)
