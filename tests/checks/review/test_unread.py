"""A changed file that no rule could read is named, and never passes for a clean one."""

import pytest

from checks.render.words import verdict_line

START = "import mxnet as mx\nmx.kv.create()\n"
BROKEN = f"{START}def (:\n"


@pytest.mark.parametrize(
    ("base", "said"),
    [
        ({"a.py": BROKEN}, "Passed: 1 file not read;"),
        ({".python-version": "3.19"}, "Passed: 1 file not read;"),
        ({".kvbot.toml": '[rules]\nsyntax-error = "off"'}, "Passed: 1 file not read;"),
        ({"a.py": START}, "Passed: 1 warning and 1 file not read;"),
    ],
)
def test_file_that_does_not_parse(empty, base, said):
    empty.extend_main(base)
    report = empty.static_report(empty.propose({"a.py": f"{BROKEN}mx.kv.create('devce')\n"}))
    assert verdict_line(report).startswith(said)
    [why] = [*report.notes, *(finding.message for finding in report.findings)]
    assert "`invalid syntax`" in why
