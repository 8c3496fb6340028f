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
NAMES = (
    "KVBOT_WEBHOOK_SECRET",
    "KVBOT_REPOSITORIES",
    "KVBOT_APP_ID",
    "KVBOT_APP_PRIVATE_KEY_FILE",
    "KVBOT_GITHUB_TOKEN",
    "KVBOT_GITHUB_API_URL",
    "KVBOT_GIT_URL",
    "KVBOT_DATA_DIR",
    "KVBOT_CACHE_DIR",
    "KVBOT_DATABASE_URL",
    "KVBOT_CONFIG",
    "KVBOT_PUBLIC_URL",
    "KVBOT_ALLOW_UNSANDBOXED",
    "KVBOT_OPERATOR_TOKEN",
    "KVBOT_OVERRIDE",
    "KVBOT_GIT_TOKEN",
    "KVBOT_LOG_FORMAT",
    "KVBOT_SWEEP_SECONDS",
    "KVBOT_RUNNER_WAIT_SECONDS",
    "KVBOT_RUNNER_TIMEOUT_SECONDS",
    "KVBOT_DRAIN_SECONDS",
    "KVBOT_RETENTION_DAYS",
    "KVBOT_WRITES_PER_MINUTE",
    "KVBOT_WRITES_PER_HOUR",
    "KVBOT_BASE_SECONDS",
)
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
        if name not in NAMES:
            hint = did_you_mean(name.upper(), NAMES) or " Remove it."
            raise InputError(f"{where} sets the unknown `{name}`.{hint}")
        if values[name].startswith(("\u201c", "\u2018")):
            raise InputError(f"{where} has curly quotes. Use straight ones.")
    return {name: value for name, value in values.items() if name in NAMES}


def _parse(text: str) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
