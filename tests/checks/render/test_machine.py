import json

from hypothesis import given
from hypothesis import strategies as st

from checks.model.findings import Category, Finding, Level
from checks.model.judgements import Gap, Missing
from checks.render.machine import render_sarif
from checks.render.text import render_plan, render_text
from checks.rules.registry import HELP, RULE_IDS
from checks.verdict.report import Report
from tests.support.hostile import lines_with
from tests.support.results import unrun

PIECES = ["::error::", ":", "##[", "#", "error]", "\n", "\r", " ", "\t", "\xa0", "x" * 95]
TEXT = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(TEXT, TEXT)
def test_no_text_becomes_a_command_of_github_actions(one, other):
    finding = Finding("rule", Category.API, Level.ERROR, one, None, other, detail=one)
    cell = unrun("unit/a", reason=other)
    gaps, lines = (Gap(Missing.UNBUILT, one),), lines_with(one)
    report = Report("a", "b", True, (finding,), (cell,), gaps, (other,), lines=lines)
    for line in (render_text(report) + render_plan(report)).splitlines():
        assert not line.lstrip().startswith("::")
        assert "##[" not in line


def test_sarif_has_what_code_scanning_requires():
    assert set(RULE_IDS) < set(HELP)
    findings = tuple(Finding(rule, Category.API, Level.ERROR, "a.py", None, "No.") for rule in HELP)
    document = json.loads(render_sarif(Report("a", "b", True, findings)))
    [run] = document["runs"]
    assert document["$schema"].endswith("sarif-2.1.0.json")
    for rule, result in zip(run["tool"]["driver"]["rules"], run["results"], strict=True):
        texts = [rule[part]["text"] for part in ("shortDescription", "fullDescription", "help")]
        assert all(len(rule["id"]) < len(text) <= 1024 for text in texts)
        assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 1}
        assert result["partialFingerprints"]["primaryLocationLineHash"]
