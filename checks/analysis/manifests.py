"""The files in which a project lists what it needs: pip's, setuptools', Poetry's and conda's."""

import ast
import configparser
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from packaging.requirements import Requirement

from checks.analysis.python.syntax import UNPARSABLE, parse_python

# Anybody may write these files, and no real one comes near.
_MAX_ENTRIES, _MAX_ENTRY_LENGTH, _MAX_YAML_LENGTH = 5000, 300, 2**16
# What pip takes off a line before it reads the requirement: a comment, options, a continuation.
_PIPS_OWN = re.compile(r"#|\s-|\\")
_CONDA_EXPORT = re.compile(r"^([\w.-]+)=(\d[^=\s]*)(=\S+)?$")
# pip long took `<1.6.*` for `<1.6`, and `packaging` rejects it.
_ORDERED_WILDCARD = re.compile(r"((?:[<>]=?|~=)\s?[\d.]*\d)\.\*")
_CLAUSE = re.compile(r"([<>=!~^]{0,3})\s?(\d[\w.*]*)")
_CLASSIFIER = re.compile(r"Programming Language :: Python :: (\d)")


@dataclass(frozen=True)
class Manifest:
    """What one file asks for. Python itself is among the `requirements`, as `python`.

    `python_majors` are the major versions that its classifiers name.
    """

    requirements: tuple[Requirement, ...]
    python_majors: frozenset[str]


def is_manifest(path: str) -> bool:
    return bool(_ANY_FORMAT.fullmatch(path.removeprefix("python/")))


def read_manifest(path: str, text: str) -> Manifest:
    """A file that is not valid gives what could be read of it."""
    name = path.removeprefix("python/")
    read = next(read for pattern, read in _FORMATS.items() if re.fullmatch(pattern, name))
    entries: list[str] = []
    with suppress(*UNPARSABLE, configparser.Error):
        entries.extend(islice(read(text), _MAX_ENTRIES))
    requirements = []
    for entry in entries:
        written = _PIPS_OWN.split(entry, maxsplit=1)[0].strip()
        if len(written) <= _MAX_ENTRY_LENGTH:
            with suppress(ValueError, RecursionError):
                requirements.append(Requirement(_ORDERED_WILDCARD.sub(r"\1", written)))
    majors = frozenset(found[1] for found in map(_CLASSIFIER.match, entries) if found)
    return Manifest(tuple(requirements), majors)


def _pip(text: str) -> Iterator[str]:
    lines = (line for line in map(str.strip, text.splitlines()) if line[:1].isalnum())
    return (_CONDA_EXPORT.sub(r"\1==\2", line) for line in lines)


def _setup_script(text: str) -> Iterator[str]:
    """A script may gather its lists in any way, so each of its strings is tried."""
    for node in ast.walk(parse_python(text)):
        match node:
            case ast.keyword("python_requires", ast.Constant(str(allowed))):
                yield f"python{allowed}"
            case ast.Constant(str(string)) if "\n" not in string:
                yield string


def _setup_settings(text: str) -> Iterator[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    yield f"python{parser.get('options', 'python_requires', fallback='')}"
    yield from _pip(parser.get("metadata", "classifiers", fallback=""))
    keys = ("install_requires", "setup_requires", "tests_require")
    lists = [parser.get("options", key, fallback="") for key in keys]
    if parser.has_section(extras := "options.extras_require"):
        lists += parser[extras].values()
    for listed in lists:
        yield from _pip(listed if "\n" in listed else listed.replace(";", "\n"))


def _pyproject(text: str) -> Iterator[str]:
    document = tomllib.loads(text)
    yield from (f"python{allowed}" for allowed in _strings(document, "project.requires-python"))
    yield from _strings(
        document,
        *("project.dependencies", "project.optional-dependencies.*", "project.classifiers"),
        *("dependency-groups.*", "build-system.requires"),
    )
    tables = ("dependencies", "dev-dependencies", "group.*.dependencies")
    yield from _from_tables(document, *(f"tool.poetry.{table}" for table in tables))


def _pipfile(text: str) -> Iterator[str]:
    document = tomllib.loads(text)
    for number in _strings(document, "requires.python_version", "requires.python_full_version"):
        yield from _translated("python", number)
    yield from _from_tables(document, "packages", "dev-packages")


def _conda(text: str) -> Iterator[str]:
    # Few projects need it, and it is slow to import.
    import yaml  # type: ignore[import-untyped]

    try:
        # This loader keeps `3.10` as text, and expands no merge keys.
        document = yaml.load(text[:_MAX_YAML_LENGTH], yaml.BaseLoader)
    except yaml.YAMLError:
        return
    for entry in _strings(document, "dependencies"):
        # As in `channel::name=version=build`.
        if found := re.match(r"([\w.-]+)\s*([<>=!~]*[\w.*]*(?:[,|]\S+)?)", entry.split("::")[-1]):
            yield from _translated(found[1], found[2])
    for listed in islice(_at(document, ["dependencies", "pip"]), 1):
        yield from _strings(listed, "")


def _pyenv(text: str) -> Iterator[str]:
    for line in _pip(text):
        yield from _translated("python", line) if line[0].isdigit() else ()


def _at(value: object, keys: list[str]) -> Iterator[object]:
    """What lies under some keys, in each item of any list on the way. `*` is any key."""
    if not keys:
        yield value
        return
    for table in value if isinstance(value, list) else [value]:
        if isinstance(table, dict):
            for inner in table.values() if keys[0] == "*" else [table.get(keys[0])]:
                yield from () if inner is None else _at(inner, keys[1:])


def _strings(document: object, *paths: str) -> Iterator[str]:
    for path in paths:
        for value in _at(document, path.split(".") if path else []):
            items = value if isinstance(value, list) else [value]
            yield from (item for item in items if isinstance(item, str))


def _from_tables(document: object, *paths: str) -> Iterator[str]:
    """Poetry and Pipenv map each name to its versions, or to tables that hold them."""
    for table in (table for path in paths for table in _at(document, path.split("."))):
        for name, wanted in table.items() if isinstance(table, dict) else ():
            for versions in list(_strings(wanted, "", "version")) or [""]:
                yield from _translated(name, versions)


def _translated(name: str, versions: str) -> Iterator[str]:
    """In pip's notation, which has no `^`, `~`, `=`, `|` or bare number."""
    for option in re.split(r"\|+", versions[:_MAX_ENTRY_LENGTH]):
        yield name + ",".join(_clause(*found) for found in _CLAUSE.findall(option))


def _clause(operator: str, number: str) -> str:
    if operator in ("^", "~"):
        fixed = number.split(".")[: 1 if operator == "^" else 2]
        return f">={number},=={'.'.join(fixed)}.*"
    if operator in ("", "="):
        return f"=={number}.*" if number.replace(".", "").isdigit() else f"=={number}"
    return operator + number


_FORMATS: dict[str, Callable[[str], Iterator[str]]] = {
    r"[\w.-]*requirements[\w.-]*(/[\w.-]+)?\.(txt|in)": _pip,
    r"setup\.py": _setup_script,
    r"setup\.cfg": _setup_settings,
    r"pyproject\.toml": _pyproject,
    r"Pipfile": _pipfile,
    r"environment[\w.-]*\.ya?ml": _conda,
    r"\.python-version": _pyenv,
}
_ANY_FORMAT = re.compile("|".join(_FORMATS))
