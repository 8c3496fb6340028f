from dataclasses import replace

import pytest

from bot.demo.repository import DIST_TESTS
from checks.host.machine import Host
from checks.launch.shared_imports import Supervisor
from checks.model.cells import Trial
from checks.model.lines import Splice
from checks.plan.cells import all_cells
from checks.run.rig import TestRig
from tests.support.project import PROJECT, TESTS, checking
from tests.support.sample import CACHE

SHOWING_SEEDS = """
import os
import mxnet as mx

mx.kv.create("dist_sync")
raise ValueError([os.environ[name] for name in ("MXNET_TEST_SEED", "PYTHONHASHSEED")])
"""


def test_generated_tests_share_an_import_and_none_outlives_its_attempt(empty, sandbox, monkeypatch):
    empty.extend_main(PROJECT)
    scope, started = empty.scope({TESTS: (text := checking())}), []
    [cell] = [cell for cell in all_cells(scope, scope.change.head) if cell.file]

    def start(*arguments):
        started.append(Supervisor(*arguments))
        return started[-1]

    def passed(launcher, *names):
        added = tuple(
            Splice(TESTS, len(text), len(text), f"def {n}(): test_pull()\n") for n in names
        )
        trying = replace(cell, forked=True, trial=Trial(splices=added))
        return set(launcher.run(scope.change.head, trying).passed) - {"test_pull"}

    monkeypatch.setattr("checks.launch.launcher.Supervisor", start)
    with TestRig(scope, Host(CACHE, lambda: sandbox)) as rig:
        launcher = rig.prepared().launcher
        assert passed(launcher, "test_first") == {"test_first"}
        assert passed(launcher, "test_second") == {"test_second"}
        assert passed(launcher) == set()
    assert len(started) == 1


@pytest.mark.parametrize(("side", "seeds"), [("base", "['3', '1']"), ("head", "['3', '3']")])
def test_only_a_red_script_of_the_base_keeps_its_order_of_sets(sample, sandbox, side, seeds):
    sample.extend_main({DIST_TESTS: SHOWING_SEEDS})
    scope = sample.scope(sample.harmless_change())
    commit = getattr(scope.change, side)
    [cell] = [replace(c, forked=True) for c in all_cells(scope, commit) if c.file == DIST_TESTS]
    with TestRig(scope, Host(CACHE, lambda: sandbox, use_cached_results=False)) as rig:
        run = rig.prepared().launcher.run_once_for_all
        first, again = (run(commit, cell, repeat).reason for repeat in (0, 2))
    assert "['1', '1']" in first
    assert seeds in again
