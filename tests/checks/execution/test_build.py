"""The build hook, with a real compiler and a small library that links to the wheel's."""

import json
import uuid

import pytest

from checks.model import Cause, Outcome, Verdict
from tests.support.native import BUILD, SOURCE

pytestmark = pytest.mark.usefixtures("sandbox")

RANK = "int MXKVStoreGetRank(void *store, int *rank) {{\n  *rank = {};\n  return 0;\n}}\n"
TEST = "import mxnet\ndef test_rank():\n    assert mxnet.kv.create().rank == 0\n"


@pytest.fixture
def native(sample):
    def with_command(command=BUILD):
        sample.configure(f"[build]\ncommand = {json.dumps(f'{command}: {uuid.uuid4()}')}")
        sample.extend_main({SOURCE: RANK.format(0), "tests/test_kvstore_rank.py": TEST})
        return sample

    return with_command


@pytest.mark.long
def test_built_library_is_the_one_tested_and_is_built_once(native):
    sample, said = native(), []
    report = sample.run({SOURCE: RANK.format(7)}, "*rank", progress=said.append)
    assert (report.cells[0].cause, report.gaps) == (Cause.NEW, ())
    assert (report.findings[0].path, report.findings[0].line) == (SOURCE, 2)
    assert (
        sample.run(sample.harmless_change(), "*rank", progress=said.append).verdict
        is Verdict.PASSED
    )
    assert sum(message.startswith("Building") for message in said) == 2


def test_change_that_does_not_compile_is_failed_on_its_line(native):
    report = native().run({SOURCE: RANK.format("absent")}, "*rank")
    finding = report.findings[0]
    assert (report.verdict, finding.rule, finding.line) == (Verdict.FAILED, "build-failure", 2)
    assert "absent" in finding.message
    assert report.cells[0].outcome is Outcome.NOT_RUN


def test_change_cannot_write_the_compiler_cache_or_see_unhashed_files(native):
    sample = native(f"sh tools/hook.sh\n{BUILD}")
    sample.extend_main({"tools/hook.sh": "test ! -e python\n"})
    hook = 'test -e "$CCACHE_DIR/written" && echo poison > "$CCACHE_DIR/written"\n'
    report = sample.run({"tools/hook.sh": hook, SOURCE: RANK.format("0 + 0")}, "*rank")
    assert "Read-only file system" in report.findings[0].detail


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo no compiler; exit 3\n", "status 3, and the base does not build either. no compiler"),
        ("mkdir build; ln -s /bin/sh build/libmxnet.so\n", "made no `build/libmxnet.so`"),
    ],
)
def test_build_that_fails_at_the_base_too_is_the_runners_error(native, command, said):
    report = native(command).run({SOURCE: RANK.format(1)}, "*rank")
    assert (report.verdict, report.cells[0].outcome) == (Verdict.INCOMPLETE, Outcome.ERROR)
    assert said in report.cells[0].reason


def test_failure_on_a_library_without_the_changes_cpp_is_not_blamed(sample):
    files = {SOURCE: RANK.format(0), "tests/test_kvstore_rank.py": TEST.replace("== 0", "== 7")}
    report = sample.run(files, "*rank")
    assert (report.verdict, report.cells[0].is_blamed) == (Verdict.INCOMPLETE, False)
    assert "was not built, so it was not tested" in report.gaps[0]
