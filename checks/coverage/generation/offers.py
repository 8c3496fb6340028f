"""Puts a generated test into a finding, and says how far it was proven."""

from dataclasses import replace

from checks.coverage.generation.destinations import Draft
from checks.coverage.generation.placement import suggestion
from checks.coverage.generation.proving import ProofResult
from checks.model.behaviours import Proof
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.phrases import code
from checks.rules.registry import GENERATED_TEST_FAILURE

_LABELS = {
    Proof.VERIFIED: "It passes here, and fails when the result is corrupted.",
    Proof.EMULATED: (
        "It was only emulated, with GPUs mapped to CPUs: there it passes, and fails when the "
        "result is corrupted."
    ),
    Proof.FINDS_A_BUG: "It passes at the base and fails here.",
}


def with_offer(finding: Finding, draft: Draft, result: ProofResult) -> Finding:
    if result.proof is None:
        withheld = f"A test was written for this, but is not offered: {result.reason.rstrip('.')}."
        return replace(finding, message=f"{finding.message} {withheld}")
    test = replace(draft.test, proof=result.proof)
    label = _LABELS.get(result.proof) or f"It was not run: {result.reason.rstrip('.')}."
    if result.proof is Proof.EMULATED and result.reason:
        label += f" That was on the wheel's library, since {result.reason}."
    is_beside = draft.content is not None and finding.path == test.path and finding.in_diff
    return replace(
        finding,
        message=f"{finding.message} The patch adds {code(test.name)} to {code(test.path)}. {label}",
        patch=draft.patch,
        test=test,
        replacement=suggestion(draft.content or b"", finding.line or 0, test)
        if is_beside
        else None,
    )


def bug_finding(place: Finding, draft: Draft, result: ProofResult) -> Finding:
    failure = result.failure
    assert failure
    statement = f" at {code(failure.statement)}" if failure.statement else ""
    message = (
        "This change breaks a case that none of the repository's tests checks. "
        f"{code(draft.test.name)}, a test written for it, passes twice at the base and "
        f"fails twice here, with {code(failure.error, 400)}{statement}. The patch adds it to "
        f"{code(draft.test.path)}."
    )
    return Finding(
        GENERATED_TEST_FAILURE,
        Category.FAILURE,
        Level.ERROR,
        place.path,
        place.line,
        message,
        draft.patch,
        identity=draft.test.name,
        detail=failure.detail,
        in_diff=place.in_diff,
        evidence=Basis.MEASURED,
        test=replace(draft.test, proof=Proof.FINDS_A_BUG),
        failure=failure,
    )
