"""The JSON of a report, field by field. Programs read it, and the server stores it.

A field may be added, but never renamed or removed. The manual's reference is made from these
tables.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from checks.model.behaviours import CoverageMap, GeneratedTest, MapEntry, TraitEntry, UnrunLines
from checks.model.cells import Choice
from checks.model.failures import Failure, NativeFrame
from checks.model.findings import Finding
from checks.model.judgements import Waiting
from checks.model.lines import ChangedLine, LineState
from checks.model.results import CellResult, Comparison, QuarantinedTest
from checks.verdict.report import Report

SCHEMA = 1
_WAITING = {
    Waiting.RUNNER: "runner",
    Waiting.TIMING: "runner",
    Waiting.APPROVAL: "approval",
    Waiting.GPU: "gpu",
}


class Field(NamedTuple):
    """Some keys of one JSON object, separated by spaces, and what they mean.

    Each is the attribute of that name, unless `derive` computes it. A field without a description
    is the bot's own, and no promise to programs.
    """

    names: str
    description: str = ""
    derive: Callable[[Any], object] | None = None


FIELDS: Mapping[type, Sequence[Field]] = {
    Report: (
        Field("schema", "`1`. Fields may be added, and sentences reworded", lambda _: SCHEMA),
        Field("base head", "The merge base and the head, as full shas"),
        Field("verdict", "`passed`, `failed`, `incomplete` or `not_applicable`"),
        Field("findings", "What the review tells the author, most serious first"),
        Field("cells", "Each cell that the change needs"),
        Field("gaps", "Why it is incomplete, beyond cells", lambda r: [g.text for g in r.gaps]),
        Field("gap_judgements", "The judgement of each", lambda r: [g.judgement for g in r.gaps]),
        Field(
            "gap_paths",
            "For each, its files, unless `unbuilt` or `lines` has them",
            lambda r: [list(g.paths) for g in r.gaps],
        ),
        Field(
            "static_gaps",
            "Those of the gaps that are files past a limit",
            lambda r: [g.text for g in r.static_gaps],
        ),
        Field("notes", "Remarks that do not affect the verdict"),
        Field("unread", "Changed Python files that do not parse or are past a limit"),
        Field("plan", "Every cell, needed or not"),
        Field("coverage", "The coverage map, or null if it was not measured"),
        Field("lines", "Each changed line of kvstore and its clients, if they were looked at"),
        Field("is_indirect", "Whether the change touches only what kvstore stands on"),
        Field("untested", "The changed C++ of that kind which no build covered"),
        Field("unbuilt", "The changed C++ that the cells lacked"),
        Field("merge", "The merge that the cells ran on. Empty when they ran on the head"),
        Field("on_wheel", "False when the library is your own"),
        Field("quarantine", "The base's list of quarantined tests"),
        Field("leaves_out_edits", "True if the clone has uncommitted work that was not reviewed"),
        Field("expected_seconds", "With `--plan`, how long the cells should take. Otherwise 0"),
    ),
    Finding: (
        Field("rule", "The id of the rule"),
        Field("category", "`api`, `coverage`, `hygiene`, `failure` or `performance`"),
        Field("level", "`error` fails the review, `warning` is commented on, `note` is listed"),
        Field("path line", "A place in the head. `line` may be null"),
        Field("message detail", "Plain text, with code in backticks; a failure's traceback"),
        Field("patch replacement", "A diff for `git apply`, and the line's new text; or null"),
        Field("identity", "What identifies it across rebases, with its rule and path"),
        Field("in_diff", "Whether the diff shows the line"),
        Field("evidence", "`static` or `measured`"),
        Field("replaces aliases", "The fingerprint of the guess that it took over; its others"),
        Field("is_fact", "True for a static finding about coverage that no measurement withdraws"),
        Field("test", "A generated test, or null. Only the most serious finding on one has it"),
        Field("failure", "For a `generated-test-failure`, how the test failed. Otherwise null"),
        Field("is_dismissed"),
    ),
    GeneratedTest: (
        Field("path name source", "Its file, its name and its code"),
        Field("proof", "`verified`, `emulated`, `not_run` or `finds_a_bug`"),
        Field("header footer"),
    ),
    CellResult: (
        Field("id file reason", "The cell, its test file, and its result in words"),
        Field("judgement", "What it counts as and why, such as `missing/emulated`"),
        Field("outcome", "`passed`, `failed`, `crashed`, `hung`, `timed_out`, `not_run`, `error`"),
        Field("cause", "`new`, `preexisting`, `intermittent` or `unknown`; or null"),
        Field("required", "False when it is listed but cannot hold up the verdict"),
        Field("emulated", "Whether GPUs were mapped to CPUs, or simulated"),
        Field("gpus", "How many cards a cell that has not run needs"),
        Field(
            "waiting",
            "What it waits for: `runner`, `approval` or `gpu`. Otherwise empty",
            lambda cell: _WAITING.get(cell.judgement, ""),
        ),
        Field("failures", "Its failed tests"),
        Field("doubt", "Why a failure is not blamed on the change"),
        Field("flaky_at_base", "Whether the base fails the same way now and then"),
        Field("same_cause_as", "The cell that confirmed the cause, if this one was not retried"),
        Field("tests_passed fixed", "How many tests passed; those that the change fixes"),
        Field("gone", "The tests that the base runs and the head does not"),
        Field("skipped", "The tests that the head skips or deselects, and the base does not"),
        Field(
            "proves_nothing",
            "True when the base fails or skips it too, and it still makes the verdict incomplete",
        ),
        Field("is_quarantined", "Whether the whole cell is in quarantine"),
        Field("quarantined", "The entries of the quarantine that apply to it"),
        Field("comparisons", "The timings of a `bench/` cell"),
        Field("seconds cpu_seconds", "The cost of its first run at the head"),
        Field("cached cacheable", "Whether the result was reused; whether it may be"),
    ),
    Failure: (
        Field("test error error_type detail", "The test, its error, and its traceback"),
        Field("path line statement", "Where it failed"),
        Field("role rank seed signal", "The process, its rank, the seed, and a crash's signal"),
        Field("native", "Its places in C++, innermost first"),
        Field("signature error_pattern frames operations regressions"),
    ),
    NativeFrame: (Field("path line symbol", "As far as the error or the stack names them"),),
    QuarantinedTest: (Field("entry passed", "The entry, and whether its test passed"),),
    Comparison: (
        Field("workload", "What was timed"),
        Field("speed", "`slower`, `inconclusive`, `not_slower` or `faster`"),
        Field("ratio low high", "The head's time over the base's, and its 95% interval"),
        Field("base_microseconds"),
    ),
    Choice: (Field("id selected reason", "The cell, whether the change needs it, and why"),),
    CoverageMap: (
        Field("behaviours traits", "The state of each"),
        Field("unrun_lines", "The changed lines that no test ran, or null if none were measured"),
        Field("conclusive", "False if a warning may hide in what is unmeasured"),
        Field("cpu_seconds", "What the budget was charged"),
    ),
    MapEntry: (
        Field("operation store data", "The behaviour"),
        Field("state base", "Its state, and the one at the base if that was needed"),
        Field("cell test emulated challenged", "What showed it, and how"),
        Field("dtypes devices", "The dtypes and the counts of devices that were seen"),
        Field("reason", "Why it is unmeasured"),
    ),
    TraitEntry: (
        Field("trait family", "The trait, on `one_process` or `distributed` stores"),
        Field("state cell test emulated reason", "As for a behaviour"),
    ),
    ChangedLine: (
        Field("path line text", "A place in the head, and its code"),
        Field("state", ", ".join(f"`{state}`" for state in LineState)),
    ),
    UnrunLines: (Field("path lines", "A file, and its lines"),),
}


def to_json(value: object) -> Any:
    """A report, or any part of one. `Report.from_json` reads it back."""
    if fields := FIELDS.get(type(value)):
        return {
            name: to_json(field.derive(value) if field.derive else getattr(value, name))
            for field in fields
            for name in field.names.split()
        }
    return list(map(to_json, value)) if isinstance(value, tuple | list) else value
