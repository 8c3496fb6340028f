from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from checks.model.failures import Failure
from checks.model.results import Cause, CellResult, Outcome
from checks.render.junit import render_junit
from checks.verdict.report import Report


def parsed(*cells, gaps=()):
    return ElementTree.fromstring(render_junit(Report("a", "b", True, (), cells, gaps)).encode())


def test_nothing_that_did_not_run_reads_as_green():
    root = parsed(
        CellResult("unit/passed", Outcome.PASSED),
        CellResult("unit/new", Outcome.FAILED, Cause.NEW),
        CellResult("unit/old", Outcome.HUNG, Cause.PREEXISTING),
        CellResult("gpu/emulated", Outcome.NOT_RUN, emulated=True),
        CellResult("dist/optional", Outcome.NOT_RUN, required=False),
        gaps=("No C++ was built.",),
    )
    tags = [[child.tag for child in case] for case in root.iter("testcase")]
    assert tags == [[], ["failure"], ["skipped"], ["error"], ["skipped"], ["error"]]
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == list("6122")


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_stays_text(text):
    failure = Failure(text, text, text, detail=text)
    root = parsed(CellResult(text, Outcome.FAILED, Cause.NEW, reason=text, failures=(failure,)))
    assert [element.tag for element in root[0].iter()] == ["testsuite", "testcase", "failure"]
