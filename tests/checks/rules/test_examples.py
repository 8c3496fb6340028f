"""Runs every example of examples.md."""

import re
from pathlib import Path

import pytest

from checks.model.findings import Category
from checks.rules.registry import RULES

PAGE = Path(__file__).with_name("examples.md").read_text()
PREAMBLE = 'import os, time\nimport mxnet as mx\nimport pytest\nkv = mx.kv.create("local")\n'
SECTION = re.compile(r"^# (Before|In both|Reported|Accepted)(?:, in (\S+))?\n", re.MULTILINE)


def examples(rule):
    """The files of each section of a rule's example."""
    text = PAGE.partition(f"## `{rule.id}`\n")[2].partition("\n## ")[0]
    parts = SECTION.split(text.split("```")[1].partition("\n")[2])[1:]
    usual = "example/train.py" if rule.category is Category.API else "tests/test_kvstore_example.py"
    sections = {}
    for name, path, code in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = path or usual
        sections[name] = {path: (PREAMBLE if path.startswith(("tests", "example")) else "") + code}
    return sections


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_examples(sample, rule):
    sections = examples(rule)
    sample.extend_main(sections.get("Before", {"src/kvstore/comm.h": ""}))
    both = sections.get("In both", {})
    [finding] = sample.findings(both | sections["Reported"], rule.id)
    assert (finding.category, finding.level) == (rule.category, rule.level)
    accepted = sample.findings(both | sections["Accepted"])
    assert [
        f
        for f in accepted
        if f.rule == rule.id or (f.category, rule.category) == (Category.API,) * 2
    ] == []
