"""Errors whose message is meant for the user: one line, with the cause and the fix."""

import errno


class KvbotError(Exception):
    """An error that the user is shown without a traceback."""

    def __reduce__(self) -> tuple[object, ...]:
        """For pickling. A subclass may be made from other arguments than its message."""
        return Exception.__new__, (type(self), *self.args), vars(self)


class InputError(KvbotError):
    """A bad argument, setting, revision or configuration file."""


class RunnerError(KvbotError):
    """A failure of this machine to do its part, which is never the fault of the change."""


class CutShort(RunnerError):
    """The reason why a review runs nothing more, though it still reports what it has."""


class BenchmarkFailed(KvbotError):
    """An error or a wrong result from the code that was to be timed."""


class Cancelled(Exception):
    """The signal that a run is no longer wanted."""


def describe(error: Exception) -> str:
    """An error of the machine in words for a pull request, where its paths do not belong."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The bot's disk is full. Its operator should free some space."
    return f"The bot's machine had a problem: {error.strerror}."
