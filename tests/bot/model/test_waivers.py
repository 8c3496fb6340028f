from dataclasses import replace

import pytest

from bot.github.checkplan import Conclusion, plan_checks, waivers
from bot.model.commands import GPU, REVIEW, TESTS, Verb
from bot.model.rulings import Ruling
from bot.model.runs import PullRequest, Run, RunStatus
from bot.model.waivers import carried_over
from checks.model.failures import Failure
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.judgements import Failed, Gap, Missing, Waiting
from checks.model.lines import ChangedLine, LineState
from checks.verdict.report import Report
from tests.support.results import WRONG, failed, passed, unrun

PULL = PullRequest("a/b", 7, "a" * 40, "main", "author")
ENTRY = PullRequest("a/b", -1, "b" * 40, "main", "", queued=7)
ERROR = Finding("key-misuse", Category.API, Level.ERROR, "a.py", 1, "Wrong.")
RED = Finding("test-failure", Category.FAILURE, Level.ERROR, "a.py", 1, "", evidence=Basis.MEASURED)
UNRUN = replace(RED, rule="unrun-line", category=Category.COVERAGE, level=Level.WARNING)
LINE = ChangedLine("a.py", 1, LineState.UNRUN, "x = 1")


def report(*cells, **fields):
    return Report("a", "b", True, cells=(passed("unit/ok"), *cells), **fields)


def gap(judgement, *paths, text="A gap.", **fields):
    return report(gaps=(Gap(judgement, text, paths),), **fields)


def lines(*findings, **fields):
    return gap(Missing.UNRUN_LINES, findings=findings, **fields)


def waived(report, check=TESTS, number=7):
    ruling = Ruling(Verb.OVERRIDE, check, "maintainer", "Known", number)
    run = Run("run", replace(PULL, number=number), None, True, stage=RunStatus.DONE, report=report)
    return replace(run, rulings=(ruling,))


def entry(report, *pulls, stage=RunStatus.DONE):
    rulings = tuple(ruling for runs in pulls for ruling in carried_over(runs))
    return Run("entry", ENTRY, None, True, stage=stage, report=report, rulings=rulings)


def shown(run, name=TESTS):
    return next(check for check in plan_checks(run) if check.name == name)


@pytest.mark.parametrize(
    ("check", "before", "after"),
    [
        (TESTS, report(failed()), report(failed(failures=(replace(WRONG, line=9),)))),
        (TESTS, report(failed()), report(failed(judgement=Failed.INTERMITTENT))),
        (TESTS, report(failed(), failed("unit/b")), report(failed())),
        (
            TESTS,
            report(failed(), findings=(RED,)),
            report(failed(), findings=(replace(RED, path="b.py"),)),
        ),
        (TESTS, gap(Missing.UNRUN_CODE, "a"), gap(Missing.UNRUN_CODE, "a", text="Other words.")),
        (TESTS, lines(UNRUN), lines(replace(UNRUN, line=9, message="Line 9."))),
        (TESTS, lines(lines=(LINE,)), lines(lines=(replace(LINE, line=9),))),
        (GPU, report(unrun("gpu/a")), report(unrun("gpu/a", reason="Other words."))),
        (REVIEW, report(findings=(ERROR,)), report(findings=(replace(ERROR, line=9),))),
    ],
)
def test_waiver_carries_for_the_same_gaps_and_failures(check, before, after):
    run = entry(after, [waived(before, check)])
    assert shown(run, check).conclusion is Conclusion.NEUTRAL
    assert "pull request 7" in shown(run, check).summary and len(waivers(run)) == 1


@pytest.mark.parametrize(
    ("check", "before", "after"),
    [
        (TESTS, report(failed()), report(failed(), failed("unit/b"))),
        (TESTS, report(failed()), report(failed(failures=(WRONG, replace(WRONG, test="test_b"))))),
        (TESTS, report(failed()), report(failed(failures=(Failure("test_a", "", "Other"),)))),
        (TESTS, report(unrun()), report(failed())),
        (TESTS, report(unrun()), report(unrun(judgement=Missing.RUNNER_ERROR))),
        (TESTS, report(unrun(judgement=Waiting.APPROVAL)), report(failed())),
        (TESTS, report(unrun(gone=("a",))), report(unrun(gone=("a", "b")))),
        (TESTS, report(unrun(skipped=("a",))), report(unrun(skipped=("b",)))),
        (TESTS, gap(Missing.UNRUN_CODE, "a"), gap(Missing.UNRUN_CODE, "b")),
        (TESTS, gap(Missing.UNBUILT, unbuilt=("a",)), gap(Missing.UNBUILT, unbuilt=("a", "b"))),
        (TESTS, lines(UNRUN), lines(UNRUN, replace(UNRUN, identity="another"))),
        (TESTS, lines(lines=(LINE,)), lines(lines=(LINE, replace(LINE, line=2)))),
        (TESTS, lines(), lines(lines=(replace(LINE, state=LineState.ELSEWHERE),))),
        (
            TESTS,
            gap(Missing.UNBUILT),
            gap(Missing.UNBUILT, lines=(replace(LINE, state=LineState.UNCOMPILED),)),
        ),
        (GPU, gap(Missing.UNRUN_ON_CARDS), gap(Missing.UNRUN_ON_CARDS, lines=(LINE,))),
        (GPU, report(unrun("gpu/a")), report(failed("gpu/a"))),
        (REVIEW, report(findings=(ERROR,)), report(findings=(replace(ERROR, path="b.py"),))),
    ],
)
def test_waiver_does_not_carry_for_a_new_one(check, before, after):
    run = entry(after, [waived(before, check)])
    assert shown(run, check).conclusion in (Conclusion.FAILURE, Conclusion.ACTION_REQUIRED)
    assert "override the check again" in shown(run, check).summary and not waivers(run)


def test_entry_that_passes_or_still_runs_is_not_waived():
    pull = [waived(report(unrun(judgement=Waiting.RUNNER)))]
    assert shown(entry(report(), pull)).conclusion is Conclusion.SUCCESS
    assert shown(entry(pull[0].report, pull, stage=RunStatus.TESTING)).conclusion is None


def test_waiver_covers_nothing_that_a_later_run_found_until_it_is_given_again():
    first, worse = waived(report(failed())), report(failed(), failed("unit/b"))
    later = replace(first, report=worse)
    assert shown(entry(worse, [first, later])).conclusion is Conclusion.FAILURE
    again = replace(later, rulings=(*first.rulings, replace(first.rulings[0], comment_id=99)))
    assert shown(entry(worse, [first, again])).conclusion is Conclusion.NEUTRAL


def test_entry_rests_on_the_rulings_of_all_its_pull_requests():
    ahead, own = waived(report(failed("unit/b")), number=6), waived(report(failed()))
    dismissal = Ruling(Verb.DISMISS, ERROR.fingerprint, "maintainer", "No", 1)
    own = replace(own, rulings=(*own.rulings, dismissal))
    run = entry(report(failed(), failed("unit/b"), findings=(ERROR,)), [ahead], [own])
    assert shown(run).conclusion is Conclusion.NEUTRAL
    assert shown(run, REVIEW).conclusion is Conclusion.SUCCESS


@pytest.mark.parametrize(
    ("before", "after", "conclusion"),
    [
        (report(failed()), report(failed()), Conclusion.NEUTRAL),
        (report(failed()), report(failed(), failed("unit/b")), Conclusion.FAILURE),
        (report(), report(failed()), Conclusion.FAILURE),
    ],
)
def test_retests_keep_a_waiver_only_for_what_it_was_given_for(before, after, conclusion):
    runs = [waived(before)]
    for _ in range(2):
        rulings = tuple(carried_over(runs))
        runs.append(replace(runs[0], report=after, rulings=rulings, is_retest=True))
        assert shown(runs[-1]).conclusion is conclusion
    assert shown(entry(after, runs)).conclusion is conclusion
    again = replace(runs[-1], rulings=(*rulings, replace(runs[0].rulings[0], comment_id=99)))
    assert shown(again).conclusion is Conclusion.NEUTRAL
