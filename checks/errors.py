"""Errors whose message is meant for the user: one line, with the cause and the fix."""


class KvbotError(Exception):
    """Shown without a traceback."""


class InputError(KvbotError):
    """A bad argument, setting, revision or configuration file."""


class RunnerError(KvbotError):
    """This machine could not do its part. Never the fault of the change."""


class BenchmarkFailed(KvbotError):
    """The code that was to be timed raised, or gave a wrong result."""


class Cancelled(Exception):
    """The run is no longer wanted."""
