"""Settings, from the environment and from `.env` in the working folder."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from dotenv.parser import parse_stream

from checks import textfiles
from checks.config.loading import ConfigFile, load_config
from checks.errors import InputError
from checks.phrases import did_you_mean
from checks.rules.registry import RULE_IDS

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
    "KVBOT_PUBLIC_URL",  # Accepted, but there are no run pages to link to.
    "KVBOT_ALLOW_UNSANDBOXED",
)
_REPOSITORY = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class AppCredentials:
    app_id: str
    private_key: str = field(repr=False)


@dataclass(frozen=True)
class TokenCredentials:
    token: str = field(repr=False)


@dataclass(frozen=True)
class LocalSettings:
    """What every command needs. `secrets` are the paths that code under test must not see."""

    cache_dir: Path
    data_dir: Path
    operator_config: ConfigFile | None
    secrets: tuple[Path, ...]


@dataclass(frozen=True)
class ServerSettings:
    local: LocalSettings
    webhook_secret: str = field(repr=False)
    # Each name as the operator wrote it, by its lower-cased form.
    repositories: Mapping[str, str]
    credentials: AppCredentials | TokenCredentials
    api_url: str
    git_url: str
    database_url: str = field(repr=False)
    allow_unsandboxed: bool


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


def local_settings(values: Mapping[str, str]) -> LocalSettings:
    def path(name: str) -> Path | None:
        return _expanded(values[name]).absolute() if name in values else None

    cache_dir = (
        path("KVBOT_CACHE_DIR") or (path("XDG_CACHE_HOME") or _expanded("~/.cache")) / "kvbot"
    )
    data_dir = (
        path("KVBOT_DATA_DIR") or (path("XDG_DATA_HOME") or _expanded("~/.local/share")) / "kvbot"
    )
    operator_config = None
    if config_path := path("KVBOT_CONFIG"):
        text = _read_setting("KVBOT_CONFIG", config_path)
        operator_config = ConfigFile("KVBOT_CONFIG", text, is_operators=True)
        load_config([operator_config], RULE_IDS)
    database = values.get("KVBOT_DATABASE_URL", "").partition("sqlite:///")[2]
    databases = [Path(database + suffix).absolute() for suffix in ("", "-wal", "-shm") if database]
    secrets = [data_dir, cache_dir, ENV_FILE.absolute(), path("KVBOT_APP_PRIVATE_KEY_FILE")]
    return LocalSettings(cache_dir, data_dir, operator_config, (*filter(None, secrets), *databases))


def server_settings(values: Mapping[str, str]) -> ServerSettings:
    local = local_settings(values)
    secret = _required(values, "KVBOT_WEBHOOK_SECRET", "the secret of the GitHub webhook")
    listed = _required(values, "KVBOT_REPOSITORIES", "comma-separated owner/name pairs")
    repositories = listed.replace(",", " ").split() or [listed]
    for name in repositories:
        if not _REPOSITORY.fullmatch(name):
            raise InputError(f"KVBOT_REPOSITORIES has {name!r}. Write each entry as owner/name.")
    switch = values.get("KVBOT_ALLOW_UNSANDBOXED", "0").lower()
    if switch not in _SWITCH:
        raise InputError(f"KVBOT_ALLOW_UNSANDBOXED is {switch!r}. Set it to 1 or 0.")
    return ServerSettings(
        local=local,
        webhook_secret=secret,
        repositories={name.lower(): name for name in repositories},
        credentials=_credentials(values),
        api_url=_url(values, "KVBOT_GITHUB_API_URL", "https://api.github.com", ("https", "http")),
        git_url=_url(values, "KVBOT_GIT_URL", "https://github.com", ("https", "http", "file")),
        database_url=values.get("KVBOT_DATABASE_URL", f"sqlite:///{local.data_dir / 'kvbot.db'}"),
        allow_unsandboxed=_SWITCH[switch],
    )


def _expanded(path: str) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(
            f"There is no home folder for {path}. Give KVBOT_CACHE_DIR, KVBOT_DATA_DIR and "
            "other paths in full."
        ) from None


def _required(values: Mapping[str, str], name: str, meaning: str) -> str:
    if name not in values:
        raise InputError(f"{name} is not set. Set it to {meaning}, in the environment or in .env.")
    return values[name]


def _read_setting(name: str, path: Path) -> str:
    try:
        return textfiles.read(path)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _credentials(values: Mapping[str, str]) -> AppCredentials | TokenCredentials:
    if "KVBOT_APP_ID" in values or "KVBOT_APP_PRIVATE_KEY_FILE" in values:
        app_id = _required(values, "KVBOT_APP_ID", "the GitHub App's id")
        name = "KVBOT_APP_PRIVATE_KEY_FILE"
        key_file = _required(values, name, "the path of the App's .pem file")
        return AppCredentials(app_id, _read_setting(name, _expanded(key_file)))
    if "KVBOT_GITHUB_TOKEN" not in values:
        raise InputError(
            "No GitHub credentials are set. Set KVBOT_APP_ID and KVBOT_APP_PRIVATE_KEY_FILE, "
            "or KVBOT_GITHUB_TOKEN."
        )
    if not re.fullmatch(r"[!-~]+", values["KVBOT_GITHUB_TOKEN"]):
        raise InputError("KVBOT_GITHUB_TOKEN holds a space or a stray character. Paste it again.")
    return TokenCredentials(values["KVBOT_GITHUB_TOKEN"])


def _url(values: Mapping[str, str], name: str, default: str, schemes: tuple[str, ...]) -> str:
    url = values.get(name, default)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and (parts.scheme == "file" or bool(parts.hostname))
        has_secret = parts.username is not None
    except ValueError:
        valid, has_secret = False, False
    if has_secret:
        raise InputError(f"{name} holds credentials. Remove them; the bot sends its own.")
    if not valid:
        raise InputError(f"{name} is not a URL. Write it like {default}.")
    return url.rstrip("/")
