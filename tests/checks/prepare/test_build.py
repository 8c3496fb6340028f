"""Whole reviews of C++, on the small project."""

import json
import os
import threading
from dataclasses import replace

import pytest

from checks.analysis.scope import Scope
from checks.change.diff import open_change
from checks.config import CoverageSection
from checks.config.loading import ConfigFile
from checks.host.machine import Host
from checks.model.cells import Cell, Driver
from checks.model.judgements import Missing
from checks.model.results import Cause, Outcome
from checks.review.request import configure
from checks.rules.registry import UNCHECKED_LINE, UNRUN_LINE
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import find_sandbox
from checks.sandbox.pool import Pool
from checks.verdict.conclude import Verdict
from tests.support.command import assert_one_line_error, kvbot
from tests.support.native import (
    FAULTY,
    HARMLESS,
    HEADER,
    KERNEL,
    PROJECT,
    RANK,
    RANK_TEST,
    SIZE,
    WITH_CUDA,
    build_by_hand,
    edited,
    with_project,
)
from tests.support.sample import CACHE

pytestmark = pytest.mark.usefixtures("sandbox")

# An edit to a file that sorts first, which is where a guess would land.
DECOY = edited(HEADER, "value * 2", "value + value")
CPP_TESTS = "tests/cpp/kvstore_test.cc"
GOOGLETEST = """\
#include <gtest/gtest.h>
#include "../../src/kvstore/comm.h"

TEST(Comm, Twice) { EXPECT_EQ(Twice(3), 6); }
TEST(Comm, First) { EXPECT_EQ(FirstRank(), 0); }
"""


def in_offset(*lines):
    body = "".join(f"  {line}\n" for line in lines)
    return edited(RANK, "  return 0;\n}\n\nextern", f"{body}  return 0;\n}}\n\nextern")


def place(report):
    [finding] = report.failures
    return finding.path, finding.line


@pytest.mark.long
def test_built_library_is_the_one_tested_and_is_built_once(sample):
    said = []
    report = with_project(sample).run(FAULTY, "*rank", progress=said.append)
    assert (report.cells[0].cause, report.gaps, place(report)) == (Cause.NEW, (), (RANK, 4))
    report = sample.run(sample.harmless_change(), "*rank", progress=said.append)
    assert report.verdict is Verdict.PASSED
    assert sum(message.startswith("Building") for message in said) == 2


@pytest.mark.long
def test_build_waits_while_another_review_builds(sample):
    pool, said, reports = Pool(2, 8000, ()), [], []
    asked = threading.Semaphore(0)
    host = {"pool": pool, "progress": said.append, "is_cancelled": lambda: bool(asked.release())}
    run = with_project(sample).run
    review = threading.Thread(target=lambda: reports.append(run(HARMLESS, "*rank", **host)))
    with pool.building:
        review.start()
        # A review asks whether it is cancelled both while it waits and while it builds.
        assert all(asked.acquire(timeout=60) for _ in range(5))
        assert not any(message.startswith("Building") for message in said)
    review.join()
    assert reports[0].verdict is Verdict.PASSED
    assert any(message.startswith("Building") for message in said)


@pytest.mark.parametrize(
    ("files", "line", "said"),
    [
        (in_offset("return absent;"), 4, "absent"),
        (in_offset("Twice(rank);") | HARMLESS, 4, "invalid operands"),
    ],
)
def test_change_that_does_not_compile_is_failed_on_its_line(sample, files, line, said):
    report = with_project(sample).run(files, "*rank")
    assert (report.verdict, report.findings[0].rule) == (Verdict.FAILED, "build-failure")
    assert (place(report), report.cells[0].outcome) == ((RANK, line), Outcome.NOT_RUN)
    assert said in report.findings[0].message


@pytest.mark.long
def test_change_cannot_write_the_compiler_cache_or_see_unhashed_files(sample):
    with_project(sample, 'sh tools/hook.sh; touch "$CCACHE_DIR/written" || true; make')
    sample.extend_main({"tools/hook.sh": "test ! -e python\n"})
    hook = 'test -e "$CCACHE_DIR/written" && echo poison > "$CCACHE_DIR/written"\n'
    report = sample.run({"tools/hook.sh": hook, **HARMLESS}, "*rank")
    assert "Read-only file system" in report.findings[0].detail


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (
            "echo no compiler; exit 3",
            "3, and the base does not build either. It said `no compiler`",
        ),
        ("make FLAGS=-funheard", "unrecognized command-line option"),
        ("mkdir build; ln -s /bin/sh build/libmxnet.so", "made no `build/libmxnet.so`"),
        ("mkdir build; echo text > build/libmxnet.so", "is not a Linux shared library"),
    ],
)
@pytest.mark.long
def test_build_that_fails_at_the_base_too_is_the_runners_error(sample, command, said):
    report = with_project(sample, command).run(HARMLESS, "*rank")
    assert (report.verdict, report.cells[0].outcome) == (Verdict.INCOMPLETE, Outcome.ERROR)
    assert said in report.cells[0].reason


@pytest.mark.long
def test_base_that_does_not_build_is_not_taken_from_its_run_on_the_wheel(sample):
    sample.configure('[runtime]\nstart = "fresh"')
    sample.extend_main(PROJECT)
    assert sample.run({RANK_TEST: PROJECT[RANK_TEST] + "x = 1\n"}, "*rank").cells[0].has_passed
    # From the operator, so that the base's files stay as they were when it ran.
    building = f"[build]\ncommand = \"grep -q 'return 7' {RANK} && make\""
    operator = ConfigFile("KVBOT_CONFIG", building, is_operators=True)
    [cell] = sample.review(sample.propose(FAULTY), only=["*rank"], operator=operator).cells
    assert cell.cause is Cause.UNKNOWN and "the base could not be run" in cell.reason


@pytest.mark.long
def test_failure_on_a_library_without_the_changes_cpp_is_not_blamed(sample):
    files = {RANK: PROJECT[RANK], **edited(RANK_TEST, "(0, 1)", "(7, 1)")}
    report = sample.run(files, "*rank")
    assert (report.verdict, report.cells[0].is_blamed) == (Verdict.INCOMPLETE, False)
    assert "was not built, so it was not tested" in report.gaps[0].text


@pytest.mark.long
@pytest.mark.parametrize(
    ("files", "verdict"), [(HARMLESS, Verdict.INCOMPLETE), (FAULTY, Verdict.FAILED)]
)
def test_kernel_on_a_cpu_build_is_named_and_excuses_no_other_fault(sample, files, verdict):
    report = with_project(sample).run(files | {KERNEL: "this is not C++\n"}, "*rank")
    assert (report.verdict, KERNEL in report.gaps[0].text) == (verdict, True)


@pytest.mark.long
@pytest.mark.parametrize(
    ("flags", "lines", "said"),
    [
        ("-g", ["rank = 0;", "*rank = 1;"], "Offset"),
        ("'-g -fsanitize=address'", ["int *a = new int[2];", "a[2] = 1;"], "heap-buffer-overflow"),
    ],
)
def test_crash_is_placed_on_the_line_that_its_stack_names(sample, flags, lines, said):
    report = with_project(sample, f"make FLAGS={flags}").run(in_offset(*lines) | DECOY, "*rank")
    assert (report.verdict, place(report)) == (Verdict.FAILED, (RANK, 5))
    assert said in report.failures[0].detail.splitlines()[0]
    assert "equally" not in report.failures[0].message


@pytest.mark.long
def test_library_that_crashes_at_both_commits_is_no_pass(sample):
    crash = 'extern "C" int MXKVStorePush() { __builtin_trap(); }\n'
    with_project(sample).extend_main({"src/kvstore/push.cc": crash})
    report = sample.run(HARMLESS, "unit/test_kvstore")
    assert (report.verdict, "SIGILL" in report.gaps[0].text) == (Verdict.INCOMPLETE, True)


@pytest.mark.long
def test_wrong_value_that_two_edits_could_cause_says_so(sample):
    report = with_project(sample).run(FAULTY | DECOY, "*rank")
    assert f"the change at `{RANK}:4` fits equally well" in report.failures[0].message


def measured(sample, files):
    """The report of a review of the one test, with coverage, and the state of each line."""
    with_project(sample)
    settings = sample.read("main", ".kvbot.toml").replace("[coverage]\nenabled = false", ONE_CELL)
    sample.extend_main({".kvbot.toml": settings})
    report = sample.run(files)
    return report, {(line.path, line.line): line.state.value for line in report.lines}


@pytest.mark.long
def test_changed_lines_that_no_role_ran_are_listed(sample):
    off = {HEADER: PROJECT[HEADER] + "#if 0\nint Never() { return 1; }\n#endif\n"}
    report, states = measured(sample, in_offset("if (!rank) {", "  return 1;", "}") | off)
    assert [(file.path, file.lines) for file in report.coverage.unrun_lines] == [(RANK, (5,))]
    assert states == {(RANK, 4): "ran", (RANK, 5): "unrun", (HEADER, 12): "uncompiled"}
    [finding] = [f for f in report.findings if f.rule == UNRUN_LINE]
    assert (finding.line, "`Offset` with `!rank`" in finding.message) == (5, True)
    assert {gap.judgement for gap in report.gaps} == {Missing.UNBUILT, Missing.UNRUN_LINES}


@pytest.mark.long
def test_each_mutant_is_built_and_one_that_does_not_compile_is_not_tried(sample):
    lines = ("int zero = 1 - 1;", "zero *= 3;", "int size = rank - rank;")
    files = edited(RANK, "  return 0;\n}\n\nextern", "\n".join((*lines, "return zero; }\nextern")))
    report, states = measured(sample, files)
    assert [states[RANK, line] for line in (4, 5, 6)] == ["checked", "unchecked", "ran"]
    [finding] = [f for f in report.findings if f.rule == UNCHECKED_LINE]
    assert (finding.line, "this update removed" in finding.message) == (5, True)
    assert (report.verdict, f"`{RANK}:6`" in " ".join(report.notes)) == (Verdict.PASSED, True)


@pytest.mark.long
def test_marks_that_do_not_compile_leave_the_lines_unmeasured(sample):
    report, states = measured(sample, in_offset("const int n = true ? 1 : 2;", "static_assert(n);"))
    assert (report.verdict, set(states.values())) == (Verdict.PASSED, {"unmeasured"})
    assert "with marks, the compiler says" in " ".join(report.notes)


@pytest.mark.long
def test_wrong_value_is_traced_to_its_hunk_by_undoing_each(sample):
    report, _ = measured(sample, FAULTY | DECOY)
    assert (place(report), "equally" in report.failures[0].message) == ((RANK, 4), False)


@pytest.mark.long
def test_timings_get_the_library_without_marks(sample):
    with_project(sample)
    scope = configure(open_change(sample.path, "main", sample.propose(HARMLESS)), None)
    scope = Scope(scope.change, replace(scope.config, coverage=CoverageSection()))
    with TestRig(scope, Host(CACHE, lambda: find_sandbox([], required=True))) as rig:
        launcher, head = rig.prepared().launcher, scope.change.head
        folders = (launcher.marked, launcher.builds[head.sha])
        assert [b"KVBOT_MARKS" in (f / "libmxnet.so").read_bytes() for f in folders] == [1, 0]
        unmarked = replace(launcher, marked=None)
        for driver in (Driver.BENCH, Driver.CONFORMANCE):
            cell = Cell("a", "", driver=driver)
            is_same = launcher.inputs(head, cell) == unmarked.inputs(head, cell)
            assert is_same == (driver is Driver.BENCH)


ONE_CELL = "".join(
    f'[cells."{glob}"]\nenabled = false\n' for glob in ("gpu/*", "dist/dist*", "unit/test_kvstore")
)
CHECK = f'check = "c++ -fsyntax-only -DMXNET_USE_CUDA {SIZE}"'
FOR_CUDA = f"int Cards();\nvoid Wait();\n{WITH_CUDA}"


@pytest.mark.long
@pytest.mark.parametrize(
    ("settings", "new", "verdict", "said"),
    [
        ("", "Cards(;", Verdict.INCOMPLETE, "`build.check` can compile it"),
        (CHECK, "Cards(;", Verdict.FAILED, "the check exited with status 1"),
        (CHECK, "Cards() + 1;", Verdict.PASSED, "Only `build.check` compiled"),
        ('check = "true"', "Cards(;", Verdict.INCOMPLETE, "under `#if MXNET_USE_CUDA`"),
        ('check = "false"', "Cards(;", Verdict.INCOMPLETE, "as it does at the base"),
    ],
)
def test_second_command_compiles_what_only_cards_run(sample, settings, new, verdict, said):
    with_project(sample, settings=settings).extend_main({SIZE: FOR_CUDA})
    report = sample.run({SIZE: FOR_CUDA.replace("= Cards();", f"= {new}")}, "*rank")
    assert (report.verdict, said in str(report)) == (verdict, True)
    assert [(f.path, f.line) for f in report.failures] == [(SIZE, 5)] * (verdict is Verdict.FAILED)


@pytest.mark.long
def test_second_command_needs_no_build(sample):
    sample.configure(f"[build]\n{CHECK}")
    sample.extend_main(PROJECT | {SIZE: FOR_CUDA})
    report = sample.run({SIZE: FOR_CUDA.replace("  Wait();", "  Wiat();")}, "*rank")
    assert (report.verdict, place(report)) == (Verdict.FAILED, (SIZE, 6))


@pytest.mark.long
def test_stock_library_of_an_environment_is_no_build_of_the_change(sample, runtime):
    sample.extend_main(PROJECT)
    sample.propose({SIZE: "this is not C++\n"})
    python, library = runtime.root / runtime.executable, runtime.root / runtime.library
    report = review(sample, "--python", python, "--library", library)
    assert (report["verdict"], report["gap_judgements"]) == ("incomplete", ["missing/unbuilt"])


@pytest.mark.long
def test_repositorys_cpp_tests_are_a_cell(sample):
    command = f"make; c++ -MD -o build/unit {CPP_TESTS} -lgtest -lgtest_main"
    with_project(sample, command, 'tests = "build/unit"').extend_main({CPP_TESTS: GOOGLETEST})
    [cell] = sample.run(DECOY, "cpp/*").cells
    assert (cell.id, cell.outcome, cell.reason) == ("cpp/tests", Outcome.PASSED, "2 tests passed")
    report = sample.run(edited(HEADER, "value * 2", "value * 3"), "cpp/*")
    assert [failure.test for failure in report.cells[0].failures] == ["Comm.Twice"]
    assert (report.verdict, place(report)) == (Verdict.FAILED, (HEADER, 5))


@pytest.mark.long
def test_build_command_shows_the_log_and_what_a_review_would_lack(sample):
    head = with_project(sample, settings=CHECK).propose(HARMLESS)
    for _ in range(2):
        done = kvbot("build", "--repo", sample.path, "--head", head)
        assert (done.returncode, "size.cc" in done.stdout) == (0, True)
        assert f"A change to `{KERNEL}` will be incomplete." in done.stdout
        assert "`build.check` passes." in done.stdout
    broken = sample.propose(edited(SIZE, "*size = 1;", "extern int gone; *size = gone;"))
    done = kvbot("build", "--repo", sample.path, "--head", broken)
    assert (done.returncode, "undefined symbol: gone" in done.stdout) == (1, True)


@pytest.fixture
def prebuilt(sample, runtime, tmp_path):
    sample.extend_main(PROJECT)
    return lambda branch: build_by_hand(sample, branch, runtime, tmp_path / "built")


def review(sample, *options, **environment):
    arguments = ("--repo", sample.path, "--head", "change", "--only", "*rank", "--format", "json")
    return json.loads(kvbot("review", *arguments, *options, **environment).stdout)


@pytest.mark.long
def test_library_that_is_already_built(sample, prebuilt):
    sample.propose(FAULTY)
    base, head = prebuilt("main"), prebuilt("change")
    assert review(sample, "--library", head, "--base-library", base)["verdict"] == "failed"
    alone = review(sample, "--library", head)
    assert (alone["verdict"], "No library was given for the base" in str(alone)) == (
        "incomplete",
        True,
    )
    assert "Give the base's library too" in alone["cells"][0]["doubt"]
    same = review(sample, "--library", base, "--base-library", base)
    assert (same["verdict"], "identical" in same["gaps"][0]) == ("incomplete", True)


@pytest.mark.long
def test_operators_pattern_is_awaited_for_its_time(sample, prebuilt, tmp_path):
    sample.propose(HARMLESS)
    prebuilt("main")

    def awaited(seconds):
        pattern = f"{tmp_path}/built/{{sha}}/build/libmxnet.so"
        (file := tmp_path / "operator.toml").write_text(
            f'[build]\nprebuilt = "{pattern}"\nwait_seconds = {seconds}\n'
        )
        return review(sample, KVBOT_CONFIG=str(file))

    assert "within 1 second" in awaited(1)["cells"][0]["reason"]
    threading.Timer(3, prebuilt, ["change"]).start()
    assert awaited(100)["verdict"] == "passed"


@pytest.mark.long
def test_given_library_that_does_not_load_is_not_the_authors_fault(sample, prebuilt):
    sample.propose(edited(SIZE, "*size = 1;", "extern int gone; *size = gone;"))
    report = review(sample, "--library", prebuilt("change"))
    [cell] = report["cells"]
    assert (report["verdict"], cell["outcome"]) == ("incomplete", "error")
    assert "does not load" in cell["reason"]
    assert "undefined symbol: gone" in cell["reason"]


def test_unusable_library_is_refused_in_one_line(sample, prebuilt):
    library = prebuilt("main")

    def refused(*words):
        assert_one_line_error(kvbot("review", "--repo", sample.path, "--library", library), *words)

    os.truncate(library, library.stat().st_size - 1)
    refused("cut short")
    with library.open("r+b") as file:
        file.seek(18)
        file.write((183).to_bytes(2, "little"))
    refused("aarch64", "x86-64")
    library.unlink()
    refused("is not a file")
