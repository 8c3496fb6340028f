"""Brings the JSON that an earlier release stored up to today's fields, as it is read.

The first release kept some state only in sentences. Those texts are a stored format here: they do
not change with the bot's messages.
"""

from collections.abc import Mapping
from typing import Any

from checks.model.judgements import Excused, Failed, Judgement, Missing, Passed, Waiting

Json = Mapping[str, Any]
_WAITING = {"testing": "runner", "awaiting approval": "approval", "waiting for a GPU runner": "gpu"}
_FLAKY_AT_BASE = "the base fails this way now and then"
_UNTESTED = "The C++ that kvstore stands on was not built, so it was not tested."


def report(data: Json) -> Json:
    gaps = list(data.get("gaps", ()))
    if (judgements := data.get("gap_judgements")) is None:
        unread = len(data.get("static_gaps", ()))
        unbuilt = 1 if data.get("unbuilt") else 0
        kinds = [Missing.UNREAD] * unread + [Missing.UNBUILT] * unbuilt
        judgements = [*kinds, *[Missing.UNRUN_CODE] * len(gaps)][: len(gaps)]
        # Such a review was `skipped` on GitHub, and must not turn green now.
        if data.get("untested") and data["verdict"] == "passed":
            gaps, judgements = [_UNTESTED], [Missing.UNBUILT]
    paths = data.get("gap_paths") or [()] * len(gaps)
    unrun = (data.get("coverage") or {}).get("unrun_lines") or ()
    lines = [{"path": f["path"], "line": n, "state": "unrun"} for f in unrun for n in f["lines"]]
    return {
        "lines": lines,
        **data,
        "applicable": data["verdict"] != "not_applicable",
        "gaps": [
            {"judgement": judgement, "text": text, "paths": own}
            for judgement, text, own in zip(judgements, gaps, paths, strict=True)
        ],
    }


def cell_result(data: Json) -> Json:
    if "judgement" in data:
        return data
    reason = data.get("reason", "")
    data = {
        "waiting": _WAITING.get(reason, ""),
        "flaky_at_base": reason.endswith(_FLAKY_AT_BASE),
        **data,
    }
    return {**data, "judgement": _judgement(data)}


def _judgement(cell: Json) -> Judgement:
    outcome, cause = cell["outcome"], cell.get("cause")
    is_timing, is_required = cell["id"].startswith("bench/"), cell.get("required", True)
    if cell["waiting"] == "runner" and is_timing and not is_required:
        return Waiting.TIMING
    if cell["waiting"]:
        return Waiting[cell["waiting"].upper()]
    rules = (
        (cell.get("proves_nothing"), Missing.NO_EVIDENCE),
        (cause == "new", Failed.NEW),
        (cause == "intermittent", Failed.INTERMITTENT),
        (cell.get("is_quarantined") and "gpu/" not in cell["id"], Excused.QUARANTINED),
        (outcome != "passed" and not is_required, Excused.OPTIONAL),
        (cause == "unknown", Missing.UNKNOWN_CAUSE),
        (outcome == "error", Missing.RUNNER_ERROR),
        (cell.get("gone"), Missing.LOST),
        (cell.get("emulated"), Missing.EMULATED),
        (cause == "preexisting", Excused.OLD_FAILURE),
        (outcome == "passed" and is_timing, Passed.TIMING),
        (outcome == "passed", Passed.TESTS),
        (outcome == "not_run", Missing.CANNOT_RUN),
    )
    return next((judgement for holds, judgement in rules if holds), Failed.NEW)


def failure(data: Json) -> Json:
    error_type, _, rest = data["signature"].partition("|")
    return {"error_type": error_type, "error_pattern": rest.partition("|")[0], **data}


def finding(data: Json) -> Json:
    return {"is_fact": "|unused|" in data.get("identity", ""), **data}


def cell_health(data: Json) -> Json:
    if "tests" in data:
        return data
    history = {"red_since": data["red_since"], "last_passed": data["last_passed"]}
    errors = {failure["test"]: failure["error"] for failure in data["result"]["failures"]}
    return {**data, "tests": [{"name": n, "error": e, **history} for n, e in errors.items()]}


def event(data: Json) -> Json:
    renamed = {"command": data.get("order"), "precedes_a_reply": data.get("is_answered", False)}
    return {**renamed, **data}
