"""Whole reviews of additions to the sample, on real MXNet."""

import pytest

from bot.demo.repository import DIST_TESTS, KVSTORE, UNIT_TESTS
from checks.model.behaviours import Proof
from checks.model.findings import Level
from checks.model.judgements import Missing
from checks.model.results import Outcome
from checks.verdict.conclude import Verdict

pytestmark = [pytest.mark.usefixtures("sandbox"), pytest.mark.recorded]
# Of the conformance suite, only the search.
SETTINGS = """
[cells."conformance/*"]
enabled = false
[cells."conformance/aimed/*"]
enabled = true
[cells."bench/*"]
enabled = false
[rules]
unchecked-behaviour = "off"
"""
OF_SCALE = """

def test_scale():
    kv = mx.kv.create("local")
    kv.init(1, mx.nd.zeros(SHAPE))
    kv.push(1, mx.nd.ones(SHAPE), scale={})
    out = mx.nd.zeros(SHAPE)
    kv.pull(1, out=out)
    assert (out.asnumpy() == {}).all()
"""


@pytest.fixture
def sample(sample):
    sample.extend_main({DIST_TESTS: None, ".kvbot.toml": SETTINGS})
    return sample


def with_scale(sample, *lines, test=""):
    text = sample.push_starting_with(*lines)[KVSTORE]
    old = "def push(self, key, value, priority=0"
    files = {KVSTORE: text.replace(old, f"{old}, scale=None")}
    return files | {UNIT_TESTS: sample.read("main", UNIT_TESTS) + test}


def said(report, files):
    """The rule of each finding that is no note, by the text of its line."""
    lines = files[KVSTORE].split("\n")
    return {lines[f.line - 1].strip(): f.rule for f in report.findings if f.level is not Level.NOTE}


def states(report):
    return {line.text.strip(): line.state for line in report.lines}


def test_a_branch_that_only_a_guess_reaches_is_unrun_whatever_else_the_tests_gain(sample):
    files = with_scale(sample, "if scale:", "    value = value * scale", test="\nSIZE = 6\n")

    report = sample.run(files)

    assert said(report, files) == {"value = value * scale": "unrun-line"}
    assert report.findings[0].message.startswith("No test runs `KVStore.push` with `scale`.")
    assert [gap.judgement for gap in report.gaps] == [Missing.UNRUN_LINES]
    assert report.verdict is Verdict.INCOMPLETE

    sample.extend_main({".kvbot.toml": f'{SETTINGS}unrun-line = "note"\n'})
    assert sample.run(files).verdict is Verdict.PASSED


def test_a_line_that_only_an_old_failure_runs_is_unrun(sample):
    red = "\n\ndef test_red():\n    mx.kv.create('local')._barrier()\n    assert False\n"
    sample.extend_main({UNIT_TESTS: sample.read("main", UNIT_TESTS) + red})
    call = "check_call(_LIB.MXKVStoreBarrier(self.handle))"
    files = {KVSTORE: sample.read("main", KVSTORE).replace(call, f"self.met = 1; {call}")}

    report = sample.run(files)

    assert report.findings[0].message.startswith("No test that passes runs this part of")
    assert report.verdict is Verdict.INCOMPLETE


@pytest.mark.parametrize(("scale", "state"), [(5, "checked"), (1, "unchecked")])
def test_a_line_that_ran_is_warned_of_only_if_its_mutant_survives(sample, scale, state):
    lines = ("if priority is None:", "    raise ValueError('no priority')")
    lines += ("if scale is not None:", "    value = value * scale")
    files = with_scale(sample, *lines, test=OF_SCALE.format(scale, scale))

    report = sample.run(files)

    assert states(report)["value = value * scale"] == state
    assert states(report)["raise ValueError('no priority')"] == "exempt"
    assert list(said(report, files).values()) == ["unchecked-line"] * (state == "unchecked")
    assert report.verdict is Verdict.PASSED


def test_the_suite_offers_the_test_that_kills_a_survivor(sample):
    files = sample.push_starting_with(
        "if isinstance(value, list) and isinstance(key, str) and len(value) == 4:",
        "    value = [part * 2 / 2 for part in value]",
    )
    weak = sample.read("main", UNIT_TESTS).replace("total == 4", "total != 0")
    sample.extend_main({UNIT_TESTS: weak})

    report = sample.run(files)

    [survivor] = (
        f for f in report.findings if f.message.startswith("Every test still passes with `")
    )
    assert survivor.test.proof is Proof.VERIFIED and survivor.test.path == UNIT_TESTS


def test_the_search_finds_a_wrong_value_and_undoing_finds_its_line(sample):
    files = sample.push_starting_with(
        "priority = int(priority)",
        "if isinstance(key, int) and isinstance(value, list) and value[0].shape[0] > 4321:",
        "    priority = priority or 0",
        "    value = [part * (0 if n else 1) for n, part in enumerate(value)]",
    )

    report = sample.run(files)

    [failure] = report.failures
    assert files[KVSTORE].split("\n")[failure.line - 1].strip().startswith("value = [part *")
    assert "goes away when this line is undone" in failure.message
    assert failure.test.proof is Proof.FINDS_A_BUG and report.verdict is Verdict.FAILED


def test_a_new_argument_may_not_change_the_callers_array(sample):
    files = with_scale(sample, "if scale:", "    value *= scale", test=OF_SCALE.format(5, 5))

    # As the comment's own command would.
    report = sample.run(files, "conformance/aimed/local")

    assert said(report, files) == {"value *= scale": "test-failure"}
    assert "changed its input" in report.failures[0].message


def test_fail_fast_keeps_the_regression_test(sample):
    fault = sample.push_starting_with(
        "if isinstance(key, str) and isinstance(value, list) and len(value) == 3:",
        "    value = [value[0] * 0] + value[1:]",
    )
    [failure] = sample.run(fault, "conformance/local", fails_fast=True).failures
    assert failure.test.proof is Proof.FINDS_A_BUG


def test_a_late_push_needs_the_servers_to_wait_for_every_rank(sample):
    """In Python, what a destructor without its barrier does."""
    free = "check_call(_LIB.MXKVStoreFree(self.handle))"
    stop = "if self.type == 'dist_async' and not self.rank: self._send_command_to_servers(2, '')"
    files = {KVSTORE: sample.read("main", KVSTORE).replace(free, f"{stop}\n        {free}")}
    sample.extend_main({".kvbot.toml": "[tests]\nstall_seconds = 4\n[coverage]\nenabled = false\n"})

    [cell] = sample.run(files, "conformance/dist_async").cells

    assert cell.outcome is Outcome.HUNG and cell.is_blamed
    assert [failure.test for failure in cell.failures] == ["rank 0 finishes early"]
