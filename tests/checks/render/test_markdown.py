import json
import os
import re
from urllib.parse import unquote_to_bytes

from hypothesis import given
from markdown_it import MarkdownIt

from checks.model.phrases import code
from checks.render.machine import render_actions, render_json, render_sarif
from checks.render.markdown import inline_comment, render_markdown
from checks.render.markup import fenced, prose
from checks.render.text import render_text
from checks.verdict.report import Report
from tests.support.hostile import HOSTILE, overflowing_report, report_with

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OWN_HTML = re.compile(r"</?(details|summary|sub|br)>")
OWN_SUMMARY = r"(\d+ cells? passed|\d+ other files?|\d+ changed lines?: [\d a-z,]+)?"


def assert_inert(markdown):
    assert "<!--" not in markdown
    markdown.encode()
    for block in PARSER.parse(markdown):
        assert not block.type.startswith(
            ("heading", "blockquote", "bullet", "ordered", "code_block")
        )
        if block.type == "html_block":
            assert re.fullmatch(OWN_SUMMARY, OWN_HTML.sub("", block.content).strip())
        for token in block.children or ():
            assert token.type not in ("link_open", "image", "em_open", "s_open")
            assert token.type != "html_inline" or OWN_HTML.fullmatch(token.content)
            assert token.type != "text" or not re.search(r"@\w|#\d|://", token.content, re.ASCII)


@given(HOSTILE)
def test_untrusted_text_stays_text(text):
    report = report_with(text)
    assert_inert(render_markdown(report))
    assert_inert(inline_comment(report.findings[0]))
    assert_inert(prose(text))
    assert_inert(prose(f"{code(text)}{code(text)} and {code(text)}"))


@given(HOSTILE)
def test_fence_cannot_be_closed(text):
    assert [block.type for block in PARSER.parse(fenced(text))] == ["fence"]


@given(HOSTILE)
def test_terminal_gets_no_control_character(text):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f\u202e]", render_text(report_with(text)))


@given(HOSTILE)
def test_report_survives_json(text):
    report = report_with(text)
    assert Report.from_json(json.loads(render_json(report))) == report


def test_huge_report_fits_a_comment_and_says_what_it_left_out():
    markdown = render_markdown(report_with("😀<" * 500, copies=500))
    assert len(markdown.encode()) < 60_000
    assert re.search(r"and 49\d more findings", markdown)


def test_findings_give_way_when_every_section_is_full():
    markdown = render_markdown(overflowing_report())
    assert 55_000 < len(markdown.encode()) < 60_000
    assert "more findings" in markdown and "`pragma: no cover` exempts line 16 of" in markdown


@given(HOSTILE)
def test_text_cannot_start_a_workflow_command(text):
    lines = render_actions(report_with(f"{text}\n::add-mask::x")).split("\n")
    assert [line.partition(" ")[0] for line in lines] == ["::error", "::warning", "Failed:", ""]
    assert lines[0].partition("::")[2].partition("::")[0].count(",") == 2


@given(HOSTILE)
def test_sarif_keeps_the_path_and_makes_no_link(text):
    [result] = json.loads(render_sarif(report_with(text)))["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert unquote_to_bytes(place["artifactLocation"]["uri"]) == os.fsencode(text)
    assert (result["level"], place["region"]) == ("error", {"startLine": 1})
    assert "[" not in re.sub(r"\\.", "", result["message"]["text"])
