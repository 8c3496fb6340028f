"""Reads configuration files, and says what is wrong with a bad one."""

import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from pathspec import GitIgnoreSpec

from checks.config import OFF, CellKeys, CompressionKeys, Config, Globs, LaunchKeys, StoreKeys
from checks.config.kinds import launch_named
from checks.model.cells import CELL_GROUPS
from checks.model.errors import InputError
from checks.model.findings import Level
from checks.model.phrases import code, did_you_mean, listing
from checks.mxnet.launches import LAUNCHES, TESTERS
from checks.mxnet.stores import BUILT_IN, USUAL_STORE_TYPES

_NEW_CELL_ID = re.compile(r"(unit|dist|gpu)/[A-Za-z0-9_./-]{1,150}")
_ROW_NAME = re.compile(r"[a-z0-9][a-z0-9_]{0,39}")
_ROWS = {"stores": StoreKeys, "compressions": CompressionKeys, "launches": LaunchKeys}
_EXCLUSIVE = {"command": ("file", "args", "launch", "mpi"), "launch": ("mpi",)}
_IGNORED = {"conformance": ("args", "mpi"), "bench": ("args", "mpi", "workers", "launch")}
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class ConfigFile:
    """The text of one configuration file, and the name that errors call it by."""

    name: str
    text: str
    is_operators: bool = False


class _Invalid(Exception):
    pass


def load_config(files: Iterable[ConfigFile], rule_ids: Collection[str]) -> Config:
    """Lay each file over the defaults; a later file wins, key by key."""
    config = Config()
    for file in files:
        try:
            document = tomllib.loads(file.text)
            if not file.is_operators:
                _refuse_operators_keys(document)
            config = _apply(config, document, rule_ids)
            _require_sound_rows(config)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{file.name} is not valid TOML: {error}. Fix the syntax.") from None
        except _Invalid as error:
            raise InputError(f"{file.name}: {error}") from None
    return config


def require_command_for_library(files: Iterable[ConfigFile], config: Config) -> None:
    """For all the files of a review, since one may name the library and another the command."""
    tables = {file.name: tomllib.loads(file.text).get("build", {}) for file in files}
    # A copy of the documented defaults has an empty command beside the usual library.
    is_default = config.build.library == Config().build.library
    if config.build.command or (is_default and any("command" in t for t in tables.values())):
        return
    for name in (name for name, table in tables.items() if "library" in table):
        raise InputError(
            f"{name}: `build.library` names what `build.command` makes, and there is no command. "
            "For a library that is already built, use `--library` or `build.prebuilt`."
        )


def _refuse_operators_keys(document: Mapping[str, Any]) -> None:
    names = ["[runner]"] if "runner" in document else []
    for name, section in vars(Config()).items():
        if is_dataclass(section) and isinstance(table := document.get(name), dict):
            own = (key.name for key in fields(section) if "operators" in key.metadata)
            names += [f"{name}.{key}" for key in own if table.get(key)]
    if names:
        raise _Invalid(f"{code(names[0])} is the operator's. Move it to the file in KVBOT_CONFIG.")


def _apply(config: Config, document: Mapping[str, Any], rule_ids: Collection[str]) -> Config:
    sections = [section.name for section in fields(config)]
    changes: dict[str, Any] = {}
    for name, table in document.items():
        _require_known(name, sections, "section")
        if not isinstance(table, dict):
            header = '[cells."dist/name"]' if name == "cells" else f"[{name}]"
            raise _Invalid(f"{code(name)} must be a section. Write `{header}` above its keys.")
        if name == "rules":
            for rule, level in table.items():
                _require_known(rule, rule_ids, "rule")
                _require_choice(f"rules.{rule}", level, [*Level, OFF])
            changes[name] = {**config.rules, **table}
        elif name == "cells":
            changes[name] = _apply_cells(config.cells, table)
        elif name in _ROWS:
            before, rows = getattr(config, name), _checked_rows(name, _ROWS[name](), table)
            changes[name] = before | {row: before.get(row, {}) | rows[row] for row in rows}
        else:
            section = getattr(config, name)
            changes[name] = replace(section, **_checked_keys(name, section, table))
    return replace(config, **changes)


def _apply_cells(
    before: Mapping[str, Mapping[str, Any]], tables: Mapping[str, Any]
) -> Mapping[str, Mapping[str, Any]]:
    cells = dict(before)
    for cell_id, table in tables.items():
        name = f'cells."{cell_id}"'
        if not isinstance(table, dict):
            raise _Invalid(f'{code(cell_id)} belongs to one cell. Put it under `[cells."ID"]`.')
        # Moved to the end, so that the later file's table is also applied later.
        keys = cells[cell_id] = {**cells.pop(cell_id, {}), **_checked_keys(name, CellKeys(), table)}
        made_by = [key for key in ("file", "command") if key in keys]
        if made_by and not _NEW_CELL_ID.fullmatch(cell_id):
            raise _Invalid(
                f"{code(name)} sets {code(made_by[0])}, so its id must start with `unit/`, `dist/` "
                "or `gpu/` and go on in letters, digits and `_./-`."
            )
        for first, others in _EXCLUSIVE.items():
            for other in others if keys.get(first) else ():
                if keys.get(other):
                    raise _Invalid(f"{code(name)} sets {code(first)}, so leave out {code(other)}.")
        group = cell_id.lower().partition("/")[0]
        if group not in CELL_GROUPS and not set(group) & set("*?["):
            starts = listing([code(f"{start}/") for start in CELL_GROUPS], limit=9, last="or")
            raise _Invalid(f"{code(name)} matches no cell. An id starts with {starts}.")
        for key in _IGNORED.get(group, ()):
            if keys.get(key):
                raise _Invalid(f"{code(name)} sets {code(key)}, which the bot's own cells ignore.")
        if keys.get("gpus") and not cell_id.startswith(("gpu/", "conformance/gpu/")):
            raise _Invalid(f"{code(name)} sets `gpus`, so its id must start with `gpu/`.")
    return cells


def _checked_rows(name: str, keys: object, tables: object) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise _Invalid(f"{code(name)} holds tables. Put its keys under `[{name}.NAME]`.")
    for row in tables:
        if not _ROW_NAME.fullmatch(row):
            raise _Invalid(f"{code(f'{name}.{row}')}: name it in small letters, digits and `_`.")
    return {row: _checked_keys(f"{name}.{row}", keys, table) for row, table in tables.items()}


def _require_sound_rows(config: Config) -> None:
    """What no single key shows: names that are taken, and names that stand for nothing."""
    taken = {"stores": [kind.name for kind in BUILT_IN], "launches": list(LAUNCHES)}
    for section, names in (taken | {"compressions": ["1bit", "2bit"]}).items():
        for name in filter(getattr(config, section).__contains__, names):
            raise _Invalid(f"{code(f'{section}.{name}')} is built in. Give yours another name.")
    for keys in (*config.stores.values(), *config.cells.values()):
        if keys.get("launch"):
            _require_known(keys["launch"], [*LAUNCHES, *config.launches], "launch")
    for name, keys in config.stores.items():
        if not keys.get("create", name).strip():
            raise _Invalid(f"{code(f'stores.{name}.create')} is empty. Leave it out.")
        if keys.get("create") in USUAL_STORE_TYPES and not keys.get("environment"):
            raise _Invalid(
                f"{code(keys['create'])} is a built-in store. Give {code(f'stores.{name}')} the "
                "`environment` that sets it apart, or set `launch` on a cell instead."
            )
        if not keys.get("synchronous", True) and "optimizer" not in keys.get("offers", ()):
            raise _Invalid(
                f'{code(f"stores.{name}")} is asynchronous, so it must offer "optimizer".'
            )
    for name in config.launches:
        roles = launch_named(config, name).roles
        if not any(role.runs_tests for role in roles):
            raise _Invalid(f"{code(f'launches.{name}')} needs a role with `tests = true`.")
        for role in (role for role in roles if role.name in TESTERS and not role.runs_tests):
            where = code(f"launches.{name}.roles.{role.name}")
            raise _Invalid(f"{where} needs `tests = true`, or another name.")
        users = (*config.stores.values(), *config.cells.values())
        if all(keys.get("launch") != name for keys in users):
            raise _Invalid(f"{code(f'launches.{name}')} is used by no store or cell.")


def _checked_keys(name: str, section: Any, table: Mapping[str, Any]) -> dict[str, Any]:
    limits = {entry.name: entry.metadata for entry in fields(section)}
    changes = {}
    for key, value in table.items():
        _require_known(key, limits, f"{code(f'[{name}]')} key")
        changes[key] = _checked(f"{name}.{key}", value, getattr(section, key), limits[key])
    return changes


def _checked(key: str, value: Any, default: object, limits: Mapping[str, Any]) -> object:
    if isinstance(default, Globs):
        return _checked_globs(key, value)
    if isinstance(default, tuple):
        items = _checked_list(key, value, limits.get("absolute", False))
        for item in items if "items" in limits else ():
            _require_choice(key, item, limits["items"])
        return items
    if "of" in limits:
        return _checked_rows(key, limits["of"](), value)
    if isinstance(default, Mapping):
        return (_checked_addresses if "by_path" in limits else _checked_variables)(key, value)
    if "choices" in limits:
        _require_choice(key, value, limits["choices"])
        return value
    if isinstance(default, bool):
        wanted, valid = "`true` or `false`, without quotes", isinstance(value, bool)
    elif isinstance(default, int):
        allowed = limits["range"]
        wanted = f"a whole number from {allowed[0]} to {allowed[-1]}, without quotes"
        valid = type(value) is int and value in allowed
    elif "path" in limits:
        if isinstance(value, str):
            value = value.strip().removeprefix("./").strip("/")
        wanted = "a path within the repository, in quotes"
        valid = _is_text(value) and bool(value or "optional" in limits)
        valid = valid and ".." not in value.split("/")
    elif "operators" in limits:
        parts = limits["containing"]
        wanted = f"a full path{''.join(f' with {code(part)} in it' for part in parts)}, in quotes"
        valid = value == "" or (
            _is_text(value) and value.startswith("/") and all(part in value for part in parts)
        )
    else:
        wanted, valid = "text in quotes", _is_text(value)
    if not valid:
        raise _Invalid(f"{code(key)} is {code(repr(value))}. Make it {wanted}.")
    return value


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _checked_list(key: str, value: Any, absolute: bool) -> tuple[str, ...]:
    valid = isinstance(value, list) and all(map(_is_text, value))
    if not valid or (absolute and not all(item.startswith("/") for item in value)):
        example = 'full paths, such as `["/opt/a"]`' if absolute else 'texts, such as `["a", "b"]`'
        raise _Invalid(f"{code(key)} is {code(repr(value))}. Make it a list of {example}.")
    return tuple(value)


def _checked_variables(key: str, value: object) -> dict[str, str]:
    if isinstance(value, dict) and all(
        _VARIABLE.fullmatch(name) and (_is_text(text) or type(text) in (int, float))
        for name, text in value.items()
    ):
        return {name: str(text) for name, text in value.items()}
    example = '`{ NAME = "value" }`'
    raise _Invalid(f"{code(key)} is {code(repr(value))}. Make it a table, such as {example}.")


def _checked_addresses(key: str, value: object) -> dict[str, str]:
    if isinstance(value, dict) and all(map(_is_text, value.values())):
        return {path.removeprefix("./").strip("/"): address for path, address in value.items()}
    example = '`{ "3rdparty/ps-lite" = "/srv/git/ps-lite.git" }`'
    raise _Invalid(f"{code(key)} is {code(repr(value))}. Make it a table, such as {example}.")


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
        options = listing([code(f'"{choice}"') for choice in choices], limit=40, last="or")
        raise _Invalid(f"{code(key)} is {code(repr(value))}. Use {options}.")
