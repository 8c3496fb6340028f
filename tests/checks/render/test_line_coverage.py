from xml.etree import ElementTree

from hypothesis import given

from checks.model.lines import ChangedLine, LineState
from checks.render.formats import FORMATS
from checks.render.line_coverage import render_cobertura
from checks.verdict.report import Report
from tests.support.hostile import HOSTILE, report_with

STATES = "uncompiled unrun unchecked ran checked unmeasured elsewhere no_cover exempt"
LINES = (
    ChangedLine("a.py", 9, LineState.RAN),
    ChangedLine("exempt.py", 1, LineState.EXEMPT),
    *(ChangedLine("src/kv/b.h", n, LineState(s)) for n, s in enumerate(STATES.split(), 1)),
)
REPORT = Report("a", "b", True, lines=LINES)


def test_lcov_has_the_lines_that_ran_and_those_that_should_have():
    assert FORMATS["lcov"](REPORT) == (
        "TN:\nSF:a.py\nDA:9,1\nLF:1\nLH:1\nend_of_record\n"
        "TN:\nSF:src/kv/b.h\nDA:1,0\nDA:2,0\nDA:3,1\nDA:4,1\nDA:5,1\nLF:5\nLH:3\nend_of_record\n"
    )


def test_cobertura_has_the_same_lines_with_their_rates():
    root = ElementTree.fromstring(render_cobertura(REPORT, clock=lambda: 1.5).encode())
    hits = {
        file.get("filename"): [(x.get("number"), x.get("hits")) for x in file.findall("lines/line")]
        for file in root.findall("packages/package/classes/class")
    }
    totals = [root.get(name) for name in ("lines-covered", "lines-valid", "line-rate", "timestamp")]
    packages = [(package.get("name"), package.get("line-rate")) for package in root.iter("package")]
    assert hits == {"a.py": [("9", "1")], "src/kv/b.h": list(zip("12345", "00111", strict=True))}
    assert totals == ["4", "6", "0.6667", "1500"]
    assert packages == [(".", "1.0000"), ("src.kv", "0.6000")]


def test_a_report_without_lines_names_no_file():
    report = Report("a", "b", False)
    root = ElementTree.fromstring(FORMATS["cobertura"](report).encode())
    assert (root.get("lines-valid"), list(root.iter("class"))) == ("0", [])
    assert FORMATS["lcov"](report) == ""


@given(HOSTILE)
def test_a_path_cannot_add_a_record(text):
    report = report_with(f"{text}\nDA:99,1\ufffe")
    rows = FORMATS["lcov"](report).encode().splitlines()
    root = ElementTree.fromstring(FORMATS["cobertura"](report).encode())
    assert len(rows) == 16 and sum(row.startswith(b"DA:") for row in rows) == 6
    assert len(list(root.iter("line"))) == 6
