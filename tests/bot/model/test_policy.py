from dataclasses import replace

import pytest

from bot.model.commands import Rerun
from bot.model.policy import (
    Cancel,
    Refuse,
    RerunRequest,
    Start,
    newest,
    on_pull_request,
    on_rerun,
    results_to_keep,
    run_to_retest,
)
from bot.model.runs import PullRequest, Run, RunStatus
from tests.support.results import failed, passed, unrun

HEAD = "abcdef1" + "0" * 33
PULL = PullRequest("a/b", 1, HEAD, "main", "author", updated_at="2020-01-01T00:00:05Z")
RUN = Run("run", PULL, None, True)


@pytest.mark.parametrize(
    ("action", "pull", "latest", "decision"),
    [
        ("opened", PULL, None, Start),
        ("opened", PULL, RUN, type(None)),
        ("opened", replace(PULL, is_draft=True), None, Cancel),
        ("opened", replace(PULL, is_open=False), RUN, Cancel),
        ("closed", PULL, RUN, type(None)),
        ("synchronize", replace(PULL, head="1" * 40), RUN, Start),
        ("edited", replace(PULL, base_branch="v1.x"), RUN, Start),
        ("reopened", PULL, replace(RUN, stage=RunStatus.DONE), Start),
        ("synchronize", PULL, replace(RUN, stage=RunStatus.CANCELLED), Start),
    ],
)
def test_pull_request_event(action, pull, latest, decision):
    assert isinstance(on_pull_request(action, pull, latest), decision)


def test_api_is_believed_unless_it_is_behind_the_event():
    pushed = replace(PULL, head="1" * 40, updated_at="2020-01-01T00:00:09Z")
    assert newest(PULL, pushed) == newest(pushed, PULL) == pushed
    assert newest(replace(pushed, updated_at=PULL.updated_at), PULL) == PULL


@pytest.mark.parametrize(
    ("user", "rerun", "trusted", "outcome"),
    [
        ("maintainer", Rerun(HEAD), False, Start(approves=True)),
        ("maintainer", Rerun(HEAD[:8]), False, Start(approves=True)),
        ("maintainer", Rerun(HEAD[:7]), False, "ambiguous"),
        ("maintainer", Rerun(), False, "unapproved"),
        ("maintainer", Rerun("1234567"), True, "stale"),
        ("maintainer", Rerun(globs=("gpu/*",)), True, "usage"),
        ("maintainer", Rerun(globs=("unit/*",)), True, Start()),
        ("Author", Rerun(), True, Start()),
        ("author", Rerun(HEAD), False, "unapproved"),
        ("stranger", Rerun(), True, "stranger"),
    ],
)
def test_rerun(user, rerun, trusted, outcome):
    request = RerunRequest("1", user, user == "maintainer", rerun)
    decision = on_rerun(request, PULL, trusted, [HEAD, "abcdef1" + "f" * 33], ["unit/a"])
    assert (decision.topic.split()[0] if isinstance(decision, Refuse) else decision) == outcome


FAILED = Rerun(failed_only=True)


@pytest.mark.parametrize(
    ("rerun", "cut_short", "kept"),
    [
        (FAILED, [], "ab"),
        (FAILED, [FAILED], "ab"),
        (FAILED, [Rerun()], ""),
        (FAILED, [None], ""),
        (FAILED, [Rerun(), FAILED], ""),
        (FAILED, [Rerun(globs=("unit/a",))], "b"),
        (FAILED, [Rerun(globs=("unit/a::test_one",))], "b"),
        (Rerun(globs=("unit/a",)), [], "bc"),
        (Rerun(globs=("unit/a",)), [Rerun()], ""),
    ],
)
def test_partial_rerun_keeps_nothing_that_was_being_run_again(rerun, cut_short, kept):
    earlier = [passed("unit/a"), passed("unit/b"), failed("unit/c"), unrun("gpu/spared")]
    unfinished = [replace(RUN, rerun=each) for each in cut_short]
    assert list(results_to_keep(rerun, earlier, unfinished)) == [f"unit/{name}" for name in kept]


DONE = replace(RUN, stage=RunStatus.DONE)
RETEST = replace(RUN, id="retest", is_retest=True, created_at=9000)


@pytest.mark.parametrize(
    ("pull", "runs", "shown"),
    [
        (PULL, [DONE], "run"),
        (PULL, [], None),
        (PULL, [RUN], None),
        (PULL, [replace(DONE, may_run_code=False)], None),
        (replace(PULL, head="1" * 40), [DONE], None),
        (replace(PULL, is_draft=True), [DONE], None),
        (PULL, [DONE, RETEST], None),
        (PULL, [DONE, replace(RETEST, stage=RunStatus.DONE)], "retest"),
        (PULL, [DONE, replace(RETEST, stage=RunStatus.BROKEN)], None),
        (PULL, [DONE, replace(RETEST, stage=RunStatus.BROKEN, created_at=0)], "run"),
    ],
)
def test_what_a_move_of_the_base_can_outdate(pull, runs, shown):
    found = run_to_retest(pull, runs, now=9001)
    assert (found and found.id) == shown
