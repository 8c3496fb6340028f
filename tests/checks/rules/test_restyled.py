"""A fault is found, and its sound twin accepted, however the program is written."""

import pytest

from checks.model.findings import Level
from checks.rules.registry import RULES
from tests.checks.rules.test_examples import examples
from tests.support.faults import FAULTY, PREAMBLE, SOUND
from tests.support.marked import assert_marked_lines
from tests.support.restyle import STYLES, as_option, mixed

FOLLOWED = {
    *("store-type", "store-argument", "key-misuse", "sparse-misuse", "compression-settings"),
    *("compression-misuse", "rank-mismatch", "optimizer-misuse", "training-misuse", "lost-change"),
}


def test_each_fault_and_its_twin(sample):
    programs = [*FAULTY.values(), *SOUND.values()]
    restyled = [mixed(text, seed) for seed, text in enumerate(programs)]
    assert_marked_lines(sample, "api", *programs, *restyled, preamble=PREAMBLE)


@pytest.mark.long
@pytest.mark.parametrize("style", STYLES)
def test_each_fault_in_each_style(sample, style):
    programs = [style(text) for text in FAULTY.values()]
    assert_marked_lines(sample, "api", *programs, preamble=PREAMBLE)


def test_each_documented_fault_in_each_style(sample):
    files, expected = {}, set()
    for rule in (rule for rule in RULES if rule.id in FOLLOWED):
        [text] = examples(rule)["Reported"].values()
        *imports, body = text.split("\n", 3)
        for style in STYLES:
            path = f"example/kvstore_{len(files)}.py"
            files[path] = "\n".join([*imports, style(body)])
            expected.add((path, rule.id))
    assert len(files) == len(FOLLOWED) * len(STYLES)
    assert {(f.path, f.rule) for f in sample.findings(files) if f.category == "api"} == expected


def test_fault_that_needs_a_default_is_a_warning_that_names_it(sample):
    text = FAULTY["trainer states on servers"]
    unrelated = "parser.add_argument('--rate', default=1)\noptions"
    optional = as_option(text).replace("options", unrelated, 1) + "print(options.rate)\n"
    found = sample.findings({"kvstore_a.py": PREAMBLE + text, "kvstore_b.py": PREAMBLE + optional})
    fixed, changeable = sorted(found, key=lambda finding: finding.path)
    assert (fixed.level, changeable.level) == (Level.ERROR, Level.WARNING)
    assert changeable.message.endswith("with the default of `--where`, which a caller can change.")
