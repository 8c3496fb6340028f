"""The settings of a server and its runners."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from urllib.parse import unquote, urlsplit

from bot.model.assignments import WorkBrief
from bot.model.command_policy import Overriders
from bot.model.credentials import AppCredentials, TokenCredentials
from bot.settings.local import LocalSettings, expanded, local_settings, read_setting
from checks.model.errors import InputError

_REPOSITORY = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_SECRET_NAMES = (
    "KVBOT_WEBHOOK_SECRET",
    "KVBOT_GITHUB_TOKEN",
    "KVBOT_GIT_TOKEN",
    "KVBOT_OPERATOR_TOKEN",
)
_SERVERS_ALONE = ("KVBOT_APP_PRIVATE_KEY_FILE", "KVBOT_GITHUB_TOKEN", "KVBOT_WEBHOOK_SECRET")
_ENTERPRISE_API = "/api/v3"
_SHORTEST_OPERATOR_TOKEN = 16
_WEB = ("https", "http")


@dataclass(frozen=True)
class Timing:
    """The intervals and limits of a server and its runners. Each is the setting `KVBOT_<NAME>`."""

    sweep_seconds: int = 300
    runner_wait_seconds: int = field(default=3600, metadata={"least": 1})
    runner_timeout_seconds: int = field(default=60, metadata={"least": 5})
    drain_seconds: int = 600
    retention_days: int = 30
    writes_per_minute: int = 80
    writes_per_hour: int = 500
    base_seconds: int = 60
    review_seconds: int = field(default=120, metadata={"least": 1})

    @property
    def stall_seconds(self) -> int:
        """Long enough for the work of a dead runner to be noticed, and passed on."""
        return 2 * self.runner_timeout_seconds


@dataclass(frozen=True)
class RunnerSettings:
    """The settings of a runner, all of which a server has too.

    `needless` names the server's secrets that are set here, which a runner should not have.
    """

    local: LocalSettings
    database_url: str = field(repr=False)
    timing: Timing
    logs_json: bool
    git_token: str = field(repr=False)
    secret_texts: tuple[str, ...] = field(repr=False)
    needless: tuple[str, ...]

    @property
    def is_fleet(self) -> bool:
        return self.database_url.startswith("postgres")


@dataclass(frozen=True)
class ServerSettings(RunnerSettings):
    """The settings of the server: a runner's, and those for GitHub and the pages."""

    webhook_secret: str = field(repr=False)
    # Each name as the operator wrote it, by its lower-cased form.
    repositories: Mapping[str, str]
    credentials: AppCredentials | TokenCredentials
    api_url: str
    git_url: str
    public_url: str
    operator_token: str = field(repr=False)
    overriders: Overriders

    def remote(self, repository: str) -> str:
        return f"{self.git_url}/{self.repositories.get(repository, repository)}.git"

    def brief_for(self, repository: str) -> WorkBrief:
        config = self.local.operator_config.text if self.local.operator_config else ""
        return WorkBrief(self.remote(repository), config, is_whole=not self.is_fleet)

    def page(self, run_id: str) -> str:
        return f"{self.public_url}/runs/{run_id}" if self.public_url else ""


def runner_settings(values: Mapping[str, str]) -> RunnerSettings:
    settings = common_settings(values)
    if not settings.is_fleet:
        raise InputError(
            "A runner needs the server's PostgreSQL database. Set KVBOT_DATABASE_URL to "
            "postgresql://USER:PASSWORD@HOST/NAME. On SQLite, `kvbot serve` runs the tests itself."
        )
    return settings


def server_settings(values: Mapping[str, str]) -> ServerSettings:
    common = common_settings(values)
    secret = _required(values, "KVBOT_WEBHOOK_SECRET", "the secret of the GitHub webhook")
    listed = _required(values, "KVBOT_REPOSITORIES", "comma-separated owner/name pairs")
    repositories = repository_names(listed, "KVBOT_REPOSITORIES")
    operator_token = values.get("KVBOT_OPERATOR_TOKEN", "")
    if 0 < len(operator_token) < _SHORTEST_OPERATOR_TOKEN:
        raise InputError(
            f"KVBOT_OPERATOR_TOKEN is easy to guess. Give it {_SHORTEST_OPERATOR_TOKEN} random "
            "characters or more."
        )
    api_url, git_url = github_urls(values)
    public_url = values.get("KVBOT_PUBLIC_URL", "")
    return ServerSettings(
        **vars(common),
        webhook_secret=secret,
        repositories={name.lower(): name for name in repositories},
        credentials=_credentials(values),
        api_url=api_url,
        git_url=git_url,
        public_url=public_url and checked_url(public_url, "KVBOT_PUBLIC_URL"),
        operator_token=operator_token,
        overriders=_overriders(values.get("KVBOT_OVERRIDE", "maintainers").lower()),
    )


def _overriders(text: str) -> Overriders:
    if text in ("maintainers", "admins", "off"):
        return Overriders(text != "off", text == "admins")
    names = text.replace(",", " ").split()
    if not names or not all(re.fullmatch(r"@[\w-]+", name) for name in names):
        raise InputError(
            f"KVBOT_OVERRIDE is {text!r}. Set it to maintainers, admins or off, or list logins "
            "with an @ before each."
        )
    return Overriders(logins=tuple(name[1:] for name in names))


def repository_names(listed: str, setting: str) -> list[str]:
    names = listed.replace(",", " ").split() or [listed]
    for name in names:
        if not _REPOSITORY.fullmatch(name):
            raise InputError(f"{setting} has {name!r}. Write each entry as owner/name.")
    return names


def github_urls(values: Mapping[str, str]) -> tuple[str, str]:
    """The API's and git's."""
    name = "KVBOT_GITHUB_API_URL"
    api = checked_url(values.get(name, "https://api.github.com"), name, "https://api.github.com")
    # Otherwise an Enterprise Server's token would be sent to github.com.
    own = (
        api.removesuffix(_ENTERPRISE_API) if api.endswith(_ENTERPRISE_API) else "https://github.com"
    )
    return api, checked_url(values.get("KVBOT_GIT_URL", own), "KVBOT_GIT_URL", own, (*_WEB, "file"))


def common_settings(values: Mapping[str, str]) -> RunnerSettings:
    local = local_settings(values)
    log_format = values.get("KVBOT_LOG_FORMAT", "json").lower()
    if log_format not in ("json", "text"):
        raise InputError(f"KVBOT_LOG_FORMAT is {log_format!r}. Set it to json or text.")
    database_url = values.get("KVBOT_DATABASE_URL", f"sqlite:///{local.data_dir / 'kvbot.db'}")
    passwords = re.findall(r"://[^:/]*:(.+)@", database_url) + re.findall(
        r"password=([^&]+)", database_url
    )
    tokens = (values[name] for name in _SECRET_NAMES if name in values)
    return RunnerSettings(
        local=local,
        database_url=database_url,
        timing=_timing(values),
        logs_json=log_format == "json",
        git_token=values.get("KVBOT_GIT_TOKEN", ""),
        secret_texts=(*tokens, *passwords, *map(unquote, passwords)),
        needless=tuple(name for name in _SERVERS_ALONE if name in values),
    )


def _timing(values: Mapping[str, str]) -> Timing:
    chosen = {}
    for entry in fields(Timing):
        name, least = f"KVBOT_{entry.name.upper()}", entry.metadata.get("least", 0)
        text = values.get(name, str(entry.default))
        if not re.fullmatch(r"[0-9]{1,7}", text) or int(text) < least:
            raise InputError(f"{name} is {text!r}. Set it to a whole number from {least} up.")
        chosen[entry.name] = int(text)
    return Timing(**chosen)


def _required(values: Mapping[str, str], name: str, meaning: str) -> str:
    if name not in values:
        raise InputError(f"{name} is not set. Set it to {meaning}, in the environment or in .env.")
    return values[name]


def _credentials(values: Mapping[str, str]) -> AppCredentials | TokenCredentials:
    if "KVBOT_APP_ID" in values or "KVBOT_APP_PRIVATE_KEY_FILE" in values:
        app_id = _required(values, "KVBOT_APP_ID", "the GitHub App's id")
        name = "KVBOT_APP_PRIVATE_KEY_FILE"
        key_file = _required(values, name, "the path of the App's .pem file")
        return AppCredentials(app_id, read_setting(name, expanded(key_file)))
    if "KVBOT_GITHUB_TOKEN" not in values:
        raise InputError(
            "No GitHub credentials are set. Set KVBOT_APP_ID and KVBOT_APP_PRIVATE_KEY_FILE, "
            "or KVBOT_GITHUB_TOKEN."
        )
    if not re.fullmatch(r"[!-~]+", values["KVBOT_GITHUB_TOKEN"]):
        raise InputError("KVBOT_GITHUB_TOKEN holds a space or a stray character. Paste it again.")
    return TokenCredentials(values["KVBOT_GITHUB_TOKEN"])


def checked_url(
    url: str, name: str, example: str = "https://kvbot.example.org", schemes: tuple[str, ...] = _WEB
) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and (parts.scheme == "file" or bool(parts.hostname))
        has_secret = parts.username is not None
    except ValueError:
        valid, has_secret = False, False
    if has_secret:
        raise InputError(f"{name} holds credentials. Remove them; the bot sends its own.")
    if not valid or (parts.scheme != "file" and re.search(r"[\s()?#]", url)):
        raise InputError(f"{name} is not a URL. Write it like {example}.")
    return url.rstrip("/")
