import pytest

from checks.model import Cause, CellResult, Failure, Level, Outcome
from checks.triage.findings import failure_findings

KVSTORE = "python/mxnet/kvstore/kvstore.py"
BEFORE = """\
def _flatten(values):
    return values

class KVStore:
    def push(self, key, value):
        value = _flatten(value)
        send(key, value)

    def pull(self, key):
        check(key)
        return receive(key)
"""
HELPER, PUSH, PULL = ("return values", "return values[:1]"), ("send(k", "post(k"), ("ive(", "ived(")


@pytest.fixture
def findings(empty):
    empty.extend_main({"python/mxnet/__init__.py": "", KVSTORE: BEFORE})

    def find(edits, *cells):
        text = BEFORE
        for edit in edits:
            text = text.replace(*edit)
        return list(failure_findings(empty.scope({KVSTORE: text}), cells))

    return find


def failed(*failures, cell="unit/a", **fields):
    return CellResult(cell, Outcome.FAILED, **{"cause": Cause.NEW} | fields, failures=failures)


def failure(test="test_a", lines=(), operations=()):
    frames = tuple((KVSTORE, line) for line in lines)
    return Failure(test, "Wrong", f"Wrong|{test}", frames=frames, operations=operations)


@pytest.mark.parametrize(
    ("edits", "evidence", "line"),
    [
        ([HELPER, PUSH, PULL], {"lines": [11]}, 11),
        ([HELPER, PUSH, PULL], {"lines": [10]}, 11),
        ([PUSH, PULL], {"operations": ("pull",)}, 11),
        ([("check(key)", "check(key, 1)"), HELPER], {"operations": ("push",)}, 2),
        ([("        check(key)\n", "")], {}, 9),
        ([PULL], {}, 11),
    ],
)
def test_finding_sits_on_the_nearest_changed_line(findings, edits, evidence, line):
    [finding] = findings(edits, failed(failure(**evidence)))
    assert (finding.path, finding.line, finding.in_diff) == (KVSTORE, line, True)


def test_failures_that_one_edit_explains_are_one_finding(findings):
    both, only_pull = failure("test_a", operations=("push", "pull")), failure("test_b", lines=[11])
    [finding] = findings([PUSH, PULL], failed(both), failed(only_pull, cell="dist/b"))
    assert finding.line == 11
    assert "2 tests in `dist/b` and `unit/a` fail" in finding.message


def test_two_causes_are_two_findings(findings):
    found = findings([PUSH, PULL], failed(failure(lines=[7]), failure("test_b", lines=[11])))
    assert [finding.line for finding in found] == [7, 11]
    assert len({finding.fingerprint for finding in found}) == 2


def test_doubted_failure_warns_and_an_old_one_is_silent(findings):
    [finding] = findings([PULL], failed(failure(), cause=Cause.UNKNOWN, doubt="no C++ was built"))
    assert finding.level is Level.WARNING
    assert "may not be this change's fault: no C++ was built." in finding.message
    assert findings([PULL], failed(failure(), cause=Cause.PREEXISTING)) == []
