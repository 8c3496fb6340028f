"""Writes the parts of the manual that come from the code. Run it with `./dev docs`.

A page holds a part between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import argparse
import inspect
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import Field, fields, is_dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from bot.cli import COMMANDS, module_of
from bot.model.commands import help_table
from bot.settings.envfile import SETTINGS
from bot.settings.service import Timing
from checks.config import CellKeys, CompressionKeys, Config, Globs, LaunchKeys, RoleKeys, StoreKeys
from checks.model.judgements import JUDGEMENTS
from checks.rules.registry import HELP, RULE_IDS, RULES
from checks.verdict.document import FIELDS
from checks.verdict.report import Report

DOCS = Path(__file__).parent
_PART = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_WIDTH = 100


def _item(name: str, meaning: str) -> str:
    text = f"- {name}: {meaning}" if meaning else f"- {name}"
    return textwrap.fill(
        text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
    )


def _codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def commands() -> str:
    blocks: list[str] = []
    described: set[str] = set()
    for name, summary in COMMANDS.items():
        parser = argparse.ArgumentParser(f"kvbot {name}", description=_sentence(summary))
        module_of(name).add_arguments(parser)
        blocks += _command(parser, described)
    return "\n\n".join(blocks)


def _sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}."


def _command(parser: argparse.ArgumentParser, described: set[str]) -> Iterator[str]:
    """An option that an earlier command has in the same words is only named."""
    yield f"## `{parser.prog}`"
    yield textwrap.fill(f"{parser.description} {parser.epilog or ''}", _WIDTH).rstrip()
    items, shared = [], []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for choice in action._choices_actions:
                action.choices[choice.dest].description = _sentence(choice.help or choice.dest)
                yield from _command(action.choices[choice.dest], described)
        elif not isinstance(action, argparse._HelpAction):
            if (item := _option(action)) in described:
                shared.append(action.option_strings[0])
            else:
                items.append(item)
    described.update(items)
    if shared:
        items.append(_item(_codes(shared), "as above"))
    if items:
        yield "\n".join(items)


def _option(action: argparse.Action) -> str:
    value = "|".join(action.choices or ()) or action.metavar or action.dest.upper()
    forms = (flag if action.nargs == 0 else f"{flag} {value}" for flag in action.option_strings)
    meaning = action.help or ""
    if meaning.startswith("("):
        return _item(f"{_codes(forms)} {meaning}", "")
    return _item(_codes(forms), meaning)


def configuration() -> str:
    """Without `[runner]`, so that a repository can copy it."""
    sections = (name for name, section in vars(Config()).items() if is_dataclass(section))
    return _toml(name for name in sections if name != "runner")


def _toml(sections: Iterable[str]) -> str:
    tables = ("\n".join([f"[{name}]", *_keys(getattr(Config(), name))]) for name in sections)
    return "```toml\n" + "\n\n".join(tables) + "\n```"


def _keys(section: Any) -> Iterator[str]:
    descriptions = _descriptions(type(section))
    for key in fields(section):
        value, remark = getattr(section, key.name), _remark(key, descriptions.get(key.name, ""))
        value = value.patterns if isinstance(value, Globs) else value
        line = f"{key.name} = {json.dumps(value)}"
        if len(line) + len(remark) <= _WIDTH:
            yield line + remark
        elif isinstance(value, tuple) and value:
            yield f"{key.name} = [{remark}"
            rows = textwrap.wrap(json.dumps(value)[1:-1], _WIDTH - 4, break_on_hyphens=False)
            yield from (f"    {row}" for row in rows)
            yield "]"
        else:
            yield from textwrap.wrap(remark.strip(), _WIDTH, subsequent_indent="# ")
            yield line


def _remark(key: Field[Any], description: str) -> str:
    if "operators" in key.metadata:
        description += " (operator only)"
    others = [json.dumps(choice) for choice in key.metadata.get("choices", ())[1:]]
    if not all(choice in description for choice in others):
        description += f"; also {', '.join(others)}"
    return f"  # {description.strip()}" if description else ""


def _descriptions(section: type) -> dict[str, str]:
    """The comment beside each field of a class, or else the one above it."""
    found = {}
    for above, line in pairwise(inspect.getsource(section).splitlines()):
        if not (key := re.match(r"    (\w+): ", line)):
            continue
        if beside := line.partition("  # ")[2]:
            found[key[1]] = beside
        elif sentence := re.fullmatch(r"    # (.)(.*)\.", above):
            found[key[1]] = sentence[1].lower() + sentence[2]
    return found


def table_keys(keys: type) -> str:
    descriptions = _descriptions(keys)
    items = [_item(f"`{name}`", meaning) for name, meaning in descriptions.items()]
    if plain := [key.name for key in fields(keys) if key.name not in descriptions]:
        items.append(_item(_codes(plain), "as under `[tests]`"))
    return "\n".join(items)


def settings() -> str:
    defaults = {f"KVBOT_{name.upper()}": value for name, value in vars(Timing()).items()}
    return "\n".join(
        _item(f"`{name}`", f"{meaning}. Default: {defaults[name]}" if name in defaults else meaning)
        for name, meaning in SETTINGS.items()
    )


def rules() -> str:
    groups = {
        f"{level.capitalize()}s in the category `{category}`": [rule.id for rule in alike]
        for (category, level), alike in groupby(RULES, lambda rule: (rule.category, rule.level))
    }
    static = {rule.id for rule in RULES}
    groups["Warnings from running the change"] = [name for name in RULE_IDS if name not in static]
    groups["Errors that cannot be switched off"] = [name for name in HELP if name not in RULE_IDS]
    return "\n\n".join(
        f"## {title}\n\n" + "\n".join(_item(f"`{name}`", HELP[name]) for name in names)
        for title, names in groups.items()
    )


def judgements() -> str:
    rows = (f"| `{name}` | {judgement.meaning} |" for name, judgement in JUDGEMENTS.items())
    return "\n".join(["| Judgement | Meaning |", "|---|---|", *rows])


def json_fields() -> str:
    places: dict[type, list[str]] = {}
    for kind, place in _objects(Report, ""):
        places.setdefault(kind, []).append(place)
    blocks = []
    for kind, found in places.items():
        promised = (field for field in FIELDS[kind] if field.description)
        items = (_item(_codes(field.names.split()), field.description) for field in promised)
        blocks += [f"## {'The report' if kind is Report else _codes(found)}", "\n".join(items)]
    return "\n\n".join(blocks)


def _objects(hint: Any, place: str) -> Iterator[tuple[type, str]]:
    """Each kind of JSON object in a value of that type, with its place, such as `cells[]`."""
    if hint not in FIELDS:
        for inner in get_args(hint):
            yield from _objects(inner, f"{place}[]" if get_origin(hint) is tuple else place)
        return
    yield hint, place
    hints = get_type_hints(hint)
    for field in FIELDS[hint]:
        if field.description and not field.derive:
            for name in field.names.split():
                yield from _objects(hints.get(name), f"{place}.{name}" if place else name)


PARTS: Mapping[str, Callable[[], str]] = {
    "commands": commands,
    "comment-commands": help_table,
    "configuration": configuration,
    "runner-keys": lambda: _toml(["runner"]),
    "cell-keys": lambda: table_keys(CellKeys),
    "store-keys": lambda: table_keys(StoreKeys),
    "compression-keys": lambda: table_keys(CompressionKeys),
    "launch-keys": lambda: table_keys(LaunchKeys),
    "role-keys": lambda: table_keys(RoleKeys),
    "settings": settings,
    "rules": rules,
    "judgements": judgements,
    "json": json_fields,
}


def renewed(page: str) -> str:
    return _PART.sub(lambda part: f"{part[1]}{PARTS[part[2]]()}\n{part[3]}", page)


if __name__ == "__main__":
    for path in DOCS.rglob("*.md"):
        path.write_text(renewed(path.read_text()))
