"""Whole reviews of the sample, with real cells and real corruption."""

import json

import pytest

from bot.cli import main
from bot.demo.repository import DIST_TESTS, KVSTORE, UNIT_TESTS
from checks.change.diff import open_change
from checks.coverage.trials import Trials
from checks.host.machine import Host
from checks.model.behaviours import Behaviour, CoverageState, Data, Family, Proof, Trait
from checks.model.findings import Basis, Category, Level
from checks.model.results import Outcome
from checks.plan.cells import all_cells
from checks.review.request import configure
from checks.review.testing import map_commit
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import find_sandbox
from checks.verdict.conclude import Verdict
from checks.verdict.document import to_json
from checks.verdict.report import Report
from tests.support.sample import CACHE

ADDED = """

def test_large_key(monkeypatch):
    monkeypatch.setenv("MXNET_KVSTORE_BIGARRAY_BOUND", "6")
    kv = mx.kv.create("local")
    monkeypatch.undo()
    kv.init(1, mx.nd.ones(SHAPE, dtype="float16"))
    kv.push(1, [mx.nd.ones(SHAPE, mx.cpu(i), "float16") for i in range(3)])
    out = mx.nd.zeros(SHAPE, dtype="float16")
    kv.pull(1, out=out)
    {}
"""
OF_AN_ERROR = """

def test_unknown_key():
    import pytest

    kv = mx.kv.create("local")
    kv.init(1, mx.nd.ones(SHAPE))
    kv.pull(1, out=mx.nd.zeros(SHAPE))
    with pytest.raises(mx.MXNetError):
        kv.init("one", mx.nd.ones(SHAPE))
"""
OF_TRAITS = """
import mxnet as mx


def test_training():
    kv = mx.kv.create("local")
    kv.init(9, mx.nd.ones((2, 3), dtype="float64"))
    weight = mx.gluon.Parameter("weight", shape=(2, 3))
    weight.initialize(mx.init.Zero(), [mx.cpu(0), mx.cpu(1)])
    settings = {"learning_rate": 1, "momentum": 0.5}
    trainer = mx.gluon.Trainer([weight], "sgd", settings, kv, update_on_kvstore=True)
    with mx.autograd.record():
        losses = [copy * 3 for copy in weight.list_data()]
    mx.autograd.backward(losses)
    trainer.step(2)
    assert (weight.list_data()[1].asnumpy() == -3).all()
"""
LARGE_PUSH = Behaviour("push", "local", Data.LARGE)
SMALL_PUSH = Behaviour("push", "local", Data.SMALL)


@pytest.fixture
def sample(sample):
    sample.measure_coverage()
    sample.extend_main({DIST_TESTS: None})
    return sample


def entry(report, behaviour):
    return next(e for e in report.coverage.behaviours if e.behaviour == behaviour)


def trait_states(coverage):
    return {e.trait: e.state for e in coverage.traits if e.family is Family.ONE_PROCESS}


def about_coverage(report):
    return [f for f in report.findings if f.category is Category.COVERAGE]


def with_added(sample, text):
    return {UNIT_TESTS: sample.read("main", UNIT_TESTS) + text}


@pytest.mark.long
@pytest.mark.recorded
def test_a_test_of_shapes_alone_cannot_fail(sample):
    report = sample.run(with_added(sample, ADDED.format("assert out.shape == SHAPE")))

    [finding] = about_coverage(report)
    assert (finding.rule, finding.level) == ("cannot-fail", Level.WARNING)
    assert finding.evidence is Basis.MEASURED and finding.test.proof is Proof.VERIFIED
    assert (
        sample.read("change", UNIT_TESTS).split("\n")[finding.line - 1].startswith("def test_lar")
    )
    assert finding.replacement.endswith("\n\n\ndef test_large_key(monkeypatch):")
    assert entry(report, LARGE_PUSH).state is CoverageState.EXERCISED
    # A review spends no challenge on it, and no other shows that it is checked.
    assert trait_states(report.coverage)[Trait.FLOAT16] is CoverageState.UNMEASURED
    assert Report.from_json(json.loads(json.dumps(to_json(report)))) == report


@pytest.mark.long
@pytest.mark.recorded
def test_sound_tests_get_no_warning_and_show_as_a_gain(sample):
    added = ADDED.format("assert (out.asnumpy() == 3).all()") + OF_AN_ERROR

    report = sample.run(with_added(sample, added))

    assert report.findings == () and report.verdict is Verdict.PASSED
    large = entry(report, LARGE_PUSH)
    assert large.is_gained and (large.dtypes, large.devices) == (("float16",), (3,))
    assert not entry(report, SMALL_PUSH).is_gained
    assert trait_states(report.coverage)[Trait.FLOAT16] is CoverageState.CHECKED
    assert trait_states(report.coverage)[Trait.FLOAT64] is CoverageState.MISSING
    assert entry(report, Behaviour("push", "device", Data.SMALL)).state is CoverageState.MISSING


def test_a_weakened_test_loses_its_behaviour(sample):
    weakened = sample.read("main", UNIT_TESTS).replace("total == 4", "total != 0")

    report = sample.run({UNIT_TESTS: weakened})

    [finding] = about_coverage(report)
    assert finding.rule == "lost-behaviour" and "`test_push_sums_over_devices`" in finding.message
    assert "total != 0" in weakened.split("\n")[finding.line - 1]
    assert [e.behaviour for e in report.coverage.behaviours if e.is_lost] == [SMALL_PUSH]


@pytest.mark.long
@pytest.mark.recorded
def test_an_unchecked_edit_takes_over_the_guess_and_its_test_settles_it(sample):
    edit = sample.push_starting_with("if priority > 99:", "    priority = 99")
    [guess] = sample.findings(edit)

    report = sample.run(edit)

    finding, of_the_line = report.findings
    assert of_the_line.rule == "unrun-line"
    assert (finding.rule, finding.fingerprint) == ("unchecked-behaviour", guess.fingerprint)
    assert finding.message.startswith("No test checks `push` of large dense keys.")
    [unrun] = report.coverage.unrun_lines
    assert [edit[KVSTORE].split("\n")[n - 1].strip() for n in unrun.lines] == ["priority = 99"]

    sample.extend_main({UNIT_TESTS: sample.apply("change", finding.patch, UNIT_TESTS)})
    [withdrawn] = sample.run(sample.push_starting_with("priority = int(priority)")).findings
    assert (withdrawn.level, withdrawn.evidence) == (Level.NOTE, Basis.MEASURED)


@pytest.mark.long
@pytest.mark.recorded
def test_a_generated_test_that_fails_only_at_the_head_is_a_bug(sample):
    edit = sample.push_starting_with(
        "if isinstance(value, list) and value[0].size > 500:", "    value = value[1:]"
    )

    report = sample.run(edit)

    [bug] = report.failures
    assert (bug.rule, bug.path, bug.in_diff) == ("generated-test-failure", KVSTORE, True)
    assert not any(cell.is_blamed for cell in report.cells)
    assert report.verdict is Verdict.FAILED


@pytest.mark.long
@pytest.mark.parametrize(
    ("settings", "damage", "reason"),
    [
        ("[coverage]\nbudget_seconds = 0", "pass", "budget"),
        (
            "",
            "open(glob.glob(os.environ['HOME'] + '/records/*.probe')[0], 'a').write('{')",
            "damaged",
        ),
    ],
)
def test_what_cannot_be_measured_is_no_gap_and_no_pass(sample, settings, damage, reason):
    sample.measure_coverage(settings)
    added = ADDED.format(f"import glob, os; {damage}; assert out.shape == SHAPE")

    report = sample.run(with_added(sample, added))

    assert about_coverage(report) == [] and report.verdict is Verdict.PASSED
    for behaviour in (SMALL_PUSH, LARGE_PUSH):
        assert entry(report, behaviour).state is CoverageState.UNMEASURED
        assert reason in entry(report, behaviour).reason
    if reason == "budget":
        assert entry(report, LARGE_PUSH).cell == "unit/test_kvstore"
    assert not report.coverage.conclusive


@pytest.mark.long
@pytest.mark.recorded
def test_deleting_a_distributed_script_is_answered_with_another(sample):
    sample.extend_main({DIST_TESTS: sample.read("main~1", DIST_TESTS)})

    report = sample.run({DIST_TESTS: None})

    [finding] = [f for f in report.findings if f.rule == "lost-behaviour"]
    assert "on `dist_sync`" in finding.message
    assert finding.test.proof is Proof.VERIFIED
    script = sample.apply("change", finding.patch, finding.test.path).decode()
    assert script.endswith(f"__main__':\n    {finding.test.name}()\n")


@pytest.mark.recorded
def test_large_means_large_by_the_bound_of_the_commit(sample):
    bound = 'bound_ = dmlc::GetEnv("MXNET_KVSTORE_BIGARRAY_BOUND", 2 * 2);\n'
    in_force = 'import os\nassert os.environ["MXNET_KVSTORE_BIGARRAY_BOUND"] == "4"\n'
    sample.extend_main({"src/kvstore/kvstore.cc": "", "src/kvstore/comm.h": bound})
    scope = sample.scope(with_added(sample, in_force))
    [cell] = [cell for cell in all_cells(scope, scope.change.head) if cell.file]

    with TestRig(scope, Host(CACHE, lambda: find_sandbox([], required=False))) as rig:
        attempt = Trials(rig).run(scope.change.head, cell)

    assert attempt.outcome is Outcome.PASSED
    pushes = [o for o in attempt.seen.observations if o.behaviour == LARGE_PUSH]
    assert {(push.size, push.bound) for push in pushes} == {(6, 4)}


@pytest.mark.recorded
def test_the_map_of_a_single_commit(sample, capsys):
    sample.measure_coverage()
    command = ["coverage", "--repo", str(sample.path), "--head", "main", "--format", "json"]

    assert main([*command, "--only", "unit/*"]) == 0

    entries = json.loads(capsys.readouterr().out)["coverage"]["behaviours"]
    states = {(e["operation"], e["store"], e["data"]): e["state"] for e in entries}
    assert states["push", "local", Data.SMALL] == CoverageState.CHECKED
    assert states["push", "local", Data.LARGE] == CoverageState.MISSING
    assert main([*command, "--only", "unit/nothing"]) == 2


@pytest.mark.long
@pytest.mark.recorded
def test_a_trait_is_checked_only_if_its_own_results_are(sample):
    sample.extend_main({UNIT_TESTS: OF_TRAITS})
    scope = configure(open_change(sample.path, "main", "main"), None)
    host = Host(CACHE, lambda: find_sandbox([], required=False))

    coverage, _ = map_commit(scope, host, ["unit/*"], write_tests=False)

    run = {t: s for t, s in trait_states(coverage).items() if s is not CoverageState.MISSING}
    checked = (Trait.FEW_DEVICES, Trait.TRAINER, Trait.OPTIMIZER, Trait.OPTIMIZER_STATE)
    assert run == dict.fromkeys(checked, CoverageState.CHECKED) | {
        Trait.FLOAT64: CoverageState.EXERCISED
    }


@pytest.mark.long
@pytest.mark.recorded
def test_applying_the_map_of_a_commit_closes_its_gaps(sample, tmp_path, capsys):
    # Trying the distributed tests too would take many minutes.
    sample.measure_coverage("[tests]\ndistributed = []\ngpu = []")
    clone = tmp_path / "clone"
    sample.git("clone", "--quiet", str(sample.path), str(clone))
    command = ["coverage", "--format", "json", "--only", "unit/*", "--repo"]

    def checked(*arguments):
        assert main([*command, *arguments]) == 0
        found = json.loads(capsys.readouterr().out)["coverage"]
        entries = (e for e in found["behaviours"] + found["traits"] if e["state"] == "checked")
        return {e.get("trait") or (e["operation"], e["store"], e["data"]) for e in entries}

    before = checked(str(clone), "--apply")
    written = (clone / UNIT_TESTS).read_text()
    sample.extend_main({UNIT_TESTS: written})

    after = checked(str(sample.path), "--head", "main")
    assert before < after and ("push", "local", Data.LARGE) in after - before
    assert set(Trait) - after == {Trait.ONE_BIT}
