import pytest
from hypothesis import given

from checks.model.failures import Failure
from checks.model.judgements import Excused, Missing
from checks.render.cards import render_trial, verdict_of
from checks.verdict.conclude import Verdict
from checks.verdict.health import Health
from tests.support.hostile import HOSTILE
from tests.support.results import failed, passed, unrun


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        ([passed()], Verdict.PASSED),
        ([passed(), failed(judgement=Excused.OLD_FAILURE)], Verdict.FAILED),
        ([passed(), unrun(judgement=Missing.EMULATED)], Verdict.INCOMPLETE),
        ([], Verdict.INCOMPLETE),
    ],
)
def test_only_passes_on_cards_pass_the_trial(results, verdict):
    assert verdict_of([Health(result) for result in results]) is verdict


@given(HOSTILE)
def test_report_has_one_row_and_the_failure_whatever_their_text(text):
    red = failed("gpu/a", reason=text, failures=(Failure(text, "Wrong", "", detail="The trace"),))
    report = render_trial({"System": text}, "A card", [Health(red)])
    assert [line.split(" | ")[1] for line in report.splitlines() if line[:3] == "| `"] == ["failed"]
    assert "The trace" in report and "<!--" not in report
