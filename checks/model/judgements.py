"""What a review can say of a cell, a finding or a gap. Each member is one reason."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self


class Judgement(StrEnum):
    """A kind of result together with its reason, such as `missing/emulated`.

    The values are stored with reports, so none may change. `meaning` is for the manual.
    """

    meaning: str

    def __new__(cls, reason: str, meaning: str = "") -> Self:
        member = str.__new__(cls, f"{cls.__name__.lower()}/{reason}")
        member._value_, member.meaning = str.__str__(member), meaning
        return member


class Passed(Judgement):
    """Evidence for the change."""

    TESTS = "tests", "The cell ran to its end on the right MXNet, called kvstore, and passed."
    READING = "reading", "The rules read the change. This counts only for `kvstore/review`."
    TIMING = "timing", "Both commits were timed. A timing is no test, so it passes no check."


class Failed(Judgement):
    """Evidence against the change."""

    NEW = "new", "It fails in every run, and more often than chance and the base can explain."
    INTERMITTENT = "intermittent", "The same, but it also passes now and then."
    ERROR = "error", "A finding is an error."


class Excused(Judgement):
    """No evidence either way, for a reason that is not the change's."""

    OLD_FAILURE = "old_failure", "The base fails in that way too, and the head is no worse."
    OLD_SLIP = "old_slip", "Only in reports of earlier releases, for one kind of old failure."
    OLD_SKIP = "old_skip", "It skips all its tests, and so does the base."
    NO_STORE = "no_store", "It was taken for a test of a store, and calls none at either commit."
    QUARANTINED = "quarantined", "The cell is in quarantine, or a quarantined test stopped it."
    OPTIONAL = (
        "optional",
        "It did not pass, and need not: a timing that can only warn, an absent backend that the "
        "change does not touch, a store that the bot only found in the tree, or a GPU cell while "
        "`gpu.check` is off.",
    )


class Missing(Judgement):
    """Evidence that the change needs, and that the review did not get."""

    UNKNOWN_CAUSE = (
        "unknown_cause",
        "It failed, but chance may be the cause, or a run could not be made, or the runtime lacks "
        "something: the tree's C++, a package, real GPUs, or what an overlay leaves out.",
    )
    EMULATED = "emulated", "Its GPUs were emulated, which can show a failure but never a pass."
    SKIPPED = "skipped", "It skips or deselects a test that the base does not."
    EMPTY = "empty", "It ran no test, made no kvstore call, or ended before its last test."
    LOST = "lost", "The base runs a cell, a test or an assertion that the head does not."
    UNLOADABLE = "unloadable", "MXNet or the test file loads at neither commit."
    RED_SUITE = (
        "red_suite",
        "The conformance suite fails over a fifth of its tests, or stops early, at the base too.",
    )
    NO_EVIDENCE = "no_evidence", "It would be excused, but no test passed in its check."
    CANNOT_RUN = "cannot_run", "It needs a GPU, a backend, a program or a build that is not there."
    STOPPED = "stopped", "The review ended before it, as with `--fail-fast` or a limit on time."
    RUNNER_ERROR = "runner_error", "The runner failed."
    UNREAD = "unread", "A changed file is past the limits of what the rules read."
    UNBUILT = "unbuilt", "Changed C++ is not shown to be in the library that the cells ran on."
    UNRUN_CODE = "unrun_code", "No cell runs the changed code, or an old failure stops before it."
    UNRUN_LINES = "unrun_lines", "No passing test ran a changed line."
    UNRUN_ON_CARDS = "unrun_on_cards", "No passing test ran a changed line that only GPUs reach."


class Waiting(Judgement):
    """Evidence that is yet to come."""

    RUNNER = "runner", "A runner has yet to finish it."
    APPROVAL = "approval", "A maintainer has yet to approve the commit."
    GPU = "gpu", "A GPU runner has yet to finish it."
    TIMING = "timing", "A timing that can only warn comes after the verdict, and holds up no check."

    @property
    def reason(self) -> str:
        return {
            Waiting.RUNNER: "testing",
            Waiting.TIMING: "it is timed after the verdict",
            Waiting.APPROVAL: "awaiting approval",
            Waiting.GPU: "waiting for a GPU runner",
        }[self]


JUDGEMENTS = {
    judgement.value: judgement for kind in Judgement.__subclasses__() for judgement in kind
}


@dataclass(frozen=True)
class Gap:
    """Something that a change needs and no cell covered, with a sentence that says what.

    `paths` are the files that it is about, where no other part of the report lists them.
    """

    judgement: Judgement
    text: str
    paths: tuple[str, ...] = ()
