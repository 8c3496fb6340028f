"""The sandbox that a server or a runner must have before it runs a pull request's code."""

from bot.settings import RunnerSettings
from checks.model.errors import RunnerError
from checks.sandbox.bubblewrap import Sandbox, find_sandbox


def server_sandbox(settings: RunnerSettings) -> Sandbox:
    try:
        return find_sandbox(settings.local.secrets, required=not settings.allow_unsandboxed)
    except RunnerError as error:
        raise RunnerError(f"{error} Mend that, or set KVBOT_ALLOW_UNSANDBOXED=1.") from None
