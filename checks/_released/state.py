"""The state that release 0.1.0 kept only in sentences, signs and joined texts.

A value that it stored, or that a program written for it makes, lacks the typed field. The field is
then set from here, once. These texts are a stored format: they do not change with the messages.
"""

WAITING = {"testing": "runner", "awaiting approval": "approval", "waiting for a GPU runner": "gpu"}
FLAKY_AT_BASE = "the base fails this way now and then"
KILLED = "died of SIGKILL"
LINGERED = "did not shut down after the workers had finished"
OVER_BUDGET = "the budget for challenges ran out"
FACT, USAGE, NO_GPU_RUNNER = "|unused|", "usage", "no GPU runner"
_ENDINGS = {
    KILLED: "killed",
    LINGERED: "lingered",
    OVER_BUDGET: "over_budget",
    "pytest stopped before": "unfinished",
}


def ending_of(reason: str) -> str:
    return next((ending for words, ending in _ENDINGS.items() if words in reason), "ordinary")


def fill(value: object, **fields: object) -> None:
    """Sets those fields of a frozen dataclass that were not given."""
    for name, released in fields.items():
        if getattr(value, name) is None:
            object.__setattr__(value, name, released)
