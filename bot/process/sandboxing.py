"""The sandbox that every command must have before it runs a repository's code."""

from bot.settings.local import LocalSettings
from checks.model.errors import RunnerError
from checks.sandbox.bubblewrap import Bubblewrap, NoSandbox, find_sandbox


def require_sandbox(settings: LocalSettings) -> Bubblewrap | NoSandbox:
    """Refuses to go on without one, unless the operator has allowed that."""
    try:
        return find_sandbox(settings.secrets, required=not settings.allow_unsandboxed)
    except RunnerError as error:
        raise RunnerError(
            f"{error} Mend that or, if you trust the code, set KVBOT_ALLOW_UNSANDBOXED=1 in the "
            "environment."
        ) from None
