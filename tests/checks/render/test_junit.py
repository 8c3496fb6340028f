from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from checks.model.failures import Failure
from checks.model.judgements import Excused, Gap, Missing
from checks.render.junit import render_junit
from checks.verdict.report import Report
from tests.support.results import failed, passed, unrun


def parsed(*cells, gaps=()):
    return ElementTree.fromstring(render_junit(Report("a", "b", True, (), cells, gaps)).encode())


def test_nothing_that_did_not_run_reads_as_green():
    root = parsed(
        passed("unit/passed"),
        failed("unit/new"),
        failed("unit/old", Excused.OLD_FAILURE),
        unrun("gpu/emulated", Missing.EMULATED),
        unrun("dist/optional", Excused.OPTIONAL),
        gaps=(Gap(Missing.UNBUILT, "No C++ was built."),),
    )
    tags = [[child.tag for child in case] for case in root.iter("testcase")]
    assert tags == [[], ["failure"], ["skipped"], ["error"], ["skipped"], ["error"]]
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == list("6122")


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_stays_text(text):
    failure = Failure(text, text, text, detail=text)
    root = parsed(failed(text, reason=text, failures=(failure,)))
    assert [element.tag for element in root[0].iter()] == ["testsuite", "testcase", "failure"]
