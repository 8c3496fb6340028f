"""Reads the settings' texts, from the environment and from `.env` in the working folder."""

import io
import logging
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values

from checks.config import textfiles
from checks.model.errors import InputError
from checks.model.phrases import did_you_mean

# It would warn of other programs' lines. Ours get an error that names the line.
logging.getLogger("dotenv").setLevel(logging.ERROR)

_OWN_LINE = re.compile(r"\s*(?:export\s+|set\s+)?(KVBOT_[^\s=]*)", re.IGNORECASE)
ENV_FILE = Path(".env")
# Each setting and its meaning, as the reference shows it. `Timing` has the numbers' defaults.
SETTINGS = {
    "KVBOT_WEBHOOK_SECRET": "The webhook's secret. The server requires it",
    "KVBOT_REPOSITORIES": "Each `owner/name` to review, with commas. The server requires it",
    "KVBOT_APP_ID": "The id of the GitHub App",
    "KVBOT_APP_PRIVATE_KEY_FILE": "The file with the App's key",
    "KVBOT_GITHUB_TOKEN": "A token to use when no App is set",
    "KVBOT_GITHUB_API_URL": "The address of the API. Default: `https://api.github.com`",
    "KVBOT_GIT_URL": "Where code is fetched from. Default: the API's site. `file://` works",
    "KVBOT_GIT_TOKEN": "A runner's own token for git, in place of one that the server lends",
    "KVBOT_PUBLIC_URL": "The server's address, with which checks link to their pages",
    "KVBOT_OPERATOR_TOKEN": "The password of the index page, 16 characters or more",
    "KVBOT_OVERRIDE": "Who may override: `maintainers` (default), `admins`, `off` or `@login`s",
    "KVBOT_DATA_DIR": "Holds the database, mirrors and logs. Default: `~/.local/share/kvbot`",
    "KVBOT_CACHE_DIR": "Holds runtimes and builds, and may be deleted. Default: `~/.cache/kvbot`",
    "KVBOT_DATABASE_URL": "Default: `kvbot.db` in the data folder. A fleet needs `postgresql://`",
    "KVBOT_CONFIG": "The operator's configuration file, which is read at start",
    "KVBOT_ALLOW_UNSANDBOXED": "`1` lets a repository's code run when there is no sandbox",
    "KVBOT_LOG_FORMAT": "`json` (default) or `text`",
    "KVBOT_SWEEP_SECONDS": "The time between searches for missed events; 0 never searches",
    "KVBOT_RUNNER_WAIT_SECONDS": "How long work waits for a runner",
    "KVBOT_RUNNER_TIMEOUT_SECONDS": "The silence after which a runner counts as dead",
    "KVBOT_DRAIN_SECONDS": "How long SIGTERM waits for the tests in hand",
    "KVBOT_RETENTION_DAYS": "How long logs and unused caches are kept; 0 keeps them all",
    "KVBOT_WRITES_PER_MINUTE": "The limit on writes to GitHub; 0 is no limit",
    "KVBOT_WRITES_PER_HOUR": "The same for an hour",
    "KVBOT_REVIEW_SECONDS": "The CPU time that the server gives one static review",
    "KVBOT_BASE_SECONDS": "How long a runner idles before it runs base branches; 0 never does",
}
# Under this name the values say which other file they came from, for the sandbox to hide it.
SOURCE = "--env-file"


def read_values(environment: Mapping[str, str], env_file: Path = ENV_FILE) -> dict[str, str]:
    """The environment wins over the file, and an empty value counts as unset."""
    values = _read_env_file(env_file) if env_file.is_file() else {}
    values |= {name: value for name, value in environment.items() if value.strip()}
    return {name: value.strip() for name, value in values.items() if value.strip()}


def read_chosen(environment: Mapping[str, str], env_file: Path | None) -> dict[str, str]:
    """With the file that `--env-file` names, if it names one."""
    source = {SOURCE: str(env_file)} if env_file else {}
    return read_values(environment, env_file or ENV_FILE) | source


def _read_env_file(path: Path) -> dict[str, str]:
    text = textfiles.read(path)
    values = _parse(text)
    long_values = [value for value in values.values() if "\n" in value]
    for number, line in enumerate(text.split("\n"), 1):
        # The file may be shared with other programs, whose lines are not ours to judge.
        if not (own := _OWN_LINE.match(line)) or any(own[0] in value for value in long_values):
            continue
        name, where = own[1], f"{path}: line {number}"
        if name not in values or not (name in _parse(line) or values[name] in long_values):
            raise InputError(f"{where} is not NAME=value. Check its `=` and quotes.")
        if name not in SETTINGS:
            hint = did_you_mean(name.upper(), SETTINGS) or " Remove it."
            raise InputError(f"{where} sets the unknown `{name}`.{hint}")
        if values[name].startswith(("\u201c", "\u2018")):
            raise InputError(f"{where} has curly quotes. Use straight ones.")
    return {name: value for name, value in values.items() if name in SETTINGS}


def _parse(text: str) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
