from dataclasses import replace

import pytest

from bot.github.commentplan import plan_inline
from bot.github.repository import Comment
from checks.failures.findings import failure_findings
from checks.failures.repeats import with_each_test_once
from checks.model.behaviours import GeneratedTest
from checks.model.failures import Failure
from checks.model.findings import Category, Finding, Level
from checks.model.judgements import Excused, Missing
from checks.verdict.report import Report
from tests.support import results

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
    return results.failed(cell, failures=failures, **fields)


def failure(test="test_a", lines=(), operations=()):
    frames = tuple((KVSTORE, line) for line in lines)
    return Failure(
        test,
        "Wrong",
        f"Wrong|{test}",
        frames=frames,
        operations=operations,
        error_type="Wrong",
        error_pattern=test,
    )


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
    [finding] = findings(
        [PULL], failed(failure(), judgement=Missing.UNKNOWN_CAUSE, doubt="no C++ was built")
    )
    assert finding.level is Level.WARNING
    assert "may not be this change's fault: no C++ was built." in finding.message
    assert findings([PULL], failed(failure(), judgement=Excused.OLD_FAILURE)) == []


TWO_BLOCKS = (
    "        send(k",
    "        if a:\n            key = key.name\n"
    "        if b:\n            value = value[1]\n        send(k",
)


def raised(kind, *lines):
    frames = tuple((KVSTORE, line) for line in lines)
    words = "" if kind == "AssertionError" else kind
    return Failure(
        f"{kind}{lines}",
        kind,
        f"{kind}|{words}",
        frames=frames,
        operations=("push",),
        error_type=kind,
        error_pattern=words,
    )


@pytest.mark.parametrize(
    ("failures", "lines"),
    [
        ([raised("IndexError", 10), raised("AttributeError", 8)], [8, 10]),
        ([raised("AttributeError", 8), raised("AssertionError")], [8, 9]),
        ([raised("AttributeError", 8), raised("TypeError", 11)], [8, 10]),
        ([raised("NameError", 8), raised("NameError", 10)], [8]),
        ([raised("IndexError", 10), raised("TypeError", 10), raised("KeyError", 11)], [10]),
        ([raised("IndexError", 10), raised("MXNetError")], [10]),
    ],
)
def test_errors_in_one_function_are_apart_if_words_and_lines_differ(findings, failures, lines):
    found = findings([TWO_BLOCKS], failed(*failures))
    assert [finding.line for finding in found] == lines
    assert len({finding.fingerprint for finding in found}) == len(lines)
    assert found[0].identity == "in push"


def test_one_block_that_both_raises_and_gives_wrong_values_is_one_finding(findings):
    block = ("        send(k", "        if b:\n            value = value[1]\n        send(k")
    [finding] = findings([block], failed(raised("AssertionError"), raised("IndexError", 8)))
    assert finding.line == 8


def test_the_second_error_keeps_its_comment_once_the_first_is_mended(findings):
    def planned(posted, *failures):
        cell = failed(*failures)
        report = Report("b", "h", True, tuple(findings([TWO_BLOCKS], cell)), (cell,))
        return plan_inline(report, 9, posted)

    first, second = raised("AttributeError", 8), raised("IndexError", 10)
    new = planned([], first, second).new.values()
    posted = [Comment(n, c.body, c.path, c.line) for n, c in enumerate(new)]
    assert [comment.line for comment in posted] == [8, 10]
    later = planned(posted, second)
    assert not later.new and all(edit.id == 1 for edit in later.edits)


def test_a_generated_test_joins_the_failure_of_its_cause_and_is_shown_once(empty):
    empty.extend_main({"python/mxnet/__init__.py": "", KVSTORE: BEFORE})
    scope = empty.scope({KVSTORE: BEFORE.replace(*PUSH).replace(*PULL)})
    test = GeneratedTest("tests/test_kvstore.py", "test_new", "def test_new():\n    pass\n")
    warning = Finding("gap", Category.COVERAGE, Level.WARNING, KVSTORE, 7, "No.", "diff", test=test)
    bug = replace(warning, rule="bug", category=Category.FAILURE, failure=failure(lines=[11]))

    [merged] = failure_findings(scope, [failed(failure(lines=[11]))], [warning, bug])
    assert (merged.rule, merged.line, merged.test) == ("test-failure", 11, test)
    assert bug.fingerprint in merged.aliases
    once = with_each_test_once(Report("b", "h", True, (merged, warning)))
    assert [(f.test, f.patch) for f in once.findings] == [(test, "diff"), (None, "diff")]

    apart = failure_findings(scope, [failed(failure(lines=[7]))], [bug])
    assert [(f.rule, f.line) for f in apart] == [("test-failure", 7), ("bug", 11)]
