from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.github.checkplan import Conclusion, plan_checks
from bot.github.commentplan import reply_body, summary_body
from bot.model.command_policy import CommandFacts, CommandRequest, Help, Overriders, on_command
from bot.model.commands import (
    GPU,
    REVIEW,
    BotCommand,
    Verb,
    help_table,
    override_line,
    parse_bot_command,
    parse_rerun,
)
from bot.model.policy import Refuse
from bot.model.rulings import Ruling
from bot.model.runs import PullRequest, Run, RunStatus
from checks.model.findings import Category, Finding, Level
from checks.verdict.conclude import Verdict
from checks.verdict.report import Report

HEAD, TWIN, OTHER = "abcdef1" + "0" * 33, "abcdef1" + "f" * 33, "1" * 40
PULL = PullRequest("a/b", 1, HEAD, "main", "author")
ERROR = Finding("key-misuse", Category.API, Level.ERROR, "a.py", 1, "Wrong.")
WARNING = Finding("untested-change", Category.COVERAGE, Level.WARNING, "a.py", 1, "Untested.")
FAILURE = Finding("test-failure", Category.FAILURE, Level.ERROR, "a.py", 2, "It fails.")
REPORT = Report(OTHER, HEAD, True, (ERROR, WARNING, FAILURE))
RUN = Run("r", PULL, None, True, stage=RunStatus.DONE, report=REPORT, created_at=10)
STANDING = CommandFacts(PULL, RUN, [RUN], [HEAD])
OVERRIDE = f"/kvbot override gpu {HEAD[:7]} Ran it by hand"
ANYONE = Overriders()


def decide(text, user="author", permission="read", facts=STANDING, who=ANYONE, **more):
    return on_command(
        CommandRequest(5, user, permission, parse_bot_command(text), **more), facts, who
    )


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (OVERRIDE, BotCommand(Verb.OVERRIDE, GPU, HEAD[:7], "Ran it by hand")),
        ("Hm.\r\n/KVBOT  Dismiss `0123abcd` No", BotCommand(Verb.DISMISS, "0123abcd", "", "No")),
        ("/kvbot dismiss decade old", BotCommand(Verb.DISMISS, "", "", "decade old")),
        ("/kvbot", BotCommand(Verb.HELP)),
        *((f"{lead}/kvbot help", None) for lead in ("> ", "- ", "    ", "try ", "```\n")),
        ("/kvbots help", None),
    ],
)
def test_reading(text, command):
    assert parse_bot_command(text) == command


@given(st.text(), st.sampled_from(["override gpu abcdef1 ", "dismiss ", ""]))
def test_whatever_is_written_stays_text(text, verb):
    command = parse_bot_command(f"/kvbot {verb}{text}")
    ruling = Ruling(Verb.OVERRIDE, REVIEW, "someone", command.reason if command else text, 1)
    summary = summary_body(replace(RUN, rulings=(ruling,)), ())
    reply = reply_body(Refuse("topic", command.problem if command else ""))
    for body in (summary, reply):
        assert body.encode().count(b"<!--") == 1
        assert (parse_bot_command(body), parse_rerun(body)) == (None, None)


@pytest.mark.parametrize(
    ("text", "permission", "said"),
    [
        (OVERRIDE, "read", "Only maintainers"),
        (override_line(GPU, HEAD), "write", "in your own words"),
        ("/kvbot override gpu because", "write", "Name the commit"),
        (f"/kvbot override lint {HEAD} no", "write", "Name the check"),
        (f"/kvbot override gpu {OTHER} no", "write", "not stayed the head"),
        ("/kvbot overide gpu", "write", "nearest is `/kvbot override"),
        ("/kvbot rerun", "read", "nearest is `/rerun-kvtests"),
        ("/kvbot dismiss no", "write", "Reply to the finding"),
        ("/kvbot dismiss 00000000 no", "write", "no such finding"),
        (f"/kvbot dismiss {ERROR.id} no", "read", "Only a maintainer"),
        (f"/kvbot dismiss {FAILURE.id} no", "admin", "cannot be dismissed"),
    ],
)
def test_refusals(text, permission, said):
    assert said in decide(text, permission=permission).reason


def test_a_stranger_gets_help_once_and_dismisses_nothing():
    assert decide("/kvbot help", "stranger") == Help("help stranger")
    assert isinstance(decide(f"/kvbot dismiss {WARNING.id} no", "stranger"), Refuse)


@pytest.mark.parametrize(
    ("who", "permission", "is_allowed"),
    [
        (Overriders(), "write", True),
        (Overriders(is_enabled=False), "admin", False),
        (Overriders(admins_only=True), "write", False),
        (Overriders(admins_only=True), "admin", True),
        (Overriders(logins=("author",)), "write", True),
        (Overriders(logins=("author",)), "read", False),
        (Overriders(logins=("another",)), "admin", False),
    ],
)
def test_the_operator_says_who_overrides(who, permission, is_allowed):
    assert isinstance(decide(OVERRIDE, permission=permission, who=who), Ruling) == is_allowed


def test_an_override_never_reaches_a_commit_that_its_author_did_not_see():
    def outcome(facts=STANDING, **more):
        return type(decide(OVERRIDE, permission="write", facts=facts, **more))

    between = replace(RUN, pull=replace(PULL, head=OTHER), created_at=30)
    assert outcome(written_at=20) is Ruling
    assert outcome(written_at=5) is Refuse
    assert outcome(replace(STANDING, runs=[RUN, between]), written_at=20) is Refuse
    assert outcome(replace(STANDING, heads=[HEAD, TWIN])) is Refuse


def test_a_waived_check_is_neutral_and_the_others_stand():
    ruling = decide(f"/kvbot override review {HEAD} It is a false alarm", permission="write")
    review, tests, _ = plan_checks(replace(RUN, rulings=(ruling,)))
    assert review.conclusion is Conclusion.NEUTRAL
    assert review.title == "Waived by author: It is a false alarm"
    assert tests == plan_checks(RUN)[1]


def test_an_authors_dismissal_does_not_cover_an_error():
    ruling = decide("/kvbot dismiss Covered elsewhere", thread=WARNING.fingerprint)
    run = replace(RUN, report=replace(REPORT, findings=(WARNING,)), rulings=(ruling,))
    [note] = run.as_ruled.as_ruled.report.findings
    assert note.level is Level.NOTE
    assert note.message == "Untested. Dismissed by `author`: `Covered elsewhere`."
    worse = replace(REPORT, findings=(replace(WARNING, level=Level.ERROR),))
    assert replace(run, report=worse).as_ruled.report.verdict is Verdict.FAILED


def test_the_docs_have_the_help():
    assert help_table() in (Path(__file__).parents[3] / "docs/results.md").read_text()
