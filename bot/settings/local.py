"""The settings that every command needs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bot.settings.envfile import ENV_FILE, SOURCE, read_values
from checks.change.gitdir import GitDir, GitError
from checks.config import Config, textfiles
from checks.config.loading import ConfigFile, load_config
from checks.model.errors import InputError
from checks.rules.registry import RULE_IDS

_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_UNSANDBOXED = "KVBOT_ALLOW_UNSANDBOXED"


@dataclass(frozen=True)
class LocalSettings:
    """The settings that every command needs.

    `secrets` are the paths that code under test must not see.
    """

    cache_dir: Path
    data_dir: Path
    operator_config: ConfigFile | None
    secrets: tuple[Path, ...]
    allow_unsandboxed: bool

    @property
    def config(self) -> Config:
        """The operator's file alone, before any repository's."""
        return load_config(filter(None, [self.operator_config]), RULE_IDS)


def read_local_settings() -> LocalSettings:
    """Here `.env` may be a file of the branch under review, so it cannot lift the sandbox."""
    if read_values({}) and _is_committed(ENV_FILE):
        raise InputError(
            f"{ENV_FILE} is tracked by git, so a branch could choose its settings. Run kvbot from "
            "another folder with --repo, or untrack the file."
        )
    allowed = os.environ.get(_UNSANDBOXED, "").strip() or "0"
    return local_settings(read_values(os.environ) | {_UNSANDBOXED: allowed})


def _is_committed(path: Path) -> bool:
    try:
        return bool(GitDir(Path()).run("ls-files", "--", str(path)))
    except GitError:
        return False


def local_settings(values: Mapping[str, str]) -> LocalSettings:
    def path(name: str) -> Path | None:
        return expanded(values[name]).absolute() if name in values else None

    cache_dir = (
        path("KVBOT_CACHE_DIR") or (path("XDG_CACHE_HOME") or expanded("~/.cache")) / "kvbot"
    )
    data_dir = (
        path("KVBOT_DATA_DIR") or (path("XDG_DATA_HOME") or expanded("~/.local/share")) / "kvbot"
    )
    operator_config = None
    if config_path := path("KVBOT_CONFIG"):
        text = read_setting("KVBOT_CONFIG", config_path)
        operator_config = ConfigFile("KVBOT_CONFIG", text, is_operators=True)
        load_config([operator_config], RULE_IDS)
    database = values.get("KVBOT_DATABASE_URL", "").partition("sqlite:///")[2]
    databases = [Path(database + suffix).absolute() for suffix in ("", "-wal", "-shm") if database]
    secrets = [data_dir, cache_dir, ENV_FILE.absolute(), path("KVBOT_APP_PRIVATE_KEY_FILE")]
    secrets.append(path(SOURCE))
    hidden = (*filter(None, secrets), *databases)
    switch = values.get(_UNSANDBOXED, "0").lower()
    if switch not in _SWITCH:
        raise InputError(f"{_UNSANDBOXED} is {switch!r}. Set it to 1 or 0.")
    return LocalSettings(cache_dir, data_dir, operator_config, hidden, _SWITCH[switch])


def expanded(path: str) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise InputError(
            f"There is no home folder for {path}. Give KVBOT_CACHE_DIR, KVBOT_DATA_DIR and "
            "other paths in full."
        ) from None


def read_setting(name: str, path: Path) -> str:
    try:
        return textfiles.read(path)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
