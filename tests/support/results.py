"""Cell results for tests of what comes after judging."""

from checks.model.failures import Failure
from checks.model.judgements import Excused, Failed, Missing, Passed, Waiting
from checks.model.results import Cause, CellResult, Outcome

CAUSES = {
    Failed.NEW: Cause.NEW,
    Failed.INTERMITTENT: Cause.INTERMITTENT,
    Excused.OLD_FAILURE: Cause.PREEXISTING,
    Excused.OLD_SLIP: Cause.PREEXISTING,
    Missing.UNKNOWN_CAUSE: Cause.UNKNOWN,
}
WRONG = Failure("test_a", "Wrong", "Wrong")


def passed(name="unit/a", **fields):
    judgement = Passed.TIMING if name.startswith("bench/") else Passed.TESTS
    return CellResult(name, judgement, Outcome.PASSED, **fields)


def failed(name="unit/a", judgement=Failed.NEW, failures=(WRONG,), **fields):
    cause = CAUSES.get(judgement)
    return CellResult(name, judgement, Outcome.FAILED, cause=cause, failures=failures, **fields)


def unrun(name="unit/a", judgement=Missing.CANNOT_RUN, **fields):
    outcome = Outcome.ERROR if judgement is Missing.RUNNER_ERROR else Outcome.NOT_RUN
    is_required = judgement not in (Excused.OPTIONAL, Waiting.TIMING)
    return CellResult(name, judgement, outcome, required=is_required, **fields)
