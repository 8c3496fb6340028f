"""Values without typed state, as the first release stored and made them, get it on reading."""

import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.github.events import Event
from bot.model.policy import Refuse
from bot.model.runs import PullRequest
from checks.model.failures import Failure
from checks.model.findings import Finding
from checks.model.results import CellResult, Outcome, Waiting
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.sandbox.gpus import Cards

CELL = {"id": "gpu/a", "outcome": "not_run", "cause": None, "failures": []}
FINDING = {
    "rule": "",
    "category": "coverage",
    "level": "note",
    "path": "",
    "line": 1,
    "message": "",
}
FLAKY = "1 test failed; the base fails this way now and then"


@pytest.mark.parametrize(
    ("value", "field", "state"),
    [
        (CellResult.from_json(CELL | {"reason": "testing"}), "waiting", Waiting.RUNNER),
        (CellResult.from_json(CELL | {"reason": "awaiting approval"}), "waiting", Waiting.APPROVAL),
        (CellResult("a", Outcome.NOT_RUN, reason="waiting for a GPU runner"), "waiting", "gpu"),
        (CellResult.from_json(CELL | {"reason": "no GPU runner"}), "waiting", Waiting.NO),
        (CellResult.from_json(CELL | {"reason": FLAKY}), "is_intermittent", True),
        (Finding.from_json(FINDING | {"identity": "|unused|test_a|shapes|1"}), "is_fact", True),
        (Finding.from_json(FINDING | {"identity": "|change|1"}), "is_fact", False),
        (Failure("a", "", "KeyError|KeyError: #|a | b"), "error_type", "KeyError"),
        (Failure("a", "", "KeyError|KeyError: #|a | b"), "error_pattern", "KeyError: #"),
        (Attempt(Outcome.CRASHED, "rank 0 died of SIGKILL"), "ending", Ending.KILLED),
        (Attempt(Outcome.NOT_RUN, "pytest stopped before 2 tests"), "is_unfinished", True),
        (PullRequest("a/b", -7, "head", "main", ""), "is_merge_group", True),
        (Event("a/b", None, "checks_requested", -7), "is_merge_group", True),
        (Refuse("usage 12", "No."), "shows_usage", True),
        (Cards(shortage="no GPU runner: it broke"), "cause", "it broke"),
    ],
)
def test_released_value_has_its_state(value, field, state):
    assert getattr(value, field) == state


@given(st.text(st.characters()))
def test_any_text_is_read_back_as_it_was_stored(text):
    failure = Failure(text, text, text, frames=((text, 1),))
    cell = CellResult(text, Outcome.FAILED, reason=text, failures=(failure,))
    assert CellResult.from_json(json.loads(json.dumps(asdict(cell)))) == cell
