"""The life of one comment, as a guess is measured over several pushes."""

from dataclasses import replace

from bot.github.commentplan import plan_inline
from bot.github.repository import Comment
from checks.model.behaviours import CoverageMap
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.judgements import Waiting
from checks.verdict.report import Report
from tests.support.results import passed, unrun

GUESS = Finding("guess", Category.COVERAGE, Level.WARNING, "a.py", 3, "Perhaps.", in_diff=True)
MEASURED = replace(
    GUESS,
    rule="fact",
    message="Surely.",
    replacement="the test",
    evidence=Basis.MEASURED,
    replaces=GUESS.fingerprint,
)
WAITING = (unrun("unit/a", Waiting.RUNNER),)
PASSED = (passed("unit/a"),)


def after(comment, findings, cells, coverage=None):
    plan = plan_inline(Report("b", "h", True, findings, cells, coverage=coverage), 9, [comment])
    assert not plan.new
    return replace(comment, body=plan.edits[0].body) if plan.edits else comment


def test_measurement_replaces_the_guess_and_only_measurement_clears_it():
    [posted] = plan_inline(Report("b", "h", True, (GUESS,), WAITING), 9, []).new.values()
    assert "static guess" in posted.body
    guessed = Comment(1, posted.body, "a.py", 3)

    measured = after(guessed, (MEASURED,), PASSED, CoverageMap())
    assert "Surely" in measured.body and "· measured" in measured.body
    assert "```suggestion" in measured.body
    assert "suggestion" not in after(replace(guessed, line=7), (MEASURED,), PASSED).body

    assert after(measured, (GUESS,), WAITING) == after(measured, (), WAITING) == measured
    assert after(measured, (), PASSED, CoverageMap(conclusive=False)) == measured
    assert after(measured, (GUESS,), PASSED) == guessed
    assert "Fixed in" in after(measured, (), PASSED, CoverageMap()).body
