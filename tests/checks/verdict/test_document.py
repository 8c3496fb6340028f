"""A report's JSON keeps its fields, and what any release stored reads back."""

import json
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.github.events import Event
from bot.model.commands import BotCommand, Verb
from bot.model.runs import PullRequest
from checks.model.failures import Failure
from checks.model.findings import Finding
from checks.model.judgements import JUDGEMENTS, Failed, Judgement, Missing, Waiting
from checks.model.results import CellResult
from checks.verdict.document import FIELDS, to_json
from checks.verdict.report import Report
from tests.released.comparing import holds
from tests.support.results import failed

CELL = {"id": "gpu/a", "outcome": "not_run", "cause": None, "failures": []}
FINDING = {
    "rule": "",
    "category": "coverage",
    "level": "note",
    "path": "",
    "line": 1,
    "message": "",
}
FAILURE = {"test": "a", "error": "", "signature": "KeyError|KeyError: #|a | b"}
PULL = {"repository": "a/b", "number": -7, "head": "", "base_branch": "main", "author": ""}
EVENT = {"repository": "a/b", "installation": None, "action": "checks_requested", "number": -7}
RELEASED = json.loads((Path(__file__).parents[2] / "released/0005/reports.json").read_text())
FLAKY = "1 test failed; the base fails this way now and then"


@pytest.mark.parametrize(
    ("kind", "stored", "field", "state"),
    [
        (CellResult, CELL | {"reason": "testing"}, "judgement", Waiting.RUNNER),
        (CellResult, CELL | {"reason": "awaiting approval"}, "judgement", Waiting.APPROVAL),
        (CellResult, CELL | {"reason": "waiting for a GPU runner"}, "judgement", Waiting.GPU),
        (CellResult, CELL | {"reason": "no GPU runner"}, "judgement", Missing.CANNOT_RUN),
        (CellResult, CELL | {"outcome": "hung"}, "judgement", Failed.NEW),
        (CellResult, CELL | {"reason": FLAKY}, "is_intermittent", True),
        (Finding, FINDING | {"identity": "|unused|test_a|shapes|1"}, "is_fact", True),
        (Finding, FINDING | {"identity": "|change|1"}, "is_fact", False),
        (Failure, FAILURE, "error_type", "KeyError"),
        (Failure, FAILURE, "error_pattern", "KeyError: #"),
        (PullRequest, PULL, "is_merge_group", True),
        (Event, EVENT, "is_merge_group", True),
        (Event, EVENT | {"order": {"verb": "help"}}, "command", BotCommand(Verb.HELP)),
    ],
)
def test_state_that_a_release_kept_in_words_is_typed_on_reading(kind, stored, field, state):
    assert getattr(kind.from_json(stored), field) == state


@pytest.mark.parametrize("stored", RELEASED, ids=lambda stored: stored["head"][:7])
def test_released_report_keeps_every_field_and_its_verdict(stored):
    written = json.loads(json.dumps(to_json(report := Report.from_json(stored))))
    assert Report.from_json(written) == report
    if stored["untested"] and stored["verdict"] == "passed":
        # Its check was `skipped`, and must not turn green.
        stored = stored | {"verdict": "incomplete", "gaps": [report.gaps[0].text]}
    assert holds(written, stored)


@given(st.text(st.characters()))
def test_any_text_is_read_back_as_it_was_stored(text):
    cell = failed(text, reason=text, failures=(Failure(text, text, text, frames=((text, 1),)),))
    assert CellResult.from_json(json.loads(json.dumps(to_json(cell)))) == cell


def filled(kind):
    """With a value for every field, so that one which the JSON lacks shows."""
    return st.builds(kind, **{field.name: ... for field in fields(kind)})


st.register_type_strategy(Judgement, st.sampled_from(list(JUDGEMENTS.values())))
for kind in FIELDS:
    st.register_type_strategy(kind, filled)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.from_type(Report))
def test_every_field_of_a_report_is_stored(report):
    # Compared as text, since a drawn number may be NaN.
    assert repr(Report.from_json(json.loads(json.dumps(to_json(report))))) == repr(report)


@pytest.mark.parametrize("kind", FIELDS, ids=lambda kind: kind.__name__)
def test_no_field_of_a_class_is_left_out_of_its_json(kind):
    names = {name for field in FIELDS[kind] for name in field.names.split()}
    assert {field.name for field in fields(kind)} - names <= {"applicable"}
