"""Reads the settings' texts, from the environment and from `.env` in the working folder."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from checks import textfiles
from checks.errors import InputError
from checks.phrases import did_you_mean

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
    "KVBOT_GIT_TOKEN",
    "KVBOT_LOG_FORMAT",
    "KVBOT_SWEEP_SECONDS",
    "KVBOT_RUNNER_WAIT_SECONDS",
    "KVBOT_RUNNER_TIMEOUT_SECONDS",
    "KVBOT_DRAIN_SECONDS",
    "KVBOT_RETENTION_DAYS",
)


def read_values(environment: Mapping[str, str], env_file: Path = ENV_FILE) -> dict[str, str]:
    """The environment wins over the file, and an empty value counts as unset."""
    values = _read_env_file(env_file) if env_file.is_file() else {}
    values |= {name: value for name, value in environment.items() if value.strip()}
    return {name: value.strip() for name, value in values.items() if value.strip()}


def _read_env_file(path: Path) -> dict[str, str]:
    values = {}
    for entry in parse_stream(io.StringIO(textfiles.read(path))):
        text = entry.original.string
        # The file may be shared with other programs, whose lines are not ours to judge.
        if not re.match(r"\s*(export\s+|set\s+)?KVBOT_", text, re.IGNORECASE):
            continue
        line = entry.original.line + text[: -len(text.lstrip())].count("\n")
        if entry.error or entry.key is None or entry.value is None:
            raise InputError(f"{path}: line {line} is not NAME=value. Check its `=` and quotes.")
        if entry.key not in NAMES:
            hint = did_you_mean(entry.key.upper(), NAMES) or " Remove it."
            raise InputError(f"{path}: line {line} sets the unknown `{entry.key}`.{hint}")
        if entry.value.startswith(("\u201c", "\u2018")):
            raise InputError(f"{path}: line {line} has curly quotes. Use straight ones.")
        values[entry.key] = entry.value
    return values
