"""`.kvbot.toml`, with defaults that fit apache/mxnet."""

import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from pathspec import GitIgnoreSpec

from checks.errors import InputError
from checks.model import Level
from checks.phrases import code, did_you_mean, listing

FILE_NAME = ".kvbot.toml"
OFF = "off"


@dataclass(frozen=True)
class Globs:
    """Path patterns, written as in `.gitignore`."""

    patterns: tuple[str, ...]

    @cached_property
    def spec(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines(self.patterns)

    def __contains__(self, path: str) -> bool:
        return self.spec.match_file(path)


def _globs(*patterns: str) -> Globs:
    return Globs(patterns)


def _number(default: int, least: int, most: int) -> Any:
    return field(default=default, metadata={"range": range(least, most + 1)})


@dataclass(frozen=True)
class Paths:
    package: str = "python/mxnet"
    implementation: Globs = _globs(
        "/python/mxnet/kvstore/",
        "/python/mxnet/kvstore*.py",
        "/src/kvstore/",
        "/include/mxnet/kvstore.h",
        "/3rdparty/ps-lite",
        "/ps-lite",
    )
    native: Globs = _globs(
        "/src/",
        "/include/",
        "/3rdparty/",
        "/ps-lite",
        "/cmake/",
        "/CMakeLists.txt",
        "/Makefile",
        "/tests/cpp/",
    )
    checkout: Globs = _globs("/python/", "/tests/", "/*.py", "/*.ini", "/*.cfg", "/*.toml")
    ignore: Globs = _globs("/3rdparty/**/*.py")


@dataclass(frozen=True)
class Tests:
    unit: Globs = _globs("test_*kvstore*.py")
    distributed: Globs = _globs("dist_*kvstore*.py", "/tests/nightly/test_server_profiling.py")
    gpu: Globs = _globs(
        "**/gpu/test_*kvstore*.py",
        "/tests/python/gpu/test_device.py",
        "/tests/python/gpu/test_nccl.py",
        "/tests/nightly/test_kvstore.py",
        "dist_device_*kvstore*.py",
    )
    workers: int = _number(2, 1, 64)
    servers: int = _number(1, 1, 64)
    timeout_seconds: int = _number(900, 1, 86_400)
    stall_seconds: int = _number(60, 1, 86_400)
    output_megabytes: int = _number(16, 1, 1024)


@dataclass(frozen=True)
class Runtime:
    mxnet: str = field(default="auto", metadata={"choices": ("auto", "1.9.1", "2.0.0b1")})


@dataclass(frozen=True)
class Gpu:
    check: bool = True


@dataclass(frozen=True)
class Comments:
    max_inline: int = _number(20, 0, 100)


@dataclass(frozen=True)
class Config:
    paths: Paths = field(default_factory=Paths)
    tests: Tests = field(default_factory=Tests)
    runtime: Runtime = field(default_factory=Runtime)
    gpu: Gpu = field(default_factory=Gpu)
    comments: Comments = field(default_factory=Comments)
    rules: Mapping[str, str] = field(default_factory=dict)

    def level(self, rule: str, default: Level) -> Level | None:
        """The level at which a rule reports, or None when it is off."""
        chosen = self.rules.get(rule, default)
        return None if chosen == OFF else Level(chosen)


@dataclass(frozen=True)
class ConfigFile:
    name: str
    text: str


class _Invalid(Exception):
    pass


def load_config(files: Iterable[ConfigFile], rule_ids: Collection[str]) -> Config:
    """Lay each file over the defaults; a later file wins, key by key."""
    config = Config()
    for file in files:
        try:
            config = _apply(config, tomllib.loads(file.text), rule_ids)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{file.name} is not valid TOML: {error}. Fix the syntax.") from None
        except _Invalid as error:
            raise InputError(f"{file.name}: {error}") from None
    return config


def _apply(config: Config, document: Mapping[str, Any], rule_ids: Collection[str]) -> Config:
    sections = [section.name for section in fields(config)]
    changes: dict[str, Any] = {}
    for name, table in document.items():
        _require_known(name, sections, "section")
        if not isinstance(table, dict):
            raise _Invalid(f"{code(name)} must be a section. Write `[{name}]` above its keys.")
        if name == "rules":
            for rule, level in table.items():
                _require_known(rule, rule_ids, "rule")
                _require_choice(f"rules.{rule}", level, [*Level, OFF])
            changes[name] = {**config.rules, **table}
        else:
            changes[name] = _apply_section(name, getattr(config, name), table)
    return replace(config, **changes)


def _apply_section(name: str, section: Any, table: Mapping[str, Any]) -> Any:
    limits = {entry.name: entry.metadata for entry in fields(section)}
    changes = {}
    for key, value in table.items():
        _require_known(key, limits, f"`[{name}]` key")
        changes[key] = _checked(f"{name}.{key}", value, getattr(section, key), limits[key])
    return replace(section, **changes)


def _checked(key: str, value: Any, default: object, limits: Mapping[str, Any]) -> object:
    if isinstance(default, Globs):
        return _checked_globs(key, value)
    if "choices" in limits:
        _require_choice(key, value, limits["choices"])
        return value
    if isinstance(default, bool):
        wanted, valid = "`true` or `false`, without quotes", isinstance(value, bool)
    elif isinstance(default, int):
        allowed = limits["range"]
        wanted = f"a whole number from {allowed[0]} to {allowed[-1]}, without quotes"
        valid = type(value) is int and value in allowed
    else:
        if isinstance(value, str):
            value = value.strip().removeprefix("./").strip("/")
        wanted, valid = "a folder's path in quotes", isinstance(value, str) and bool(value)
    if not valid:
        raise _Invalid(f"`{key}` is {code(repr(value))}. Make it {wanted}.")
    return value


def _checked_globs(key: str, value: object) -> Globs:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise _Invalid(f'`{key}` is {code(repr(value))}. Make it a list, such as `["a/*.py"]`.')
    patterns = tuple(item[1:] if item.startswith("./") else item for item in value)
    try:
        GitIgnoreSpec.from_lines(patterns)
    except Exception as error:  # pathspec lets the errors of `re` through beside its own
        raise _Invalid(f"`{key}`: {code(error)}. Write patterns as in `.gitignore`.") from None
    return Globs(patterns)


def _require_known(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        options = listing([code(option) for option in known], limit=40, last="or")
        raise _Invalid(
            f"unknown {kind} {code(name)}.{did_you_mean(name, known) or f' Use {options}.'}"
        )


def _require_choice(key: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        options = listing([code(f'"{choice}"') for choice in choices], last="or")
        raise _Invalid(f"{code(key)} is {code(repr(value))}. Use {options}.")
